import sys
from typing import Annotated

import typer

from tfidf_cli.cli import console
from tfidf_cli.cli.command import Context, command
from tfidf_cli.cli.options import (
    AbstainLabel,
    MinConfidence,
    ModelFile,
    count_option,
    data_argument,
    output_option,
    parsed_by,
)
from tfidf_cli.cli.setting_flags import READING
from tfidf_cli.errors import SettingError
from tfidf_cli.settings import values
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
        "tfidf predict test.csv -m model.npz --keep text --top-k 2 -o predictions.csv",
    ],
    settings=READING,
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
    top_k: Annotated[int | None, count_option("K", "Also give the K most probable labels.")] = None,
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
    from tfidf_cli.files import atomic_write
    from tfidf_cli.models.model import Model
    from tfidf_cli.report.answers import AnswerLayout
    from tfidf_cli.workflows.predict import batch_of_texts, predict

    if data and text:
        raise SettingError('Give either --text or data, not both. Put a text of several words in quotes: --text "..."')
    if not data and not text:
        raise SettingError("Give either --text or data: a file, a folder, or - for lines on standard input.")
    kept, labels = tuple(keep or ()), tuple(probability_of or ())
    format = _choose_format(format or ("jsonl" if context.as_json else None), output, adds_columns=bool(kept or labels))
    loaded = Model.load(model).with_abstention(min_confidence, abstain_label)
    for label in labels:
        loaded.labels.position_of(label, "--probability-of")
    separator = loaded.vectorizer.remembered_columns.label_separator or ","
    layout = AnswerLayout(top_k or 0, labels, separator, nested=format == "jsonl")
    source = batch_of_texts(text, loaded, kept) if text else data or ()
    arguments = context.workers, source, context.config, loaded

    with atomic_write(output) if output and output != "-" else console.standard_output() as stream:
        if format == "labels":
            for lines in predict(*arguments, layout.lines):
                stream.write(lines)
                stream.flush()
        else:
            write_records(stream, predict(*arguments, layout.records, kept), format, verbatim)


def _choose_format(requested: str | None, output: str | None, adds_columns: bool) -> str:
    from tfidf_cli.data.formats import output_format

    format = requested or output_format(output or "") or ("csv" if adds_columns else "labels")
    if format == "labels" and adds_columns:
        raise SettingError(f"--keep and --probability-of add columns. Choose --format {', '.join(OUTPUT_FORMATS)}.")
    if format == "xlsx" and (not output or (output == "-" and sys.stdout.isatty())):
        raise SettingError("A workbook needs a file. Pass -o scored.xlsx.")
    return format
