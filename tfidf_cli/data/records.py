"""What the writers of all formats share. Records come column by column, a batch at a time."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any, cast

from tfidf_cli.data.cells import TypedCells
from tfidf_cli.errors import DataError
from tfidf_cli.phrases import quoted_list

Cells = list[Any]  # all of one type: str, float, int or bool, or for JSON and Parquet also lists
Records = Mapping[str, Cells | TypedCells]

FORMULA_GUARD = "'"  # goes before a CSV cell that a spreadsheet would take for a formula
FLOAT_FORMAT = "%.7g"  # all the digits that a float32 has


def with_header(batches: Iterable[Records]) -> Iterator[list[Cells | TypedCells]]:
    """First the header, as columns of one cell, then each batch with the columns of the first."""
    names: list[str] = []
    for batch in batches:
        if not names:
            names = list(batch)
            yield [[name] for name in names]
        if new := [name for name in batch if name not in (*names, "id")]:
            raise DataError(
                f"Only some of the inputs have the columns {quoted_list(new)}. Name those to copy with --keep, or "
                "write JSON Lines."
            )
        blank = TypedCells([None] * len(next(iter(batch.values()))))
        yield [batch.get(name, blank) for name in names]


def as_literals(cells: Cells) -> Iterable[str]:
    """Cells that are not strings, as both JSON and CSV spell them."""
    if isinstance(cells[0], bool):
        return ("true" if cell else "false" for cell in cells)
    if isinstance(cells[0], float):
        return (FLOAT_FORMAT % cell for cell in cells)
    return map(_as_json, cells)


def _as_json(cell: object) -> str:
    """Lists of strings and of floats come in great numbers, and `json.dumps` is slow to start on each."""
    first = cell[0] if type(cell) is list and cell else None
    if type(first) is str:
        return f"[{', '.join(map(encode_basestring, cast(list[str], cell)))}]"
    return repr(cell) if type(first) is float else json.dumps(cell, ensure_ascii=False)
