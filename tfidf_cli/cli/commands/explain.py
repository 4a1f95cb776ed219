import click

from tfidf_cli.cli.options import model_option
from tfidf_cli.cli.session import Outcome, Session, command


@command(takes_config=False, gates=False)
@model_option
@click.option("--text", metavar="TEXT", help="Explain this document. Without it, show each class's strongest terms.")
@click.option("--label", metavar="LABEL", help="Explain this class instead of the predicted one, or of all.")
@click.option("--top", type=click.IntRange(1), default=15, metavar="N", help="Terms to show. Default: 15.")
def explain(session: Session, model: str, text: str | None, label: str | None, top: int) -> Outcome:
    """Show what a model has learnt, or why it gave an answer."""
    from tfidf_cli.models.model import Model
    from tfidf_cli.workflows.explanation import Explainer, top_terms
    from tfidf_cli.workflows.prediction import batch_of

    loaded = Model.load(model)
    if text is None:
        return Outcome({"classes": top_terms(loaded, top, [label] if label else loaded.classes)}, view="top_terms")
    return Outcome(
        Explainer(loaded).explain(batch_of([text], loaded).content, label) | {"top": top}, view="explanation"
    )
