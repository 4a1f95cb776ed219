"""Reading CSV and TSV. pyarrow parses the chunks, and Python's `csv` those that pyarrow refuses."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.data.chunks import Chunk
from tfidf_cli.data.columns.header import MAX_TITLE_ROWS, Header
from tfidf_cli.data.columns.names import count_usual_names
from tfidf_cli.data.formats.delimited.dialect import Dialect, Sample
from tfidf_cli.data.formats.delimited.odd_rows import find_non_data_rows, first_row_with_shifted_label, spilling_rows
from tfidf_cli.data.formats.delimited.quoting import row_chunks
from tfidf_cli.data.formats.delimited.sniffing import Sniffer
from tfidf_cli.data.formats.lines import HOW_TO_LABEL
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import ChunkParser, Column, ParsedChunk, Table, is_blank
from tfidf_cli.errors import DataError
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.runtime.arrays.strings import Strings

MIN_REGULAR_SHARE_IF_UNNAMED = 0.98  # of the rows of a file whose name does not say that it is a table
MIN_ROWS_TO_SEE_LABELS, MIN_ROWS_PER_LABEL = 20, 3


def read(stream: Stream, request: ReadRequest, usual_delimiter: str) -> Table:
    sniffer = Sniffer.of(stream, request.settings)
    return _table(stream, sniffer.as_table(usual_delimiter) or sniffer.as_one_column(), request)


def read_if_table(stream: Stream, request: ReadRequest) -> Table | None:
    """For a text file of unknown format. None if it looks like lines of prose."""
    sample = Sniffer.of(stream, request.settings).as_table()
    return _table(stream, sample, request) if sample and _is_meant_as_table(sample, request) else None


def _is_meant_as_table(sample: Sample, request: ReadRequest) -> bool:
    """Lines of prose can hold the same number of commas by chance, so a table needs labels or a header too."""
    if request.labels == "required" or request.settings.text_column or request.settings.label_column:
        return True
    rows = [row for row in sample.rows if len(row) == sample.width]
    if any(count_usual_names(row) > 1 for row in rows[:MAX_TITLE_ROWS]):
        return True
    has_labels = any(_look_like_labels(cells) for cells in zip(*rows, strict=True))
    has_header = len(rows) > 1 and count_usual_names(sample.rows[0]) > 0 and " " not in "".join(sample.rows[0])
    return sample.regular_share > MIN_REGULAR_SHARE_IF_UNNAMED and (
        sample.dialect.delimiter == "\t" or has_labels or has_header
    )


def _look_like_labels(cells: Sequence[str]) -> bool:
    values_recur = len(cells) >= max(MIN_ROWS_TO_SEE_LABELS, MIN_ROWS_PER_LABEL * len(set(cells)))
    return values_recur and " " not in "".join(cells)


def _table(stream: Stream, sample: Sample, request: ReadRequest) -> Table:
    header = Header.find(sample.rows, sample.width, request, stream.name)
    names = header.names
    rows = [row for row in sample.rows[header.first_data_row :] if len(row) == len(names) and not is_blank(row)]
    description = f"{sample.dialect if len(names) > 1 else 'one column'}, {header.description}"
    guessed_unquoted = not sample.dialect.quoted and not request.settings.quoting
    chunks = _after_rows(row_chunks(stream, sample), sample.dialect, header.first_data_row)
    parsers: Iterator[ChunkParser] = (partial(_parse, chunk, sample.dialect, names) for chunk in chunks)
    return Table(names, rows, parsers, description, header.is_uncertain or guessed_unquoted, how_to_label=HOW_TO_LABEL)


def _after_rows(chunks: Iterator[Chunk], dialect: Dialect, rows_to_skip: int) -> Iterator[Chunk]:
    for chunk in chunks:
        if rows_to_skip:
            text = chunk.decode()
            reader = dialect.reader(text)
            rows_to_skip -= len(list(islice(reader, rows_to_skip)))
            skipped_bytes = len("".join(islice(io.StringIO(text, newline=""), reader.line_num)).encode())
            chunk = Chunk(chunk.data[skipped_bytes:], chunk.source_name, chunk.first_line + reader.line_num)
        if chunk.data:
            yield chunk


def _parse(chunk: Chunk, dialect: Dialect, names: list[str], wanted: Sequence[int]) -> ParsedChunk:
    columns = None if dialect.skip_initial_space else _parse_with_arrow(chunk, dialect, len(names))
    if columns is None:
        rows = [row for _, row in _parse_with_python(chunk, dialect, names)]
        columns = [Strings.of(row[position] for row in rows) for position in range(len(names))]
    parsed = {position: Column(column) for position, column in enumerate(columns)}
    if len(columns) == 1:
        return ParsedChunk(parsed)
    stripped = [column.strip() for column in columns]
    if (row := first_row_with_shifted_label(stripped, names, wanted)) is not None:
        line, cells = next(islice(_parse_with_python(chunk, dialect, names), row, None))
        raise DataError(
            f"{chunk.location(line)}: the text runs on into the column of labels, as in {quoted_list(cells)}. "
            "Quote cells that hold the delimiter."
        )
    spills = int(spilling_rows(stripped, names, wanted).sum())
    notes = BatchNotes({f"{chunk.source_name}: {{rows}} spill into unnamed columns, which are not read.": spills})
    return ParsedChunk(parsed, +notes, find_non_data_rows(stripped, names))  # + drops a note about no rows


def _parse_with_arrow(chunk: Chunk, dialect: Dialect, width: int) -> list[Strings] | None:
    import pyarrow
    from pyarrow import csv

    keys = list(map(str, range(width)))
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(chunk.data),
            csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(chunk.data) + 1),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=width > 1,  # in a single column, an empty line is an empty cell
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(keys, pyarrow.large_string())),
        )
    except pyarrow.ArrowInvalid:
        return None
    return [Strings.from_arrow(column.chunk(0)) for column in table.combine_chunks().columns]


def _parse_with_python(chunk: Chunk, dialect: Dialect, names: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row, after its line in the chunk.

    pyarrow does not say where a row is wrong, and also refuses harmless ones, such as a line of spaces.
    """
    reader, width, lines_before = dialect.reader(chunk.decode()), len(names), 0
    for row in reader:
        lacks_only_unnamed_cells = len(row) < width and any(names) and not any(names[len(row) :])
        if len(row) >= width and is_blank(row[width:]):
            yield lines_before, row
        elif is_blank(row):
            pass
        elif lacks_only_unnamed_cells:
            yield lines_before, row + [""] * (width - len(row))
        else:
            advice = "Quote cells that hold the delimiter" if len(row) > width else "Fill the row, or quote line breaks"
            raise DataError(
                f"{chunk.location(lines_before)}: the row has {plural(len(row), 'cell')} where others have "
                f"{width} ({dialect}). {advice}, or set --delimiter and --quoting."
            )
        lines_before = reader.line_num
