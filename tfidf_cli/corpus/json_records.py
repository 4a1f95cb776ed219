"""JSON Lines and JSON arrays. Numbers keep their spelling, so the labels 1 and 1.0 stay two."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

from tfidf_cli.corpus.chunks import Chunk, line_chunks, newline_of
from tfidf_cli.corpus.stream import Stream
from tfidf_cli.corpus.table import SAMPLE_ROWS, Cells, Column, Table
from tfidf_cli.errors import DataError

RECORDS_PER_PIECE = 5000
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False).decode


def read_json(stream: Stream) -> Table:
    """Either form is read under either name, as files are often misnamed."""
    if stream.head.lstrip().startswith(b"["):
        records = _records(_loads(Chunk(b"".join(stream.blocks()), stream.name, 1)), stream.name)
        names = _keys(records)
        groups = (records[start : start + RECORDS_PER_PIECE] for start in range(0, len(records), RECORDS_PER_PIECE))
        return Table(names, _sample(records, names), (partial(_cells, group, names) for group in groups))
    chunks = line_chunks(stream.blocks(), stream.name, newline_of(stream.head))
    first = next(chunks, Chunk(b"", stream.name, 1))
    records = _line_records(first)
    names = _keys(records)
    pieces = chain([partial(_cells, records, names)], (partial(_parse_lines, chunk, names) for chunk in chunks))
    return Table(names, _sample(records, names), pieces)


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


def _keys(records: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _sample(records: list[dict[str, Any]], names: list[str]) -> list[list[str]]:
    return [[_text(record.get(name)) for name in names] for record in records[:SAMPLE_ROWS]]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _parse_lines(chunk: Chunk, names: list[str], wanted: Sequence[int]) -> Cells:
    return _cells(_line_records(chunk), names, wanted)


def _cells(records: list[dict[str, Any]], names: list[str], wanted: Sequence[int]) -> Cells:
    def column(name: str) -> Column:
        values = [record.get(name) for record in records]
        if set(map(type, values)) != {str}:
            values = [list(map(_text, value)) if isinstance(value, list) else _text(value) for value in values]
        return Column.of(values)

    return Cells({position: column(names[position]) for position in wanted})
