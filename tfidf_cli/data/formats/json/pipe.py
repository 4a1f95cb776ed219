"""JSON Lines that `predict -` answers one by one. A line that cannot be read is an error of its row alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.formats.json.columns import Keys, late_key_message
from tfidf_cli.data.formats.json.decoding import Decode, lines_of, parse_json, records_in_lines
from tfidf_cli.data.formats.json.layouts import Record, as_records
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, ParsedChunk, Table
from tfidf_cli.errors import DataError
from tfidf_cli.json_form import Json
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.arrays.strings import Strings


class MalformedLine(dict[str | int, Json]):
    """An empty record that stands for a line which could not be read."""

    def __init__(self, message: str) -> None:
        self.message = message


def is_answered_by_line(stream: Stream, request: ReadRequest) -> bool:
    if not request.answers_each_row or stream.file.path != "-":
        return False
    if named_format := request.settings.input_format:
        return named_format == "jsonl"
    first_line = stream.head.lstrip().partition(b"\n")[0].rstrip()
    return first_line.startswith(b"{") and first_line.endswith(b"}")


def read(stream: Stream, request: ReadRequest, decode: Decode) -> Table:
    """It waits for a record that can name the columns."""
    later_chunks, first_chunks = line_chunks(stream), []
    records: list[Record] = []
    while not records and (chunk := next(later_chunks, None)):
        first_chunks.append(chunk)
        records = [record for record in records_in_lines(chunk, decode, _read_line) if record.keys() - {"id"}]
    keys = Keys.of(records or [dict.fromkeys(_expected_names(request))], request.keep.all)
    parsers = (partial(_parse_lines, chunk, keys, decode) for chunk in chain(first_chunks, later_chunks))
    return Table(keys.names, keys.sample(records[:SAMPLE_ROWS]), parsers, top_level_columns=keys.outermost)


def _expected_names(request: ReadRequest) -> list[str]:
    """For a pipe that had no good record at all."""
    settings = request.settings
    named = [*settings.text_column, *request.block_columns, *request.keep.columns, settings.id_column]
    return ["text", *map(str, filter(None, named))]


def _read_line(line: Chunk, decode: Decode) -> Record:
    try:
        value = parse_json(line, decode)
    except DataError as error:
        return MalformedLine(str(error))
    if not line.data.lstrip().startswith((b"{", b'"')):
        return MalformedLine(f'{line.location(0)}: each record must be an object such as {{"text": "..."}}.')
    return as_records([value], line.location(0))[0]


def _parse_lines(chunk: Chunk, keys: Keys, decode: Decode, wanted: Sequence[int]) -> ParsedChunk:
    records = records_in_lines(chunk, decode, _read_line)
    problems = {row: late_key_message(key) for row, key in keys.unknown_that_matter(records, wanted)}
    needed = {keys.paths[position][0] for position in wanted} - {"id"}
    for row, record in enumerate(records):
        if needed.isdisjoint(record) and not isinstance(record, MalformedLine):
            problems[row] = f"the record lacks {quoted_list(sorted(map(str, needed)))}. Send null if it is empty."
    lines = list(lines_of(chunk)) if problems else []
    for row, problem in problems.items():
        records[row] = MalformedLine(f"{lines[row].location(0)}: {problem}")
    errors = Strings.of([record.message if isinstance(record, MalformedLine) else "" for record in records])
    return replace(keys.columns(records, wanted), errors=errors)
