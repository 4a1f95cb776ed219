from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import AbstainLabel, MinConfidence, ModelFile, count_option


@command(examples=["tfidf explain -m model.npz", 'tfidf explain -m model.npz --text "Oil prices climb"'])
def explain(
    context: Context,
    *,
    model: ModelFile,
    text: Annotated[
        str | None,
        typer.Option(
            "--text", metavar="TEXT", help="Explain this document. Without it, show each class's strongest terms."
        ),
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="LABEL", help="Explain this class, not the predicted one or all.")
    ] = None,
    top: Annotated[int, count_option("N", "Terms to show. Default: 15.")] = 15,
    min_confidence: MinConfidence = None,
    abstain_label: AbstainLabel = None,
) -> Output:
    """Show what a model has learnt, or why it gave an answer."""
    from tfidf_cli.models.model import Model
    from tfidf_cli.report import summaries
    from tfidf_cli.workflows.explain import Explainer
    from tfidf_cli.workflows.predict import batch_of_texts

    loaded = Model.load(model).with_abstention(min_confidence, abstain_label)
    if text is None:
        terms = Explainer(loaded).top_terms([label] if label else loaded.labels.classes, top)
        return Output(terms, summaries.top_terms(terms))
    explanation = Explainer(loaded).explain(batch_of_texts([text], loaded).content, label, top)
    return Output(explanation, summaries.explanation(explanation))
