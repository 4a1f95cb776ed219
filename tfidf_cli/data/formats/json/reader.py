"""Reading JSON Lines and JSON. Numbers keep their spelling, so the labels 78.1 and 78.10 stay two."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.formats.json.columns import Keys
from tfidf_cli.data.formats.json.exports import Adapted, adapter_for
from tfidf_cli.data.formats.json.layouts import Record, as_records, records_in
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources.selecting import no_such_split_error
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, ParsedChunk, Table
from tfidf_cli.errors import DataError
from tfidf_cli.json_form import Json

Decode = Callable[[str], Json]

RECORDS_PER_CHUNK = 5000


def looks_like(head: bytes) -> bool:
    return b"".join(head[:200].split()).startswith((b'{"', b'[{"', b'[["'))


def _decode(text: str, number: Callable[[str], object] | None) -> Json:
    return json.loads(text, parse_int=number, parse_float=number, parse_constant=lambda name: None, strict=False)


def read(stream: Stream, request: ReadRequest) -> Table:
    """Either form is read under either name, as files are often misnamed."""
    decode = partial(_decode, number=None if request.keep else str)  # a number that is copied stays a number
    records, later_chunks = _first_records(stream, decode)
    adapted = Adapted(records, "")
    if not stream.passes_on_at_once and (adapter := adapter_for(records[:SAMPLE_ROWS])):
        records += chain.from_iterable(_records_in_lines(chunk, decode) for chunk in later_chunks)
        try:
            adapted = adapter(records)
        except (AttributeError, LookupError, TypeError) as error:
            raise DataError(
                f"{stream.name} is not laid out like its first records ({error}). Export it again."
            ) from None
    records, keys = adapted.records, Keys.of(adapted.records, request.keep.all)
    groups = (records[start : start + RECORDS_PER_CHUNK] for start in range(0, len(records), RECORDS_PER_CHUNK))
    parsers = chain(
        (partial(keys.columns, group) for group in groups),
        (partial(_parse_lines, chunk, keys, decode) for chunk in later_chunks),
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


def _first_records(stream: Stream, decode: Decode) -> tuple[list[Record], Iterator[Chunk]]:
    """All the records of a JSON document, or those in the first chunk of JSON Lines; and the chunks that are left."""
    is_one_long_line = not stream.passes_on_at_once and len(stream.head.strip().splitlines()) == 1
    if stream.head.lstrip().startswith(b"[") or is_one_long_line:
        chunks = iter([Chunk(b"".join(stream.blocks()), stream.name, 1)])
    else:
        chunks = line_chunks(stream)
    first = next(chunks, Chunk(b"", stream.name, 1))
    first_line, _, later_lines = first.data.lstrip().partition(b"\n")
    is_object_over_lines = first_line.startswith(b"{") and not first_line.rstrip().endswith(b"}")
    if first_line.startswith(b"[") or is_object_over_lines:
        document = Chunk(b"".join([first.data, *(chunk.data for chunk in chunks)]), stream.name, 1)
        return records_in(_parse_json(document, decode), stream.file), chunks
    records = _records_in_lines(first, decode)
    if len(records) == 1 and not later_lines.strip():
        return records_in(records[0], stream.file), chunks
    if stream.file.split:
        raise no_such_split_error(stream.name, stream.file.split)
    return records, chunks


def _parse_json(chunk: Chunk, decode: Decode) -> Json:
    text = chunk.decode()
    try:
        return decode(text)
    except json.JSONDecodeError as error:
        location, cause = chunk.location(error.lineno - 1), error.msg
    except (RecursionError, ValueError):
        location, cause = chunk.location(0), "nested too deeply, or with too long a number"
    raise DataError(
        f"{location}: this is not valid JSON ({cause}). Write one object on each line, or one array of objects."
    )


def _lines_of(chunk: Chunk) -> Iterator[Chunk]:
    for offset, data in enumerate(chunk.data.split(b"\n")):
        if data.strip():
            yield Chunk(data, chunk.source_name, chunk.first_line + offset)


def _records_in_lines(chunk: Chunk, decode: Decode) -> list[Record]:
    lines = [line for line in chunk.decode().split("\n") if line and not line.isspace()]
    try:
        values = decode(f"[{','.join(lines)}]")  # one call is much faster than one for each line
    except (ValueError, RecursionError):
        values = []
    if len(values) == len(lines) and all(type(value) is dict for value in values):
        return values
    one_by_one = (as_records([_parse_json(line, decode)], line.location(0)) for line in _lines_of(chunk))
    return list(chain.from_iterable(one_by_one))  # slowly, to say which line is wrong


def _parse_lines(chunk: Chunk, keys: Keys, decode: Decode, wanted: Sequence[int]) -> ParsedChunk:
    records = _records_in_lines(chunk, decode)
    if late := keys.first_unknown_that_matters(records, wanted):
        row, key = late
        raise DataError(
            f"{list(_lines_of(chunk))[row].location(0)}: the key {key!r} is not in the first records, which name the "
            "columns. Rename it, or add it to the first record with the value null."
        )
    return keys.columns(records, wanted)
