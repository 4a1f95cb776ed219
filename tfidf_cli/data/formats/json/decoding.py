"""From the bytes of JSON or JSON Lines to records."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress

from tfidf_cli.data.cells import SpeltFloat
from tfidf_cli.data.chunks import Chunk
from tfidf_cli.data.formats.json.layouts import Record, as_records
from tfidf_cli.errors import DataError
from tfidf_cli.json_form import Json

type Decode = Callable[[str], Json]


def decode_with_spelling(text: str) -> Json:
    """Numbers keep their spelling, so the labels 78.1 and 78.10 stay two."""
    return json.loads(text, parse_int=str, parse_float=SpeltFloat, parse_constant=lambda name: None, strict=False)


def decode_with_numbers(text: str) -> Json:
    return json.loads(text, parse_constant=lambda name: None, strict=False)


def parse_json(chunk: Chunk, decode: Decode) -> Json:
    text = chunk.decode()
    try:
        return decode(text)
    except json.JSONDecodeError as error:
        location, cause = chunk.location(error.lineno - 1), error.msg.removesuffix(" at").removesuffix(" starting")
    except RecursionError, ValueError:
        location, cause = chunk.location(0), "nested too deeply, or with too long a number"
    raise DataError(
        f"{location}: this is not valid JSON ({cause}). Write one object on each line, or one array of objects."
    )


def lines_of(chunk: Chunk) -> Iterator[Chunk]:
    """Those that are not blank."""
    for offset, data in enumerate(chunk.data.split(b"\n")):
        if data.decode(errors="replace").strip():
            yield Chunk(data, chunk.source_name, chunk.first_line + offset)


def record_in_line(line: Chunk, decode: Decode) -> Record:
    return as_records([parse_json(line, decode)], line.location(0))[0]


def records_in_lines(
    chunk: Chunk, decode: Decode, read_line: Callable[[Chunk, Decode], Record] = record_in_line
) -> list[Record]:
    """One for each of `lines_of`. `read_line` is used only if they are not all objects."""
    with suppress(ValueError, RecursionError):
        lines = [line for line in chunk.decode().split("\n") if line and not line.isspace()]
        values = decode(f"[{','.join(lines)}]")  # one call is much faster than one for each line
        if len(values) == len(lines) and all(type(value) is dict for value in values):
            return values
    return [read_line(line, decode) for line in lines_of(chunk)]
