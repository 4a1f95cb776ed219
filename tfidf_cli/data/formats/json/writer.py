"""Writing JSON Lines."""

from __future__ import annotations

import datetime
import json
import math
from collections.abc import Iterable
from decimal import Decimal
from json.encoder import encode_basestring
from typing import IO

from tfidf_cli.data.cells import TypedCells, cell_text
from tfidf_cli.data.records import Cells, Records, as_literals

UNICODE_LINE_BREAKS = "\x85\u2028\u2029"  # JSON allows them in a string, but some readers would end a line there


def write(stream: IO[bytes], batches: Iterable[Records]) -> None:
    for batch in batches:
        stream.write(json_lines(batch))
        stream.flush()


def json_lines(batch: Records) -> bytes:
    """Filling in a template is several times as fast as `json.dumps` on each record."""
    template = "{" + ", ".join([encode_basestring(name).replace("%", "%%") + ": %s" for name in batch]) + "}\n"
    columns = [_as_json(cells) for cells in batch.values() if cells]
    text = "".join([template % row for row in zip(*columns, strict=True)])
    if not text.isascii():
        for character in UNICODE_LINE_BREAKS:
            text = text.replace(character, f"\\u{ord(character):04x}")
    return text.encode(errors="replace")


def _as_json(cells: Cells | TypedCells) -> Iterable[str]:
    if isinstance(cells, TypedCells):
        return map(_value_as_json, cells.tolist())
    return map(encode_basestring, cells) if isinstance(cells[0], str) else as_literals(cells)


def _value_as_json(value: object) -> str:
    """Like `json.dumps`, with dates in ISO 8601, decimals as exact numbers, and null for NaN."""
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, float | Decimal):
        return str(value) if math.isfinite(value) else "null"
    if value is None or isinstance(value, int):
        return str(value) if type(value) is int else json.dumps(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value_as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{encode_basestring(key)}: {_value_as_json(item)}" for key, item in value.items()) + "}"
    return encode_basestring(
        value.isoformat() if isinstance(value, datetime.date | datetime.time) else cell_text(value)
    )
