"""JSON Lines and JSON. Numbers keep their spelling, so the labels 1 and 1.0 stay two."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from json.encoder import encode_basestring
from typing import IO

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.records import Records, as_literals
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, Column, ParsedChunk, Table
from tfidf_cli.errors import DataError
from tfidf_cli.json_form import Json, JsonObject
from tfidf_cli.phrases import quoted_list

KeyPath = tuple[str, ...]  # a key, and perhaps one inside its value

RECORDS_PER_CHUNK = 5000
UNICODE_LINE_BREAKS = "\x85\u2028\u2029"  # JSON allows them in a string, but some readers would end a line there
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False).decode


def looks_like(head: bytes) -> bool:
    return b"".join(head[:200].split()).startswith((b'{"', b'[{"'))


def read(stream: Stream, request: ReadRequest) -> Table:
    """Either form is read under either name, as files are often misnamed."""
    records, later_chunks = _first_records(stream)
    keys = _key_paths(records)
    sampled = (map(_text, _values(records[:SAMPLE_ROWS], key)) for key in keys)
    groups = (records[start : start + RECORDS_PER_CHUNK] for start in range(0, len(records), RECORDS_PER_CHUNK))
    parsers = chain(
        (partial(_columns, group, keys) for group in groups),
        (partial(_parse_lines, chunk, keys) for chunk in later_chunks),
    )
    return Table([".".join(key) for key in keys], [list(row) for row in zip(*sampled, strict=True)], parsers)


def _first_records(stream: Stream) -> tuple[list[JsonObject], Iterator[Chunk]]:
    """All the records of a JSON document, or those in the first chunk of JSON Lines; and the chunks that are left."""
    if stream.head.lstrip().startswith(b"["):
        chunks = iter([Chunk(b"".join(stream.blocks()), stream.name, 1)])
    else:
        chunks = line_chunks(stream)
    first = next(chunks, Chunk(b"", stream.name, 1))
    first_line, _, later_lines = first.data.lstrip().partition(b"\n")
    is_object_over_lines = first_line.startswith(b"{") and not first_line.rstrip().endswith(b"}")
    if first_line.startswith(b"[") or is_object_over_lines:
        document = Chunk(b"".join([first.data, *(chunk.data for chunk in chunks)]), stream.name, 1)
        return _records_in_document(_parse_json(document), stream.name), chunks
    records = _records_in_lines(first)
    if len(records) == 1 and not later_lines.strip():
        records = _records_in_document(records[0], stream.name)
    return records, chunks


def _records_in_document(document: Json, source: str) -> list[JsonObject]:
    """From an array, an object that wraps an array, an object of columns, or a single record."""
    if not isinstance(document, dict):
        return _as_records(document if isinstance(document, list) else [document], source)
    values = list(document.values())
    arrays = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(arrays) > 1:
        raise DataError(
            f"{source} holds several arrays of records, under {quoted_list(document)}. Save the one to read."
        )
    if arrays:
        return _as_records(arrays[0], source)
    if all(isinstance(value, list | dict) for value in values) and len(set(map(len, values))) == 1:
        columns = [value.values() if isinstance(value, dict) else value for value in values]
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return [document]


def _parse_json(chunk: Chunk) -> Json:
    text = chunk.decode()
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        location, cause = chunk.location(error.lineno - 1), error.msg
    except RecursionError:
        location, cause = chunk.location(0), "nested too deeply"
    raise DataError(
        f"{location}: this is not valid JSON ({cause}). Write one object on each line, or one array of objects."
    )


def _records_in_lines(chunk: Chunk) -> list[JsonObject]:
    lines = [line for line in chunk.decode().split("\n") if line and not line.isspace()]
    try:
        values = _decode(f"[{','.join(lines)}]")  # one call is much faster than one for each line
    except (json.JSONDecodeError, RecursionError):
        values = []
    if len(values) == len(lines) and all(type(value) is dict for value in values):
        return values
    records = []
    for offset, data in enumerate(chunk.data.split(b"\n")):  # line by line, to say which one is wrong
        if data.strip():
            line = Chunk(data, chunk.source_name, chunk.first_line + offset)
            records += _as_records([_parse_json(line)], line.location(0))
    return records


def _as_records(values: list[Json], location: str) -> list[JsonObject]:
    if not all(isinstance(value, dict | str) for value in values):
        raise DataError(f'{location}: each record must be an object such as {{"text": "...", "label": "..."}}.')
    return [value if isinstance(value, dict) else {"text": value} for value in values]


def _key_paths(records: list[JsonObject]) -> list[KeyPath]:
    """One for each column. The keys of an object inside a record are columns too."""
    paths: list[KeyPath] = []
    for name in dict.fromkeys(chain.from_iterable(records)):
        objects = [value for record in records[:SAMPLE_ROWS] if isinstance(value := record.get(name), dict)]
        nested: list[KeyPath] = [(name, key) for key in dict.fromkeys(chain.from_iterable(objects))]
        paths += nested or [(name,)]
    return paths


def _values(records: list[JsonObject], path: KeyPath) -> list[Json]:
    values = [record.get(path[0]) for record in records]
    if len(path) == 1:
        return values
    return [value.get(path[1]) if isinstance(value, dict) else None for value in values]


def _text(value: Json) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _parse_lines(chunk: Chunk, keys: list[KeyPath], wanted: Sequence[int]) -> ParsedChunk:
    return _columns(_records_in_lines(chunk), keys, wanted)


def _columns(records: list[JsonObject], keys: list[KeyPath], wanted: Sequence[int]) -> ParsedChunk:
    def column(path: KeyPath) -> Column:
        values = _values(records, path)
        if set(map(type, values)) != {str}:
            values = [list(map(_text, value)) if isinstance(value, list) else _text(value) for value in values]
        return Column.of(values)

    return ParsedChunk({position: column(keys[position]) for position in wanted})


def write_lines(stream: IO[bytes], batches: Iterable[Records]) -> None:
    """Filling in a template is several times as fast as `json.dumps` on each record."""
    for batch in batches:
        template = "{" + ", ".join(encode_basestring(name).replace("%", "%%") + ": %s" for name in batch) + "}\n"
        columns = [
            map(encode_basestring, cells) if isinstance(cells[0], str) else as_literals(cells)
            for cells in batch.values()
            if cells
        ]
        text = "".join([template % row for row in zip(*columns, strict=True)])
        if not text.isascii():
            for character in UNICODE_LINE_BREAKS:
                text = text.replace(character, f"\\u{ord(character):04x}")
        stream.write(text.encode(errors="replace"))
        stream.flush()
