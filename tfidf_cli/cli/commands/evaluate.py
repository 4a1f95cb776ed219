from typing import Any

from tfidf_cli.cli.options import READING, abstention_options, data_argument, html_option, model_option
from tfidf_cli.cli.session import Outcome, Session, command


@command(READING, cluster=True)
@data_argument
@model_option
@html_option
@abstention_options
def evaluate(session: Session, data: tuple[str, ...], model: str, html: str | None, **abstention: Any) -> Outcome:
    """Score a model on labelled text or features."""
    from tfidf_cli.models.model import Model
    from tfidf_cli.workflows import evaluation

    loaded = Model.load(model).abstaining(**abstention)
    result = evaluation.evaluate(
        session.workers, session.data(data, "test"), session.config, loaded, with_mistakes=bool(html)
    )
    if html:
        from tfidf_cli.report.page import Section, write_page

        write_page(html, [Section(model, loaded, result)])
    return Outcome(result.report, view="evaluation")
