from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import data_argument, output_option
from tfidf_cli.cli.setting_flags import CLASSIFIER, VECTORIZER
from tfidf_cli.settings.config import READING, TRAINING_COLUMNS


@command(
    examples=[
        "tfidf train train.csv -o model.npz",
        "tfidf train train.csv --fail-under held_out.accuracy=0.6 -o model.npz",
        "tfidf train train.csv --ngram-range 1 2 --classifier svm -C 0.5 -o svm.npz",
    ],
    settings=(*READING, *TRAINING_COLUMNS, "validation", "corrections", *VECTORIZER, *CLASSIFIER),
    config=True,
    gates=True,
    cluster=True,
)
def train(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Labelled text, or features.")] = None,
    output: Annotated[str, output_option("Where to save the model.")],
    vectorizer: Annotated[
        str | None, typer.Option(metavar="FILE", help="Use this vectorizer, instead of fitting one.")
    ] = None,
) -> Output:
    """Train a classifier on labelled text or features.

    Without -C, it chooses C, calibrates and reports its scores on held-out rows.
    """
    from tfidf_cli.features.vectorizer import Vectorizer
    from tfidf_cli.report.training import training
    from tfidf_cli.workflows.train import train

    fitted = Vectorizer.load(vectorizer) if vectorizer else None
    trained = train(context.workers, context.training_data(data), context.config, fitted)
    trained.model.save(output)
    return Output(trained, training(trained, output))
