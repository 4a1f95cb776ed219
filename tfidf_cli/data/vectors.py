"""Reading a column of vectors: lists, or cells such as [0.1, -0.2] and [0.1 -0.2]."""

from __future__ import annotations

import numpy as np

from tfidf_cli.data.numbers import MISSING
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.array_types import Floats, Longs
from tfidf_cli.runtime.arrays.strings import Strings

SEPARATORS_TO_SPACES = str.maketrans(dict.fromkeys("[](){},;'\"", " "))
NUMPY_OMISSION = "..."


@frozen
class Vectors:
    numbers: Floats  # of all the rows, end to end
    lengths: Longs  # 0 for a missing vector

    @classmethod
    def parse(cls, cells: Strings, column: str) -> Vectors:
        rows = [_parse(cell, column) for cell in cells.tolist()]
        return cls(np.concatenate([np.zeros(0, np.float32), *rows]), np.array(list(map(len, rows)), np.int64))

    @property
    def widths(self) -> set[int]:
        return set(self.lengths.tolist()) - {0}


def _parse(cell: str, column: str) -> Floats:
    items = [] if cell.strip().lower() in MISSING else cell.translate(SEPARATORS_TO_SPACES).split()
    try:
        with np.errstate(over="ignore"):
            if np.isfinite(vector := np.array(items, np.float32)).all():
                return vector
    except ValueError:
        pass
    advice = "Correct it, or empty it."
    if NUMPY_OMISSION in items:
        advice = "NumPy left out its middle when it was saved. Save the vectors as lists, or in Parquet."
    raise DataError(f"In the column {column!r}, {quoted_list([cell])} is not a list of numbers. {advice}")
