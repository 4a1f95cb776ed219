"""CSV and TSV, parsed by pyarrow."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.chunks import Chunk
from tfidf_cli.corpus.dialect import Dialect, Reading
from tfidf_cli.corpus.header import describe_header, find_header, is_blank, usual_name_count
from tfidf_cli.corpus.request import Request
from tfidf_cli.corpus.stream import Stream
from tfidf_cli.corpus.table import Cells, Column, Piece, Table
from tfidf_cli.errors import DataError


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]


def read_delimited(stream: Stream, reading: Reading, request: Request) -> Table:
    header = find_header(reading.rows, reading.width, request, stream.name)
    names = [""] * reading.width if header is None else [cell.strip() for cell in reading.rows[header]]
    skipped = 0 if header is None else header + 1
    sample = [row for row in reading.rows[skipped:] if len(row) == len(names) and not is_blank(row)]
    form = (
        f"{reading.dialect if len(names) > 1 else 'one column'}, {describe_header(None if header is None else names)}"
    )
    if titles := sum(not is_blank(row) for row in reading.rows[: header or 0]):
        form += f" below {titles} title line{'s' * (titles > 1)}"
    doubtful = titles or (not reading.dialect.quoted and not request.settings.quoting)
    doubtful = doubtful or (header is not None and request.settings.header is None and not usual_name_count(names))
    pieces = _pieces(reading.chunks(stream), Layout(reading.dialect, names), skipped)
    return Table(names, sample, pieces, form, doubtful=bool(doubtful))


def _pieces(chunks: Iterator[Chunk], layout: Layout, skipped: int) -> Iterator[Piece]:
    for chunk in chunks:
        if skipped:
            text = chunk.decode()
            reader = layout.dialect.reader(text)
            skipped -= sum(1 for _ in islice(reader, skipped))
            size = len("".join(islice(io.StringIO(text, newline=""), reader.line_num)).encode())
            chunk = Chunk(chunk.data[size:], chunk.name, chunk.first_line + reader.line_num)
        if chunk.data:
            yield partial(_parse, chunk, layout)


def _parse(chunk: Chunk, layout: Layout, wanted: Sequence[int]) -> Cells:
    columns = None if layout.dialect.spaced else _arrow_columns(chunk, layout)
    if columns is None:
        rows = list(_checked_rows(chunk, layout))
        columns = [Strings.of(row[position] for row in rows) for position in range(len(layout.names))]
    return _tidied(columns, layout.names, chunk.name, wanted)


def _arrow_columns(chunk: Chunk, layout: Layout) -> list[Strings] | None:
    import pyarrow as pa
    from pyarrow import csv

    keys = list(map(str, range(len(layout.names))))
    try:
        table = csv.read_csv(
            pa.py_buffer(chunk.data),
            csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(chunk.data) + 1),
            csv.ParseOptions(
                delimiter=layout.dialect.delimiter,
                quote_char=layout.dialect.quoted and '"',
                newlines_in_values=True,
                ignore_empty_lines=len(keys) > 1,  # in a single column, an empty line is an empty cell
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    return [Strings.from_arrow(column.chunk(0)) for column in table.combine_chunks().columns]


def _checked_rows(chunk: Chunk, layout: Layout) -> Iterator[list[str]]:
    """pyarrow does not say where a row is wrong, and also refuses harmless ones, such as a line of spaces."""
    reader, width, lines_before = layout.dialect.reader(chunk.decode()), len(layout.names), 0
    for row in reader:
        if len(row) >= width and is_blank(row[width:]):
            yield row
        elif not is_blank(row) and not any(layout.names[len(row) :]) and any(layout.names) and len(row) < width:
            yield row + [""] * (width - len(row))
        elif not is_blank(row):
            advice = "Quote cells that hold the delimiter" if len(row) > width else "Fill the row, or quote line breaks"
            raise DataError(
                f"{chunk.place(lines_before)}: the row has {len(row)} cell{'s' * (len(row) > 1)} where others have "
                f"{width} ({layout.dialect}). {advice}, or set --delimiter and --quoting."
            )
        lines_before = reader.line_num


def _tidied(columns: list[Strings], names: list[str], source: str, wanted: Sequence[int]) -> Cells:
    """Drop empty rows and repeats of the header, and count text that lies outside the named columns."""
    remarks: Counter[str] = Counter()
    stripped = [column.strip() for column in columns]
    dropped = np.all([column.lengths == 0 for column in stripped], axis=0) & (len(columns) > 1)
    if dropped.any():
        remarks[f"{source}: skipped {{rows}} in which every cell is empty."] = int(dropped.sum())
    if any(names) and len(names) > 1:
        suspects = np.all(
            [column.lengths == len(name.encode()) for column, name in zip(stripped, names, strict=True)], axis=0
        )
        for row in np.flatnonzero(suspects):
            if [column[row : row + 1].tolist()[0] for column in stripped] == names:
                dropped[row] = True
                remarks[f"{source}: left out {{rows}} repeating the header."] += 1
        unnamed = [stripped[at] for at in range(len(names)) if not any(names[at:]) and at not in wanted]
        if spilled := int(np.any([column.lengths > 0 for column in unnamed], axis=0).sum()):
            remarks[f"{source}: {{rows}} spill into unnamed columns, which are not read."] = spilled
    rows = ~dropped if dropped.any() else slice(None)
    return Cells({position: Column(columns[position][rows]) for position in wanted}, remarks)
