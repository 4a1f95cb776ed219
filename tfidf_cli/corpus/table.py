"""What the reader of one format gives: column names, a sample, and pieces to be parsed."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tfidf_cli.arrays.ragged import offsets_of
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.batch import BATCH_BYTES
from tfidf_cli.native import Longs

SAMPLE_ROWS = 1000
LONGEST_DOCUMENT = 64_000_000  # bytes
TOO_LONG = f"a document is longer than the limit of {LONGEST_DOCUMENT // 10**6} MB"


@dataclass(frozen=True)
class Column:
    """One cell for each row or, with offsets, a list of cells."""

    cells: Strings
    offsets: Longs | None = None
    listed: bool = False  # see `Labels`

    @classmethod
    def of(cls, values: Sequence[Any]) -> Column:
        """From strings, lists of strings, or a mixture."""
        if not any(isinstance(value, list) for value in values):
            return cls(Strings.of(values))
        lists = [value if isinstance(value, list) else [value] for value in values]
        return cls(Strings.of(cell for cells in lists for cell in cells), offsets_of(list(map(len, lists))), True)

    def text(self) -> Strings:
        """One string for each row, with lists joined by spaces."""
        if self.offsets is None:
            return self.cells
        cells, bounds = self.cells.tolist(), self.offsets.tolist()
        return Strings.of(" ".join(cells[start:end]) for start, end in itertools.pairwise(bounds))


@dataclass(frozen=True)
class Cells:
    columns: Mapping[int, Column]
    remarks: Counter[str] = field(default_factory=Counter)


Piece = Callable[[Sequence[int]], Cells]  # given the positions of the columns that are wanted


@dataclass(frozen=True)
class Table:
    names: list[str]  # "" for a column without one
    sample: list[list[str]]
    pieces: Iterable[Piece]
    form: str = ""  # how the source was understood, where that was a guess
    doubtful: bool = False  # the form is worth a note even if the columns are obvious
    plain: bool = False  # the format itself says what the columns are


def pieces_of_rows(rows: Iterable[Sequence[Any]]) -> Iterator[Piece]:
    """Pieces for a format whose library gives rows of Python values."""
    pending, size = [], 0
    for row in rows:
        pending.append(row)
        size += sum(map(len, row)) + len(row)
        if size >= BATCH_BYTES:
            yield partial(cells_of_rows, pending)
            pending, size = [], 0
    if pending:
        yield partial(cells_of_rows, pending)


def cells_of_rows(rows: Sequence[Sequence[Any]], wanted: Sequence[int]) -> Cells:
    return Cells({position: Column.of([row[position] for row in rows]) for position in wanted})


def cell_text(value: Any) -> str:
    """A typed cell as a person sees it. Whole numbers are often stored as floats, and gaps as NaN."""
    if value is None or (str(value) in ("nan", "<NA>", "NaT") and not isinstance(value, str)):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
