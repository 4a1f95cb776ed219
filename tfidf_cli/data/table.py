"""What the reader of one format gives: column names, a sample of rows, and chunks that are not parsed yet."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import partial
from typing import cast

from tfidf_cli.data.batch import BATCH_BYTES
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings

SAMPLE_ROWS = 1000
MAX_DOCUMENT_BYTES = 64_000_000
DOCUMENT_TOO_LONG = f"a document is longer than the limit of {MAX_DOCUMENT_BYTES // 10**6} MB"


@frozen
class Column:
    """One cell for each row or, with `offsets`, any number of cells."""

    cells: Strings
    offsets: Longs | None = None
    holds_lists: bool = False  # the source has lists here, so that an empty one was written on purpose

    @classmethod
    def of(cls, values: Sequence[str | list[str]]) -> Column:
        if not any(isinstance(value, list) for value in values):
            return cls(Strings.of(cast(Sequence[str], values)))
        lists = [value if isinstance(value, list) else [value] for value in values]
        cells = Strings.of(itertools.chain.from_iterable(lists))
        return cls(cells, offsets_of(list(map(len, lists))), holds_lists=True)

    def text(self) -> Strings:
        """One string for each row, with lists joined by spaces."""
        if self.offsets is None:
            return self.cells
        cells, bounds = self.cells.tolist(), self.offsets.tolist()
        return Strings.of(" ".join(cells[start:end]) for start, end in itertools.pairwise(bounds))


@frozen
class ParsedChunk:
    columns: Mapping[int, Column]  # by position
    notes: BatchNotes = field(default_factory=BatchNotes)


ChunkParser = Callable[[Sequence[int]], ParsedChunk]  # runs on a worker, given the positions of the wanted columns


@frozen
class Table:
    names: list[str]  # "" for a column without one
    sample: list[list[str]]  # the first rows, from which columns are chosen
    chunks: Iterable[ChunkParser]
    description: str = ""  # how the source was understood, where that was a guess
    is_uncertain: bool = False  # the description is worth a note even if the columns are obvious
    has_fixed_columns: bool = False  # the format itself says what the columns are

    @classmethod
    def empty(cls) -> Table:
        return cls([], [], [])


def chunks_of_rows(rows: Iterable[Sequence[str]]) -> Iterator[ChunkParser]:
    """Chunks for a format whose library gives one row at a time."""
    pending, size = [], 0
    for row in rows:
        pending.append(row)
        size += sum(map(len, row)) + len(row)
        if size >= BATCH_BYTES:
            yield partial(_columns_of_rows, pending)
            pending, size = [], 0
    if pending:
        yield partial(_columns_of_rows, pending)


def _columns_of_rows(rows: Sequence[Sequence[str]], wanted: Sequence[int]) -> ParsedChunk:
    return ParsedChunk({position: Column.of([row[position] for row in rows]) for position in wanted})


def cell_text(value: object) -> str:
    """A typed cell as a person sees it. Whole numbers are often stored as floats, and gaps as NaN."""
    if isinstance(value, str):
        return str(value)
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()
