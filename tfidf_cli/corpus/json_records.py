"""JSON Lines and JSON arrays. Numbers keep their spelling, so the labels 1 and 1.0 stay two."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

from tfidf_cli.corpus.chunks import Chunk, line_chunks, newline_of
from tfidf_cli.corpus.stream import Stream
from tfidf_cli.corpus.table import SAMPLE_ROWS, Cells, Column, Piece, Table
from tfidf_cli.errors import DataError, listing

Key = tuple[str, ...]  # a key, and perhaps one inside its value
RECORDS_PER_PIECE = 5000
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False).decode


def read_json(stream: Stream) -> Table:
    """Either form is read under either name, as files are often misnamed."""
    blocks = stream.blocks()
    if stream.head.lstrip().startswith(b"["):
        chunks = iter([Chunk(b"".join(blocks), stream.name, 1)])
    else:
        chunks = line_chunks(blocks, stream.name, newline_of(stream.head))
    first = next(chunks, Chunk(b"", stream.name, 1))
    opening, _, rest = first.data.lstrip().partition(b"\n")
    if opening.startswith(b"[") or (opening.startswith(b"{") and not opening.rstrip().endswith(b"}")):
        whole = Chunk(b"".join([first.data, *(chunk.data for chunk in chunks)]), stream.name, 1)
        records = _unwrapped(_loads(whole), stream.name)
    else:
        records = _line_records(first)
        if len(records) == 1 and not rest.strip():
            records = _unwrapped(records[0], stream.name)
    keys = _keys(records)
    groups = (records[start : start + RECORDS_PER_PIECE] for start in range(0, len(records), RECORDS_PER_PIECE))
    pieces = chain(
        (partial(_cells, group, keys) for group in groups), (partial(_parse_lines, each, keys) for each in chunks)
    )
    return _table(records, keys, pieces)


def _unwrapped(value: Any, name: str) -> list[dict[str, Any]]:
    """Records from an array, from an object that wraps one, from an object of columns, or one record."""
    if not isinstance(value, dict):
        return _records(value if isinstance(value, list) else [value], name)
    arrays = [each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
    if len(arrays) > 1:
        raise DataError(f"{name} holds several arrays of records, under {listing(value)}. Save the one to read.")
    if arrays:
        return _records(arrays[0], name)
    if all(isinstance(each, list | dict) for each in value.values()) and len(set(map(len, value.values()))) == 1:
        columns = [each.values() if isinstance(each, dict) else each for each in value.values()]
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return [value]


def looks_like_json(head: bytes) -> bool:
    return b"".join(head[:200].split()).startswith((b'{"', b'[{"'))


def _loads(chunk: Chunk) -> Any:
    text = chunk.decode()
    try:
        return _decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        where, cause = (chunk.place(getattr(error, "lineno", 1) - 1), getattr(error, "msg", "nested too deeply"))
        raise DataError(
            f"{where}: this is not valid JSON ({cause}). Write one object on each line, or one array of objects."
        ) from None


def _line_records(chunk: Chunk) -> list[dict[str, Any]]:
    lines = [line for line in chunk.decode().split("\n") if line and not line.isspace()]
    try:
        values = _decode(f"[{','.join(lines)}]")  # one call is much faster than one for each line
    except (json.JSONDecodeError, RecursionError):
        values = []
    if len(values) == len(lines) and all(type(value) is dict for value in values):
        return values
    numbered = (Chunk(line, chunk.name, chunk.first_line + at) for at, line in enumerate(chunk.data.split(b"\n")))
    return [_records([_loads(line)], line.place(0))[0] for line in numbered if line.data.strip()]


def _records(values: list[Any], where: str) -> list[dict[str, Any]]:
    if not all(isinstance(value, dict | str) for value in values):
        raise DataError(f'{where}: each record must be an object such as {{"text": "...", "label": "..."}}.')
    return [value if isinstance(value, dict) else {"text": value} for value in values]


def _keys(records: list[dict[str, Any]]) -> list[Key]:
    """The keys of an object inside a record are columns too."""
    keys: list[Key] = []
    for name in dict.fromkeys(chain.from_iterable(records)):
        inner = [value for record in records[:SAMPLE_ROWS] if isinstance(value := record.get(name), dict)]
        nested: list[Key] = [(name, key) for key in dict.fromkeys(chain.from_iterable(inner))]
        keys += nested or [(name,)]
    return keys


def _values(records: list[dict[str, Any]], key: Key) -> list[Any]:
    values = [record.get(key[0]) for record in records]
    return [value.get(key[1]) if isinstance(value, dict) else None for value in values] if key[1:] else values


def _table(records: list[dict[str, Any]], keys: list[Key], pieces: Iterable[Piece]) -> Table:
    columns = (map(_text, _values(records[:SAMPLE_ROWS], key)) for key in keys)
    return Table(list(map(".".join, keys)), [list(row) for row in zip(*columns, strict=True)], pieces)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _parse_lines(chunk: Chunk, keys: list[Key], wanted: Sequence[int]) -> Cells:
    return _cells(_line_records(chunk), keys, wanted)


def _cells(records: list[dict[str, Any]], keys: list[Key], wanted: Sequence[int]) -> Cells:
    def column(key: Key) -> Column:
        values = _values(records, key)
        if set(map(type, values)) != {str}:
            values = [list(map(_text, value)) if isinstance(value, list) else _text(value) for value in values]
        return Column.of(values)

    return Cells({position: column(keys[position]) for position in wanted})
