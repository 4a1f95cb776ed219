from tfidf_cli.cli.options import READING, VECTORIZER, data_argument, output_option
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.notes import plural


@command(READING + VECTORIZER, cluster=True)
@data_argument
@output_option("Where to save the vectorizer.")
def fit_vectorizer(session: Session, data: tuple[str, ...], output: str) -> Outcome:
    """Learn a vocabulary and its idf from training text."""
    from tfidf_cli.workflows import description, stages

    vectorizer = stages.fit_vectorizer(session.workers, session.data(data, "train"), session.config)
    vectorizer.save(output)
    report = description.describe_vectorizer(vectorizer)
    return Outcome(
        report, f"{output}: {plural(vectorizer.width, 'term')} from {plural(report['documents'], 'document')}"
    )
