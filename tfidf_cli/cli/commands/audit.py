import click

from tfidf_cli.cli.options import READING, VECTORIZER, OutputPath, data_argument, output_option
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.files import atomic_write


@command((*READING, *VECTORIZER, "classifier", "C", "term_weights", "seed"))
@data_argument
@click.option("--test", multiple=True, metavar="DATA", help="Also look for rows shared with this test data.")
@output_option("Write the rows most likely mislabelled here (.csv, .tsv, .jsonl or .xlsx).", required=False)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Rows to write. Default: all that the model disputes.")
@click.option("--findings", type=OutputPath(), help="Write the empty, repeated, conflicting and shared rows here.")
def audit(
    session: Session,
    data: tuple[str, ...],
    test: tuple[str, ...],
    output: str | None,
    top: int | None,
    findings: str | None,
) -> Outcome:
    """Find empty, repeated, leaked and mislabelled rows."""
    from tfidf_cli.report.records import format_for, write_records
    from tfidf_cli.workflows import audit

    result = audit.audit(session.workers, session.data(data, "train"), session.data(test, "test"), session.config, top)
    for path, columns in ((output, result.suspects), (findings, result.findings)):
        if path:
            with atomic_write(path) as stream:
                write_records(stream, [columns], format_for(path) or "csv")
    return Outcome(result.report, view="audit")
