import sys
from collections.abc import Iterator
from itertools import chain
from typing import Annotated

import typer

from tfidf_cli.cli import console
from tfidf_cli.cli.command import Context, command
from tfidf_cli.cli.hints import refuse_text_beside_data
from tfidf_cli.cli.options import (
    AbstainLabel,
    MinConfidence,
    ModelFile,
    count_option,
    data_argument,
    output_option,
    parsed_by,
)
from tfidf_cli.errors import MalformedLinesError, SettingError
from tfidf_cli.settings import values
from tfidf_cli.settings.config import READING_TO_PREDICT
from tfidf_cli.settings.schema import OUTPUT_FORMATS

FORMATS = ("labels", *OUTPUT_FORMATS)
FORMAT_OPTION = typer.Option(
    "--format",
    metavar="|".join(FORMATS),
    parser=parsed_by(values.choice(*FORMATS)),
    autocompletion=lambda: FORMATS,
    help="Default: labels.",
)


@command(
    examples=[
        'tfidf predict -m model.npz --text "Oil prices climb"',
        "tfidf predict test.csv -m model.npz --keep-all -o scored.parquet",
        "tfidf predict test.csv -m model.npz --keep text --top-k 2 --explain 3 -o predictions.csv",
    ],
    settings=READING_TO_PREDICT,
    config=True,
    cluster=True,
)
def predict(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Text or features to label.")] = None,
    model: ModelFile,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A document. Repeat for several.")
    ] = None,
    output: Annotated[
        str | None, output_option("Write here instead of stdout. The extension picks the format.")
    ] = None,
    format: Annotated[str | None, FORMAT_OPTION] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Copy an input column. Repeat for several.")
    ] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Copy every input column, with its type.")] = False,
    top_k: Annotated[int | None, count_option("K", "Also give the K most probable labels.")] = None,
    explain: Annotated[
        int | None, count_option("N", "Add the N words or phrases that most decided each answer.")
    ] = None,
    probability_of: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Add this label's probability.")
    ] = None,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="In csv and tsv, put no apostrophe before cells that look like formulas.")
    ] = False,
    min_confidence: MinConfidence = None,
    abstain_label: AbstainLabel = None,
) -> None:
    """Label new text: one record out for each record in."""
    from tfidf_cli.data.formats import write_records
    from tfidf_cli.data.request import Keep
    from tfidf_cli.files import atomic_write
    from tfidf_cli.models.model import Model
    from tfidf_cli.report.answers import AnswerLayout
    from tfidf_cli.workflows.predict import ReasonRequest, batch_of_texts, highest_top_k, predict

    refuse_text_beside_data(text, data)
    if not data and not text:
        raise SettingError("Give either --text or data: a file, a folder, or - for lines on standard input.")
    kept, labels = Keep(tuple(keep or ()), keep_all), tuple(probability_of or ())
    format = _choose_format(format, context.as_json, output, adds_columns=bool(kept or labels or explain))
    loaded = Model.load(model).with_abstention(min_confidence, abstain_label)
    if top_k and (limit := highest_top_k(loaded)) and top_k > limit:
        raise SettingError(f"A sparse model ranks {limit} classes for each row. Lower --top-k.")
    for label in labels:
        loaded.labels.position_of(label, "--probability-of")
    separator = context.config.data.label_separator or loaded.vectorizer.remembered_columns.label_separator or ","
    layout = AnswerLayout(
        top_k or 0, labels, separator, nested=format in ("jsonl", "parquet"), has_error_records=format == "jsonl"
    )
    source = batch_of_texts(text, loaded, kept) if text else data or ()
    arguments = context.workers, source, context.config, loaded
    reasons = ReasonRequest(explain) if explain else None

    postponed: list[MalformedLinesError] = []
    with atomic_write(output) if output and output != "-" else console.standard_output() as stream:
        if format == "labels":
            console.write_as_they_come(stream, _postponing(predict(*arguments, layout.lines), postponed))
        else:
            tables = chain.from_iterable(_postponing(predict(*arguments, layout.tables, kept, reasons), postponed))
            write_records(stream, tables, format, verbatim)
    if postponed:
        raise postponed[0]


def _postponing[T](results: Iterator[T], errors: list[MalformedLinesError]) -> Iterator[T]:
    """So that the output is finished and saved before malformed lines fail the command."""
    try:
        yield from results
    except MalformedLinesError as error:
        errors.append(error)


def _choose_format(requested: str | None, as_json: bool, output: str | None, adds_columns: bool) -> str:
    from tfidf_cli.data.formats import output_format

    format = requested or output_format(output or "") or ("jsonl" if as_json else "csv" if adds_columns else "labels")
    if as_json and format != "jsonl":
        raise SettingError(f"--json asks for JSON Lines, but the output is to be {format}. Leave out one of the two.")
    if format == "labels" and adds_columns:
        raise SettingError(
            f"--keep, --explain and --probability-of add columns. Choose --format {', '.join(OUTPUT_FORMATS)}."
        )
    if format in ("xlsx", "parquet") and (not output or (output == "-" and sys.stdout.isatty())):
        raise SettingError(f"The format {format} needs a file. Pass -o scored.{format}.")
    return format
