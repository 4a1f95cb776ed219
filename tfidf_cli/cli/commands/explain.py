from typing import Annotated

import typer

from tfidf_cli.cli import console
from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.hints import refuse_text_beside_data
from tfidf_cli.cli.options import AbstainLabel, MinConfidence, ModelFile, count_option, data_argument
from tfidf_cli.settings.config import READING_TO_PREDICT

TERMS_SHOWN, REASONS_SHOWN = 15, 5
TEXT_HELP = (
    "Explain this document in full. Repeat for several. With no text or data, show each class's strongest terms."
)


@command(
    examples=[
        "tfidf explain -m model.npz",
        'tfidf explain -m model.npz --text "Oil prices climb"',
        "tfidf explain test.csv -m model.npz --top 3",
    ],
    settings=READING_TO_PREDICT,
)
def explain(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Text to explain, in one line for each row.")] = None,
    model: ModelFile,
    text: Annotated[list[str] | None, typer.Option("--text", metavar="TEXT", help=TEXT_HELP)] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="LABEL", help="Explain this class, not the predicted one or all.")
    ] = None,
    top: Annotated[
        int | None,
        count_option("N", f"Terms to show. Default: {TERMS_SHOWN}, or {REASONS_SHOWN} for each row of data."),
    ] = None,
    min_confidence: MinConfidence = None,
    abstain_label: AbstainLabel = None,
) -> Output | None:
    """Show what a model has learnt, or why it gave an answer."""
    from tfidf_cli.data.formats import write_records
    from tfidf_cli.models.model import Model
    from tfidf_cli.report import summaries
    from tfidf_cli.report.answers import AnswerLayout
    from tfidf_cli.workflows.explain import Explainer
    from tfidf_cli.workflows.predict import ReasonRequest, batch_of_texts, predict

    refuse_text_beside_data(text, data)
    loaded = Model.load(model).with_abstention(min_confidence, abstain_label)
    if data:
        reasons = ReasonRequest(top or REASONS_SHOWN, loaded.labels.position_of(label, "--label") if label else None)
        layout = AnswerLayout(
            probability_of=(label,) if label else (), nested=True, has_error_records=True, explained_label=label
        )
        arguments = context.workers, data, context.config, loaded
        with console.standard_output() as stream:
            if context.as_json:
                tables = (table for own in predict(*arguments, layout.tables, reasons=reasons) for table in own)
                write_records(stream, tables, "jsonl")
            else:
                console.write_as_they_come(stream, predict(*arguments, layout.lines, reasons=reasons))
        return None
    explainer = Explainer(loaded)
    if not text:
        terms = explainer.top_terms([label] if label else loaded.labels.classes, top or TERMS_SHOWN)
        return Output(terms, summaries.top_terms(terms))
    results = [explainer.explain(batch_of_texts([own], loaded).content, label, top or TERMS_SHOWN) for own in text]
    summary = [element for result in results for element in ("", *summaries.explanation(result))][1:]
    return Output(results[0] if len(results) == 1 else results, summary)
