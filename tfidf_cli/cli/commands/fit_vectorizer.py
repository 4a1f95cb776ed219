from typing import Annotated

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import data_argument, output_option
from tfidf_cli.cli.setting_flags import VECTORIZER
from tfidf_cli.phrases import plural
from tfidf_cli.settings.config import READING


@command(
    examples=["tfidf fit-vectorizer train.csv --ngram-range 1 2 --min-df 2 -o vectorizer.npz"],
    settings=READING + VECTORIZER,
    config=True,
    gates=True,
    cluster=True,
)
def fit_vectorizer(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Training text.")] = None,
    output: Annotated[str, output_option("Where to save the vectorizer.")],
) -> Output:
    """Learn a vocabulary and its idf from training text."""
    from tfidf_cli.workflows.fit_vectorizer import fit_vectorizer
    from tfidf_cli.workflows.inspect import describe_vectorizer

    vectorizer = fit_vectorizer(context.workers, context.training_data(data), context.config)
    vectorizer.save(output)
    summary = f"{output}: {plural(vectorizer.width, 'term')} from {plural(vectorizer.documents, 'document')}"
    return Output(describe_vectorizer(vectorizer), [summary])
