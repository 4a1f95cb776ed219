"""What the writers of all formats share. Records come column by column, a batch at a time."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Cells = list[Any]  # all of one type: str, float, int or bool, or for JSON also lists
Records = Mapping[str, Cells]

FLOAT_FORMAT = "%.7g"  # all the digits that a float32 has


def with_header(batches: Iterable[Records]) -> Iterator[list[Cells]]:
    """First the header, as columns of one cell, then each batch with the columns of the first."""
    names: list[str] = []
    for batch in batches:
        if not names:
            names = list(batch)
            yield [[name] for name in names]
        blank = [""] * len(next(iter(batch.values())))
        yield [batch.get(name, blank) for name in names]


def as_literals(cells: Cells) -> Iterable[str]:
    """Cells that are not strings, as both JSON and CSV spell them."""
    if isinstance(cells[0], bool):
        return ("true" if cell else "false" for cell in cells)
    if isinstance(cells[0], float):
        return (FLOAT_FORMAT % cell for cell in cells)
    return (json.dumps(cell, ensure_ascii=False) for cell in cells)
