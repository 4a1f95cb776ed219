from typing import Any

import click

from tfidf_cli.cli.options import LIMIT, READING, abstention_options, data_argument, merged
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.errors import SettingError


@command(READING)
@data_argument
@click.option(
    "--model", multiple=True, required=True, metavar="FILE", help="Give two or more. The first is the baseline."
)
@click.option(
    "--max-drop", type=LIMIT, multiple=True, help="Exit with 1 if a metric worsens by more, or a label has vanished."
)
@abstention_options
def compare(
    session: Session, data: tuple[str, ...], model: tuple[str, ...], max_drop: Any, **abstention: Any
) -> Outcome:
    """Test whether models really differ on one test set."""
    from tfidf_cli.models.model import Model
    from tfidf_cli.workflows import comparison

    if len(model) < 2:
        raise SettingError("Give --model at least twice: first the baseline, then what to compare with it.")
    models = [(path, Model.load(path).abstaining(**abstention)) for path in model]
    reports = comparison.compare(session.workers, session.data(data, "test"), session.config, models)
    failures = comparison.failed_drops(reports, merged(max_drop))
    report = {"rows": reports[0]["rows"], "baseline": model[0], "models": reports}
    return Outcome(report, view="comparison", failures=failures, gated=reports[1:])
