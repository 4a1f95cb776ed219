from typing import Annotated

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import AbstainLabel, HtmlFile, MinConfidence, ModelFile, PlotsFolder, data_argument
from tfidf_cli.settings.config import READING


@command(
    examples=[
        "tfidf evaluate test.csv -m model.npz",
        "tfidf evaluate test.csv -m model.npz --fail-under accuracy=0.7 --html report.html",
    ],
    settings=READING,
    config=True,
    gates=True,
    cluster=True,
)
def evaluate(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Labelled text, or features.")] = None,
    model: ModelFile,
    html: HtmlFile = None,
    plots: PlotsFolder = None,
    min_confidence: MinConfidence = None,
    abstain_label: AbstainLabel = None,
) -> Output:
    """Score a model on labelled text or features."""
    from tfidf_cli.models.model import Model
    from tfidf_cli.report.evaluation import scores
    from tfidf_cli.workflows.evaluate import evaluate

    loaded = Model.load(model).with_abstention(min_confidence, abstain_label)
    evaluation = evaluate(context.workers, context.test_data(data), context.config, loaded, with_mistakes=bool(html))
    if html:
        from tfidf_cli.report.page import Section, write_page

        write_page(html, [Section(model, loaded, evaluation)])
    if plots:
        from tfidf_cli.report.charts import plot_paths, write_plots

        write_plots(plot_paths(plots), evaluation.metrics)
    return Output(evaluation, scores(evaluation.metrics))
