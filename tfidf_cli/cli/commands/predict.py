from collections.abc import Iterator
from typing import Any

import click

from tfidf_cli.cli import console
from tfidf_cli.cli.options import READING, abstention_options, data_argument, model_option, output_option, text_option
from tfidf_cli.cli.session import Session, command
from tfidf_cli.errors import SettingError
from tfidf_cli.files import atomic_write


@command(READING, gates=False, cluster=True)
@data_argument
@model_option
@text_option
@output_option("Write here instead of stdout. The extension picks the format.", required=False)
@click.option("--format", type=click.Choice(["labels", "csv", "tsv", "jsonl", "xlsx"]), help="Default: labels.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy an input column to the output. Repeat for several.")
@click.option("--top-k", type=click.IntRange(1), metavar="K", help="Also give the K most probable labels.")
@click.option("--probability-of", multiple=True, metavar="LABEL", help="Add a column with this label's probability.")
@click.option(
    "--verbatim", is_flag=True, help="In csv and tsv, put no apostrophe before cells that look like formulas."
)
@abstention_options
def predict(
    session: Session,
    data: tuple[str, ...],
    model: str,
    texts: tuple[str, ...],
    output: str | None,
    format: str | None,
    keep: tuple[str, ...],
    top_k: int | None,
    probability_of: tuple[str, ...],
    verbatim: bool,
    **abstention: Any,
) -> None:
    """Label new text: one record out for each record in."""
    from tfidf_cli.models.model import Model
    from tfidf_cli.models.problem import place_of
    from tfidf_cli.report.answers import AnswerLayout
    from tfidf_cli.report.records import format_for, write_records
    from tfidf_cli.workflows import prediction

    if bool(data) == bool(texts):
        raise SettingError("Give either --text or data: a file, a folder, or - for lines on standard input.")
    needs_columns = keep or probability_of
    format = format or ("jsonl" if session.as_json else format_for(output)) or ("csv" if needs_columns else "labels")
    if format == "labels" and needs_columns:
        raise SettingError("--keep and --probability-of add columns. Choose --format csv, tsv, jsonl or xlsx.")
    if format == "xlsx" and not output:
        raise SettingError("A workbook needs a file. Pass -o scored.xlsx.")
    loaded = Model.load(model).abstaining(**abstention)
    for label in probability_of:
        place_of(label, loaded.classes, "--probability-of")
    layout = AnswerLayout(format, top_k or 0, probability_of, loaded.vectorizer.habit.label_separator or ",")
    source = prediction.batch_of(texts, loaded, keep) if texts else data
    contents: Iterator[Any] = (
        batch.content for batch in prediction.predict(session.workers, source, session.config, loaded, keep, layout)
    )
    with atomic_write(output) if output and output != "-" else console.standard_output() as stream:
        if format != "labels":
            write_records(stream, contents, format, verbatim)
            return
        for lines in contents:
            stream.write(lines)
            stream.flush()
