import json
from pathlib import Path

import click

from tfidf_cli.cli.options import html_option
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.errors import SettingError
from tfidf_cli.files import atomic_write
from tfidf_cli.settings.config import Config


@command(("holdout", "cv"), takes_config=False)
@click.argument("configs", nargs=-1, required=True)
@click.option(
    "--set", "overrides", multiple=True, metavar="SECTION.KEY=VALUE", help="Override a setting in every config."
)
@click.option("--output-dir", type=click.Path(file_okay=False), help="Save NAME/model.npz and NAME/metrics.json here.")
@html_option
def run(
    session: Session, configs: tuple[str, ...], overrides: tuple[str, ...], output_dir: str | None, html: str | None
) -> Outcome:
    """Train and test each YAML config, and check its `expect`."""
    from tfidf_cli.settings.yaml_file import apply_overrides, read_config
    from tfidf_cli.workflows import experiments

    loaded = [apply_overrides(read_config(path), overrides) for path in configs]
    if split := session.config.given:  # a flag beats whatever way of testing the file names
        loaded = [config.updated(**{"test": None, "holdout": None, "cv": None, **split}) for config in loaded]
    for config in loaded:
        experiments.check_runnable(config)
    if output_dir:
        _check_names(loaded)
    results = [experiments.run_experiment(session.workers, config, with_mistakes=bool(html)) for config in loaded]
    experiments.compare_with_first(results)
    for result in results if output_dir else ():
        result.model.save(Path(output_dir or "", result.config.name, "model.npz"))
        with atomic_write(Path(output_dir or "", result.config.name, "metrics.json")) as stream:
            stream.write(json.dumps(result.report, indent=2).encode() + b"\n")
    if html:
        from tfidf_cli.report.page import Section, write_page

        write_page(html, [Section(result.config.name, result.model, result.evaluation) for result in results])
    reports = [result.report for result in results]
    failures = [f"{report['name']}: {unmet}" for report in reports for unmet in report["unmet"]]
    return Outcome(reports, view="experiments", failures=failures, gated=reports)


def _check_names(configs: list[Config]) -> None:
    names = [config.name for config in configs]
    for name in names:
        if names.count(name) > 1 or Path(name).name != name or name in ("", ".."):
            raise SettingError(
                f"The name {name!r} cannot be one config's folder. Give each config a plain `name` of its own."
            )
