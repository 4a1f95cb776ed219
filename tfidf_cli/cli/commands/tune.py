import click

from tfidf_cli.cli.options import (
    CLASSIFIER,
    READING,
    VECTORIZER,
    OutputPath,
    Parsed,
    data_argument,
    html_option,
    output_option,
)
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.settings import values


@command(READING + VECTORIZER + CLASSIFIER, cluster=True)
@data_argument
@output_option("Where to save the best model.")
@click.option("--config-out", type=OutputPath(), help="Write YAML from which `train --config` rebuilds the model.")
@click.option("--validation", multiple=True, metavar="DATA", help="Score trials on this data, not on folds.")
@click.option(
    "--metric",
    metavar="NAME",
    help="The goal, such as macro_f1 or recall:LABEL. Default: accuracy; for multi-label, micro_f1.",
)
@click.option(
    "--time-budget",
    type=Parsed(values.duration, "seconds"),
    help="Skip trials that would end after this, as in 30 or 5m. The final fit comes on top.",
)
@html_option
def tune(
    session: Session,
    data: tuple[str, ...],
    output: str,
    config_out: str | None,
    validation: tuple[str, ...],
    metric: str | None,
    time_budget: float | None,
    html: str | None,
) -> Outcome:
    """Search for the most accurate settings, and train with them.

    Whatever you set is left alone.
    """
    from tfidf_cli.tuning import search

    sources = session.data(data, "train")
    tuned = search.tune(session.workers, sources, session.config, validation, metric, time_budget, evaluated=bool(html))
    tuned.model.save(output)
    if config_out:
        from tfidf_cli.settings.yaml_file import write_config

        write_config(tuned.config.updated(train=sources), config_out)
    if html and tuned.evaluation:
        from tfidf_cli.report.page import Section, write_page

        write_page(html, [Section(f"{output}, on held-out rows", tuned.model, tuned.evaluation)])
    return Outcome(tuned.report, view="leaderboard")
