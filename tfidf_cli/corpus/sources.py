"""From a data argument to batches: pick the reader, choose the columns, and leave the parsing to workers."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus import folders, json_records, lines
from tfidf_cli.corpus.batch import Batch, Part, Texts
from tfidf_cli.corpus.columns import Choice, choose_columns
from tfidf_cli.corpus.delimited import read_delimited
from tfidf_cli.corpus.dialect import Reading, read_sample
from tfidf_cli.corpus.header import TITLE_ROWS, usual_name_count
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.corpus.request import Request
from tfidf_cli.corpus.stream import Stream
from tfidf_cli.corpus.table import LONGEST_DOCUMENT, TOO_LONG, Piece, Table
from tfidf_cli.errors import DataError
from tfidf_cli.native import Floats
from tfidf_cli.settings import values
from tfidf_cli.settings.schema import FORMATS

EXTENSIONS = {name: name for name in FORMATS} | {"tab": "tsv", "ndjson": "jsonl", "feather": "arrow"}
SIGNATURES = {b"PAR1\x15": "parquet", b"ARROW1\0": "arrow", b"\xff\xff\xff\xff": "arrow"} | {
    b"PK\x03\x04": "xlsx",
    b"\xd0\xcf\x11\xe0": "xlsx",
}


def expand(sources: Sequence[str]) -> list[str]:
    """Replace each folder of data files by those files."""
    return [file for source in sources for file in (os.path.isdir(source) and folders.data_files(source)) or [source]]


def text_parts(source: str, request: Request) -> Iterator[Part]:
    table = _open_table(source, request)
    name = "standard input" if source == "-" else source
    choice, remark = None, ""
    for piece in table.pieces if table.names else ():
        if choice is None:
            choice = choose_columns(table, request, name)
            remark = choice.remark
        yield partial(_batch, piece, choice, request, name, remark)
        remark = ""


def _open_table(source: str, request: Request) -> Table:
    settings = request.settings
    if source.startswith("hf:"):
        from tfidf_cli.corpus.arrow import read_hub

        return read_hub(source)
    if os.path.isdir(source):
        return folders.read_documents(source, settings.encoding)
    stream = Stream(source, settings.encoding, request.live)
    kind = settings.input_format or _guess_format(stream, request)
    if kind in ("parquet", "arrow"):
        from tfidf_cli.corpus.arrow import read_arrow, read_parquet

        return read_parquet(stream) if kind == "parquet" else read_arrow(stream)
    if kind == "xlsx":
        from tfidf_cli.corpus.workbook import read_workbook

        return read_workbook(stream, request)
    if kind in ("json", "jsonl"):
        return json_records.read_json(stream)
    if kind not in ("lines", "fasttext"):
        reading = read_sample(stream, settings, {"csv": ",", "tsv": "\t"}.get(kind or ""), may_be_prose=not kind)
        if reading and (kind or _is_no_prose(reading, request)):
            return read_delimited(stream, reading, request)
    return lines.read_lines(stream, labelled=kind == "fasttext")


def _guess_format(stream: Stream, request: Request) -> str | None:
    """None for text that may be a table or plain lines."""
    settings = request.settings
    if settings.delimiter or settings.quoting:
        return "csv"
    names_columns = settings.text_column or settings.id_column or settings.header or set(request.keep) - {"text"}
    if request.live and stream.source == "-" and not names_columns:
        return "lines"
    for signature, kind in SIGNATURES.items():
        if stream.start.startswith(signature):
            return kind
    name = re.sub(r"\.(gz|bz2|xz|zst|zstd)$", "", stream.source.lower())
    if kind_by_name := EXTENSIONS.get(os.path.splitext(name)[1][1:]):
        return kind_by_name
    if lines.looks_like_fasttext(stream.head):
        return "fasttext"
    return "json" if json_records.looks_like_json(stream.head) else None


def _is_no_prose(reading: Reading, request: Request) -> bool:
    """Lines of prose can hold the same number of commas by chance, so they need labels or a header too."""
    if request.labels == "required" or request.settings.text_column or request.settings.label_column:
        return True
    rows = [row for row in reading.rows if len(row) == reading.width]
    if any(usual_name_count(row) > 1 for row in rows[:TITLE_ROWS]):
        return True
    has_labels = any(
        20 <= len(cells) >= 3 * len(set(cells)) and " " not in "".join(cells) for cells in zip(*rows, strict=True)
    )
    has_header = len(rows) > 1 and usual_name_count(reading.rows[0]) and " " not in "".join(reading.rows[0])
    return reading.consistency > 0.98 and bool(reading.dialect.delimiter == "\t" or has_labels or has_header)


def _batch(piece: Piece, choice: Choice, request: Request, source: str, remark: str) -> Batch[Texts]:
    cells = piece(choice.wanted)
    columns = cells.columns
    texts = Texts(
        {name: Strings.join([columns[at].text() for at in joined], " ") for name, joined in choice.texts.items()}
    )
    if any(column.lengths.max(initial=0) > LONGEST_DOCUMENT for column in texts.columns.values()):
        raise DataError(f"{source}: {TOO_LONG}. Split it into shorter ones.")
    labels = None
    if choice.label is not None:
        column, separator = columns[choice.label], request.settings.label_separator
        labels = Labels.parse(
            column.cells,
            column.offsets,
            request.habit.label_separator if separator is None else separator,
            column.listed,
        )
    batch = Batch(
        texts,
        labels,
        None if choice.id is None else columns[choice.id].text().compact(),
        None if choice.weight is None else _weights(columns[choice.weight].text(), source),
        {name: columns[at].text() for name, at in choice.kept.items()},
        Counter([remark] if remark else []) + cells.remarks,
        choice.habit,
    )
    empty = np.all([column.strip().lengths == 0 for column in texts.columns.values()], axis=0)
    return batch.remarking(f"{source}: {{rows}} with empty text, read as empty documents.", empty.sum())


def _weights(cells: Strings, source: str) -> Floats:
    index, weights = Index(cells), []
    for cell in index.distinct.tolist():
        try:
            weights.append(values.number(cell) and values.positive(cell))
        except ValueError:
            raise DataError(
                f"{source}: the weight {cell[:40]!r} is not a number from 0 up, such as 1.5. "
                "Mend it, or check --weight-column."
            ) from None
    return np.array(weights, np.float32)[index.ids]
