"""Reading JSON Lines and JSON. Numbers keep their spelling, so the labels 78.1 and 78.10 stay two."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.formats.json.columns import Keys
from tfidf_cli.data.formats.json.exports import Adapted, adapter_for
from tfidf_cli.data.formats.json.layouts import MalformedLine, Record, as_records, records_in
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources.selecting import no_such_split_error
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, ParsedChunk, Table
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import Json

Decode = Callable[[str], Json]

RECORDS_PER_CHUNK = 5000


@frozen
class _Parser:
    decode: Decode
    goes_on_after_errors: bool  # as when each line of standard input gets an answer

    def failed(self, error: DataError) -> MalformedLine:
        if not self.goes_on_after_errors:
            raise error
        return MalformedLine(str(error))


def looks_like(head: bytes) -> bool:
    return b"".join(head[:200].split()).startswith((b'{"', b'[{"', b'[["'))


def _decode(text: str, number: Callable[[str], object] | None) -> Json:
    return json.loads(text, parse_int=number, parse_float=number, parse_constant=lambda name: None, strict=False)


def read(stream: Stream, request: ReadRequest) -> Table:
    """Either form is read under either name, as files are often misnamed."""
    decode = partial(_decode, number=None if request.keep else str)  # a number that is copied stays a number
    parser = _Parser(decode, goes_on_after_errors=request.answers_each_row and stream.file.path == "-")
    records, later_chunks = _first_records(stream, parser)
    adapted = Adapted(records, "")
    if not stream.passes_on_at_once and (adapter := adapter_for(records[:SAMPLE_ROWS])):
        records += chain.from_iterable(_records_in_lines(chunk, _Parser(decode, False)) for chunk in later_chunks)
        try:
            adapted = adapter(records)
        except (AttributeError, LookupError, TypeError) as error:
            raise DataError(
                f"{stream.name} is not laid out like its first records ({error}). Export it again."
            ) from None
    records, keys = adapted.records, Keys.of(adapted.records, request.keep.all)
    if _are_all_malformed(records):
        keys = Keys([("text",)], request.keep.all)
    groups = (records[start : start + RECORDS_PER_CHUNK] for start in range(0, len(records), RECORDS_PER_CHUNK))
    parsers = chain(
        (partial(keys.columns, group) for group in groups),
        (partial(_parse_lines, chunk, keys, parser) for chunk in later_chunks),
    )
    return Table(
        keys.names,
        keys.sample(records[:SAMPLE_ROWS]),
        parsers,
        adapted.description,
        is_uncertain=bool(adapted.description),
        label_position=keys.names.index(adapted.label_key) if adapted.label_key in keys.names else None,
        top_level_columns=keys.outermost,
    )


def _first_records(stream: Stream, parser: _Parser) -> tuple[list[Record], Iterator[Chunk]]:
    """All the records of a JSON document, or those in the first chunk of JSON Lines; and the chunks that are left."""
    is_one_long_line = not stream.passes_on_at_once and len(stream.head.strip().splitlines()) == 1
    if stream.head.lstrip().startswith(b"[") or is_one_long_line:
        chunks = iter([Chunk(b"".join(stream.blocks()), stream.name, 1)])
    else:
        chunks = line_chunks(stream)
    first = next(chunks, Chunk(b"", stream.name, 1))
    first_line, _, later_lines = first.data.lstrip().partition(b"\n")
    is_object_over_lines = first_line.startswith(b"{") and not first_line.rstrip().endswith(b"}")
    if parser.goes_on_after_errors:  # a line that is cut short must not make it wait for the rest of a document
        is_object_over_lines &= first_line.rstrip().endswith((b"{", b"["))
    if first_line.startswith(b"[") or is_object_over_lines:
        document = Chunk(b"".join([first.data, *(chunk.data for chunk in chunks)]), stream.name, 1)
        return records_in(_parse_json(document, parser.decode), stream.file), chunks
    records = _records_in_lines(first, parser)
    while _are_all_malformed(records) and (chunk := next(chunks, None)):  # a record is needed, to name the columns
        records += _records_in_lines(chunk, parser)
    if len(records) == 1 and not later_lines.strip() and not _are_all_malformed(records):
        return records_in(records[0], stream.file), chunks
    if stream.file.split:
        raise no_such_split_error(stream.name, stream.file.split)
    return records, chunks


def _are_all_malformed(records: list[Record]) -> bool:
    return bool(records) and all(isinstance(record, MalformedLine) for record in records)


def _parse_json(chunk: Chunk, decode: Decode) -> Json:
    text = chunk.decode()
    try:
        return decode(text)
    except json.JSONDecodeError as error:
        location, cause = chunk.location(error.lineno - 1), error.msg
    except RecursionError, ValueError:
        location, cause = chunk.location(0), "nested too deeply, or with too long a number"
    raise DataError(
        f"{location}: this is not valid JSON ({cause}). Write one object on each line, or one array of objects."
    )


def _lines_of(chunk: Chunk) -> Iterator[Chunk]:
    for offset, data in enumerate(chunk.data.split(b"\n")):
        if data.strip():
            yield Chunk(data, chunk.source_name, chunk.first_line + offset)


def _records_in_lines(chunk: Chunk, parser: _Parser) -> list[Record]:
    with suppress(ValueError, RecursionError):
        lines = [line for line in chunk.decode().split("\n") if line and not line.isspace()]
        values = parser.decode(f"[{','.join(lines)}]")  # one call is much faster than one for each line
        if len(values) == len(lines) and all(type(value) is dict for value in values):
            return values
    return [_record_in_line(line, parser) for line in _lines_of(chunk)]  # slowly, to say which line is wrong


def _record_in_line(line: Chunk, parser: _Parser) -> Record:
    try:
        value = _parse_json(line, parser.decode)
        if parser.goes_on_after_errors and not line.data.lstrip().startswith((b"{", b'"')):
            raise DataError(f'{line.location(0)}: each record must be an object such as {{"text": "..."}}.')
        return as_records([value], line.location(0))[0]
    except DataError as error:
        return parser.failed(error)


def _parse_lines(chunk: Chunk, keys: Keys, parser: _Parser, wanted: Sequence[int]) -> ParsedChunk:
    records = _records_in_lines(chunk, parser)
    late_keys = list(keys.unknown_that_matter(records, wanted))
    lines = list(_lines_of(chunk)) if late_keys else []
    for row, key in late_keys:
        error = DataError(
            f"{lines[row].location(0)}: the key {key!r} is not in the first records, which name the columns. "
            "Rename it, or add it to the first record with the value null."
        )
        records[row] = parser.failed(error)
    return keys.columns(records, wanted)
