"""What the reader of one format gives: column names, a sample of rows, and chunks that are not parsed yet."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from typing import cast

import numpy as np

from tfidf_cli.data.batch import BATCH_BYTES
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.data.cells import TypedCells, cell_text
from tfidf_cli.data.labels import LabelType
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings

SAMPLE_ROWS = 1000
MAX_DOCUMENT_BYTES = 64_000_000
DOCUMENT_TOO_LONG = f"a document is longer than the limit of {MAX_DOCUMENT_BYTES // 10**6} MB"
EMPTY_ROWS = "in which every cell is empty"  # a key of `ParsedChunk.non_data_rows`


@frozen
class Column:
    """One cell for each row or, with `offsets`, any number of cells."""

    cells: Strings
    offsets: Longs | None = None
    holds_lists: bool = False  # the source has lists here, so an empty one is meant. A gap is one empty cell.

    @classmethod
    def of(cls, values: Sequence[str | list[str]]) -> Column:
        if not any(isinstance(value, list) for value in values):
            return cls(Strings.of(cast(Sequence[str], values)))
        lists = [value if isinstance(value, list) else [value] for value in values]
        cells = Strings.of(itertools.chain.from_iterable(lists))
        return cls(cells, offsets_of(list(map(len, lists))), holds_lists=True)

    @classmethod
    def of_typed(cls, values: Sequence[object], text: Callable[[object], str] = cell_text) -> Column:
        if set(map(type, values)) == {str}:
            return cls(Strings.of(cast(Sequence[str], values)))
        return cls.of([list(map(text, value)) if isinstance(value, list) else text(value) for value in values])

    def __len__(self) -> int:
        return len(self.cells) if self.offsets is None else len(self.offsets) - 1

    def __getitem__(self, rows: Mask) -> Column:
        if self.offsets is None:
            return Column(self.cells[rows])
        chosen = IntLists(np.arange(len(self.cells), dtype=np.int32), self.offsets)[rows]
        return Column(self.cells[chosen.items], chosen.offsets, self.holds_lists)

    def text(self) -> Strings:
        """One string for each row, with lists joined by spaces."""
        return self.cells if self.offsets is None else Strings.of(map(" ".join, self._lists()))

    def sample(self) -> list[str]:
        """The first rows as they appear in `Table.sample`, where a list is written in JSON."""
        first = self[np.arange(len(self)) < SAMPLE_ROWS]
        if self.offsets is None:
            return first.cells.tolist()
        return ["" if cells == [""] else cell_text(cells) for cells in first._lists()]

    def _lists(self) -> Iterator[list[str]]:
        cells, bounds = self.cells.tolist(), cast(Longs, self.offsets).tolist()
        return (cells[start:end] for start, end in itertools.pairwise(bounds))


@frozen
class ParsedChunk:
    columns: Mapping[int, Column]  # by position: all of them or, where there is `typed`, at least the wanted ones
    notes: BatchNotes = field(default_factory=BatchNotes)
    non_data_rows: Mapping[str, Mask] = field(default_factory=dict)  # rows that hold no data, by a phrase that says why
    typed: Callable[[int], TypedCells] | None = None  # gives any column with its type, in a format that has types
    errors: Strings | None = None  # for each row, why its line could not be read, or "". Such a row has empty cells

    def to_keep(self, position: int) -> Strings | TypedCells:
        return self.typed(position) if self.typed else self.columns[position].text()


ChunkParser = Callable[[Sequence[int]], ParsedChunk]  # runs on a worker, given the positions of the wanted columns


@frozen
class Table:
    names: list[str]  # "" for a column without one
    sample: list[list[str]]  # the first rows, from which columns are chosen
    chunks: Iterable[ChunkParser]
    description: str = ""  # how the source was understood, where that was a guess
    is_uncertain: bool = False  # the description is worth a note even if the columns are obvious
    has_fixed_columns: bool = False  # the format itself says what the columns are
    label_position: int | None = None  # the column of labels, where the format says which it is
    top_level_columns: Sequence[int] | None = None  # if others only show what is nested in these
    python_types: Sequence[LabelType] = ()  # of each column, for a table from Python
    first_number: int = 1  # what users call the first column; a sheet's table need not start in column A
    how_to_label: str = "Give data with labels, or set --input-format or --delimiter."

    @classmethod
    def empty(cls) -> Table:
        return cls([], [], [])

    def with_constants(self, constants: Mapping[str, str]) -> Table:
        """With more columns, each of which has the same value in every row."""
        names, values = [*self.names, *constants], list(constants.values())
        return replace(
            self,
            names=names,
            top_level_columns=self.top_level_columns and [*self.top_level_columns, *range(len(self.names), len(names))],
            sample=[[*row, *values] for row in self.sample],
            chunks=(partial(_parse_with_constants, parse, len(self.names), values) for parse in self.chunks),
        )


def _parse_with_constants(parse: ChunkParser, width: int, values: list[str], wanted: Sequence[int]) -> ParsedChunk:
    parsed = parse([position for position in wanted if position < width] or [0])
    rows = len(next(iter(parsed.columns.values())))
    added = {position: Column(Strings.repeat(value, rows)) for position, value in enumerate(values, width)}

    def typed(position: int) -> TypedCells:
        return (
            parsed.typed(position)
            if parsed.typed and position < width
            else TypedCells([values[position - width]] * rows)
        )

    return replace(parsed, columns={**parsed.columns, **added}, typed=typed if parsed.typed else None)


def in_batches[T](items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """The items in lists whose sizes add up to about BATCH_BYTES."""
    pending, total = [], 0
    for item in items:
        pending.append(item)
        total += size(item) + 1
        if total >= BATCH_BYTES:
            yield pending
            pending, total = [], 0
    if pending:
        yield pending


def chunks_of_rows(rows: Iterable[Sequence[object]]) -> Iterator[ChunkParser]:
    """Chunks for a format whose library gives one row of typed cells at a time."""
    return (partial(_columns_of_rows, batch) for batch in in_batches(rows, _row_size))


def _row_size(row: Sequence[object]) -> int:
    return sum(len(cell) if type(cell) is str else 1 for cell in row)


def _columns_of_rows(rows: Sequence[Sequence[object]], wanted: Sequence[int]) -> ParsedChunk:
    def typed(position: int) -> TypedCells:
        return TypedCells([row[position] for row in rows])

    is_empty = np.array([len(row) > 1 and all(map(is_empty_cell, row)) for row in rows])
    columns = {position: Column.of_typed(typed(position).tolist()) for position in wanted}
    return ParsedChunk(columns, non_data_rows={EMPTY_ROWS: is_empty}, typed=typed)


def is_empty_cell(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()
