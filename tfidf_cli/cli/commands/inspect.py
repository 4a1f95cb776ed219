import click

from tfidf_cli.cli import console
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.report.text import one_line


@command(takes_config=False)
@click.argument("artifact")
@click.option("--terms", is_flag=True, help="Print each column's term and idf instead, separated by a tab.")
def inspect(session: Session, artifact: str, terms: bool) -> Outcome | None:
    """Check an artifact and show what it holds."""
    from tfidf_cli.features.vectorizer import Vectorizer
    from tfidf_cli.workflows.description import describe_artifact

    report = describe_artifact(artifact)
    if not terms:
        return Outcome(report, view="artifact")
    vectorizer = Vectorizer.load(artifact)
    pairs = list(zip(vectorizer.terms().tolist(), vectorizer.idf.tolist(), strict=True))
    if session.as_json:
        return Outcome(report | {"terms": [{"term": term, "idf": idf} for term, idf in pairs]})
    with console.standard_output() as stream:
        stream.write("".join([one_line(term).replace("\t", r"\t") + f"\t{idf!r}\n" for term, idf in pairs]).encode())
    return None
