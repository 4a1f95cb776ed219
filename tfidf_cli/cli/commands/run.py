from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import HtmlFile, PlotsFolder
from tfidf_cli.cli.overwriting import check_outputs
from tfidf_cli.errors import SettingError
from tfidf_cli.settings.config import SPLITTING, Config

if TYPE_CHECKING:
    from tfidf_cli.workflows.run.experiment import Experiment

TABLE_HELP = "Also write the results as a table: .md, .tex or .csv. Repeat for several."
METRIC_HELP = "A column of that table, such as macro_f1 or recall:LABEL. Repeat for several."


@command(
    examples=[
        "tfidf run news.yaml",
        "tfidf run news.yaml --cv 5 --set expect=null --set 'sweep.classifier.C=[1, 10]' --table results.md",
        "tfidf run news.yaml --learning-curve --plots figures",
    ],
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
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Also train on fewer rows, to show whether more would help.")
    ] = False,
    output_dir: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Save NAME/model.npz and NAME/metrics.json here.")
    ] = None,
    table: Annotated[list[str] | None, typer.Option(metavar="FILE", help=TABLE_HELP)] = None,
    metric: Annotated[list[str] | None, typer.Option(metavar="NAME", help=METRIC_HELP)] = None,
    html: HtmlFile = None,
    plots: PlotsFolder = None,
) -> Output:
    """Train and test each YAML config, or each combination of its `sweep`, and check its `expect`."""
    from tfidf_cli.report.experiments import experiments as summary
    from tfidf_cli.settings.sweep import combinations
    from tfidf_cli.workflows.run import RunOptions, run

    to_run = [own for path in configs for own in combinations(_load(path, overrides or (), context.config))]
    tables, metrics, loaded = table or [], metric or [], [own.config for own in to_run]
    _check_tables(tables, metrics, html)
    files = {"configs": configs, "html": html, "table": tables, **_files_in_folders(loaded, output_dir, plots)}
    check_outputs("run", files, loaded)
    experiments, failed = run(context.workers, to_run, RunOptions(output_dir, bool(html), learning_curve))
    if plots:
        _write_plots(plots, experiments)
    if html:
        _write_page(html, experiments, metrics)
    if tables:
        _write_tables(tables, experiments, metrics)
    unmet = [f"{result.name}: {sentence}" for result in experiments for sentence in result.unmet]
    return Output(
        experiments,
        summary(experiments),
        failures=[*(f"{own.name}: {own.error}" for own in failed), *unmet],
        gated_parts=[(result.name, result) for result in experiments],
    )


def _load(path: str, overrides: Sequence[str], from_flags: Config) -> Config:
    from tfidf_cli.settings.yaml_file import apply_overrides, read_config

    config = apply_overrides(read_config(path, may_sweep=True), overrides)
    if from_flags.data.holdout or from_flags.data.cv:  # either replaces whatever test the file names
        config = config.updated(test=None, holdout=None, cv=None)
    return config.updated(**from_flags.given)


def _check_tables(tables: Sequence[str], metrics: Sequence[str], html: str | None) -> None:
    if metrics and not (tables or html):
        raise SettingError("--metric chooses the columns of a table. Add --table FILE.")
    if tables or metrics:
        from tfidf_cli.report.results import check_metric_names
        from tfidf_cli.report.table_file import format_of

        check_metric_names(metrics)
        for path in tables:
            format_of(path)  # raises for any other format


def _files_in_folders(configs: Sequence[Config], output_dir: str | None, plots: str | None) -> dict[str, list[str]]:
    from tfidf_cli.workflows.run import check_names_suit_files, saved_paths

    files = {}
    if output_dir or plots:
        check_names_suit_files(configs)
    if output_dir:
        files["output_dir"] = [path for config in configs for path in saved_paths(output_dir, config.name)]
    if plots:
        from tfidf_cli.report.charts import plot_paths

        files["plots"] = [path for config in configs for path in plot_paths(plots, config.name).values()]
    return files


def _write_plots(folder: str, experiments: Sequence[Experiment]) -> None:
    from tfidf_cli.report.charts import plot_paths, write_plots

    for own in experiments:
        write_plots(plot_paths(folder, own.name), own.evaluation.metrics, own.learning_curve)


def _write_page(path: str, experiments: Sequence[Experiment], metrics: Sequence[str]) -> None:
    from tfidf_cli.report.page import Section, write_page
    from tfidf_cli.report.results import Results

    sections = [
        Section(own.name, own.model, own.evaluation, own.learning_curve, len(own.folds or ()))
        for own in experiments
        if own.model
    ]
    write_page(path, sections, Results.of(experiments, metrics) if len(experiments) > 1 or metrics else None)


def _write_tables(paths: Sequence[str], experiments: Sequence[Experiment], metrics: Sequence[str]) -> None:
    from tfidf_cli.report.results import Results
    from tfidf_cli.report.table_file import write_table

    results = Results.of(experiments, metrics)
    for path in paths:
        write_table(path, results)
