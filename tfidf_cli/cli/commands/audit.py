from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import count_option, data_argument, output_option
from tfidf_cli.cli.setting_flags import VECTORIZER
from tfidf_cli.settings.config import READING


@command(
    examples=["tfidf audit train.csv --test test.csv -o review.csv --findings findings.csv"],
    settings=(*READING, "group_column", "corrections", *VECTORIZER, "classifier", "C", "term_weights", "seed"),
    config=True,
    gates=True,
)
def audit(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Labelled text.")] = None,
    test: Annotated[
        list[str] | None, typer.Option(metavar="DATA", help="Also look for rows shared with this test data.")
    ] = None,
    output: Annotated[
        str | None,
        output_option("Write the rows most likely mislabelled here (.csv, .tsv, .jsonl, .xlsx or .parquet)."),
    ] = None,
    top: Annotated[int | None, count_option("N", "Rows to write. Default: all the suspect ones.")] = None,
    findings: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the empty, repeated, conflicting and shared rows here.")
    ] = None,
) -> Output:
    """Find empty, repeated, leaked and mislabelled rows."""
    from tfidf_cli.data.correction_sheets import require_unedited
    from tfidf_cli.data.formats import output_format, write_records
    from tfidf_cli.files import atomic_write
    from tfidf_cli.report import summaries
    from tfidf_cli.workflows.audit import audit

    formats = {path: output_format(path) or "csv" for path in (output, findings) if path}
    if output:
        require_unedited(output)
    result = audit(context.workers, context.training_data(data), context.test_data(test), context.config, top)
    for path, batches in (
        (output, [result.suspect_records]),
        (findings, (finding.records() for finding in result.findings)),
    ):
        if path:
            with atomic_write(path) as stream:
                write_records(stream, batches, formats[path])
    return Output(result, summaries.audit(result))
