import click

from tfidf_cli.cli.options import READING, data_argument, output_option
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.notes import plural


@command(READING, cluster=True)
@data_argument
@click.option("--vectorizer", required=True, metavar="FILE", help="A vectorizer, or a model that carries one.")
@output_option("Where to save the features.")
def transform(session: Session, data: tuple[str, ...], vectorizer: str, output: str) -> Outcome:
    """Turn text into a sparse matrix, saved with its labels."""
    from tfidf_cli.features.store import save_features
    from tfidf_cli.features.vectorizer import Vectorizer
    from tfidf_cli.workflows import stages

    fitted = Vectorizer.load(vectorizer).remembering_labels(session.config.data)
    saved = save_features(output, stages.transform(session.workers, data, session.config, fitted), fitted)
    report = {"vocabulary": fitted.width, **{name: saved[name] for name in ("rows", "entries", "labels")}}
    labels = plural(len(saved["labels"]), "label") if saved["labels"] else "no labels"
    return Outcome(report, f"{output}: {plural(saved['rows'], 'row')} by {plural(fitted.width, 'term')}, {labels}")
