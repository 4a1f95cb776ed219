"""Reading JSON Lines and JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.formats.json import pipe
from tfidf_cli.data.formats.json.columns import Keys, late_key_message
from tfidf_cli.data.formats.json.decoding import (
    Decode,
    decode_with_numbers,
    decode_with_spelling,
    lines_of,
    parse_json,
    records_in_lines,
)
from tfidf_cli.data.formats.json.exports import Adapted, adapter_for
from tfidf_cli.data.formats.json.layouts import Record, records_in
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources.selecting import no_such_split_error
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, ParsedChunk, Table
from tfidf_cli.errors import DataError

RECORDS_PER_CHUNK = 5000


def looks_like(head: bytes) -> bool:
    return b"".join(head[:200].split()).startswith((b'{"', b'[{"', b'[["'))


def read(stream: Stream, request: ReadRequest) -> Table:
    """Either form is read under either name, as files are often misnamed."""
    decode = decode_with_numbers if request.keep else decode_with_spelling  # a number that is copied stays a number
    if pipe.is_answered_by_line(stream, request):
        return pipe.read(stream, request, decode)
    records, later_chunks = _first_records(stream, decode)
    adapted = Adapted(records, "")
    if not stream.passes_on_at_once and (adapter := adapter_for(records[:SAMPLE_ROWS])):
        records += chain.from_iterable(records_in_lines(chunk, decode) for chunk in later_chunks)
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
        return records_in(parse_json(document, decode), stream.file), chunks
    records = records_in_lines(first, decode)
    if len(records) == 1 and not later_lines.strip():
        return records_in(records[0], stream.file), chunks
    if stream.file.split:
        raise no_such_split_error(stream.name, stream.file.split)
    return records, chunks


def _parse_lines(chunk: Chunk, keys: Keys, decode: Decode, wanted: Sequence[int]) -> ParsedChunk:
    records = records_in_lines(chunk, decode)
    for row, key in keys.unknown_that_matter(records, wanted):
        raise DataError(f"{list(lines_of(chunk))[row].location(0)}: {late_key_message(key)}")
    return keys.columns(records, wanted)
