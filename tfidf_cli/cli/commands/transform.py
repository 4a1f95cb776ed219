from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import data_argument, output_option
from tfidf_cli.phrases import plural
from tfidf_cli.settings.config import READING, TRAINING_COLUMNS


@command(
    examples=["tfidf transform train.csv --vectorizer vectorizer.npz -o train.npz"],
    settings=READING + TRAINING_COLUMNS,
    config=True,
    gates=True,
    cluster=True,
)
def transform(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Text, with or without labels.")] = None,
    vectorizer: Annotated[str, typer.Option(metavar="FILE", help="A vectorizer, or a model that carries one.")],
    output: Annotated[str, output_option("Where to save the features.")],
) -> Output:
    """Turn text into a sparse matrix, saved with its labels."""
    from tfidf_cli.features.vectorizer import Vectorizer
    from tfidf_cli.workflows.transform import transform_to_file

    saved = transform_to_file(context.workers, data or (), context.config, Vectorizer.load(vectorizer), output)
    shape = f"{plural(saved.summary.rows, 'row')} by {plural(saved.vocabulary, 'term')}"
    labels = plural(len(saved.summary.labels), "label") if saved.summary.labels else "no labels"
    return Output(saved, [f"{output}: {shape}, {labels}"])
