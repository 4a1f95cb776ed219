"""The labels of a batch: strings as written, without outer spaces and with accents composed."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Selection
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of

if TYPE_CHECKING:
    from tfidf_cli.data.table import Column


@frozen
class Labels:
    names: list[str]
    ids: IntLists  # for each row, positions in `names`
    given_as_lists: bool = False  # so an empty one means "none of the labels", and not "unknown"

    @classmethod
    def parse(cls, column: Column, separator: str | None = None) -> Labels:
        """A separator splits each cell into several labels."""
        cells = HashIndex(column.cells, distinct_share=0.01)
        id_of_name: dict[str, int] = {}
        ids_of_cells = [
            [id_of_name.setdefault(name, len(id_of_name)) for name in _names_in(cell, separator)]
            for cell in cells.distinct.tolist()
        ]
        ids = IntLists.of(ids_of_cells)[cells.ids]
        if column.offsets is not None:  # a row has several cells
            ids = IntLists(ids.items, ids.offsets[column.offsets])
        return cls(list(id_of_name), _without_repeats(ids, len(id_of_name)), column.holds_lists or bool(separator))

    @classmethod
    def concatenate(cls, parts: Sequence[Labels]) -> Labels:
        names = sorted({name for part in parts for name in part.names})
        ids = IntLists.concatenate([part.positions_in(names) for part in parts])
        return cls(names, ids, any(part.given_as_lists for part in parts))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Selection) -> Labels:
        return Labels(self.names, self.ids[rows], self.given_as_lists)

    @property
    def is_multi_label(self) -> bool:
        """Whether any row has several labels or none. Leave out unlabelled rows first."""
        return bool((self.ids.lengths != 1).any())

    def positions_in(self, classes: Sequence[str]) -> IntLists:
        """Each row's labels as positions in `classes`. Labels that are not there are dropped."""
        position_of = {name: position for position, name in enumerate(classes)}
        return self.ids.renumbered(np.array([position_of.get(name, -1) for name in self.names], np.int32))

    def counts(self) -> dict[str, int]:
        """The number of rows with each label that is in use."""
        counts = np.bincount(self.ids.items, minlength=len(self.names)).tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}

    def tolist(self) -> list[list[str]]:
        return [[self.names[position] for position in row] for row in self.ids.tolist()]


def _names_in(cell: str, separator: str | None) -> list[str]:
    text = unicodedata.normalize("NFC", cell)
    parts = text.split(separator) if separator else [text]
    return [name for part in parts if (name := part.strip())]


def _without_repeats(ids: IntLists, name_count: int) -> IntLists:
    if ids.lengths.max(initial=0) <= 1:
        return ids
    rows, items = np.divmod(np.unique(ids.row_of_each_item() * name_count + ids.items), name_count)
    return IntLists(items.astype(np.int32), offsets_of(np.bincount(rows, minlength=len(ids))))
