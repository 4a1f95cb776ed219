from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import HtmlFile
from tfidf_cli.cli.overwriting import check_outputs
from tfidf_cli.settings.config import SPLITTING


@command(
    examples=["tfidf run news.yaml", "tfidf run news.yaml --cv 5 --set classifier.C=10 --set expect=null"],
    settings=("holdout", "cv", *SPLITTING),
    gates=True,
)
def run(
    context: Context,
    *,
    configs: Annotated[list[str], typer.Argument(metavar="CONFIG...", help="YAML files that name data and settings.")],
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Override a setting in every config.")
    ] = None,
    output_dir: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Save NAME/model.npz and NAME/metrics.json here.")
    ] = None,
    html: HtmlFile = None,
) -> Output:
    """Train and test each YAML config, and check its `expect`."""
    from tfidf_cli.report import summaries
    from tfidf_cli.settings.yaml_file import apply_overrides, read_config
    from tfidf_cli.workflows.run import run, saved_paths

    loaded = [apply_overrides(read_config(path), overrides or ()) for path in configs]
    if context.config.data.holdout or context.config.data.cv:  # either replaces whatever test the file names
        loaded = [config.updated(test=None, holdout=None, cv=None) for config in loaded]
    loaded = [config.updated(**context.config.given) for config in loaded]
    saved = [path for config in loaded for path in saved_paths(output_dir, config.name)] if output_dir else []
    check_outputs("run", {"configs": configs, "html": html, "output_dir": list(dict.fromkeys(saved))}, loaded)
    experiments = run(context.workers, loaded, output_dir, with_mistakes=bool(html))
    if html:
        from tfidf_cli.report.page import Section, write_page

        write_page(html, [Section(result.name, result.model, result.evaluation) for result in experiments])
    return Output(
        experiments,
        summaries.experiments(experiments),
        failures=[f"{result.name}: {unmet}" for result in experiments for unmet in result.unmet],
        gated_parts=[(result.name, result) for result in experiments],
    )
