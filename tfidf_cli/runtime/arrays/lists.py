"""Many lists of integers in one array."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from tfidf_cli.runtime.array_types import Ints, Longs, Mask, Mask2D, Selection
from tfidf_cli.runtime.arrays.ragged import gather, join_offsets, offsets_of, pack_pairs
from tfidf_cli.runtime.kernels import ragged
from tfidf_cli.runtime.kernels.layouts import ListArrays


class IntLists(ListArrays):
    """A list of integers for each row, such as its labels or its tokens."""

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> IntLists:
        return cls(np.fromiter(chain.from_iterable(lists), np.int32), offsets_of([len(items) for items in lists]))

    @classmethod
    def singletons(cls, items: Ints | Longs) -> IntLists:
        """One item in each list."""
        return cls(items.astype(np.int32), np.arange(len(items) + 1, dtype=np.int64))

    @classmethod
    def own_positions(cls, count: int) -> IntLists:
        """List i holds just i."""
        return cls(np.arange(count, dtype=np.int32), np.arange(count + 1, dtype=np.int64))

    @classmethod
    def from_indicator(cls, indicator: Mask2D) -> IntLists:
        """The true columns of each row."""
        return cls(np.nonzero(indicator)[1].astype(np.int32), offsets_of(indicator.sum(axis=1)))

    @classmethod
    def concatenate(cls, parts: Sequence[IntLists]) -> IntLists:
        return cls(np.concatenate([part.items for part in parts]), join_offsets([part.offsets for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Selection) -> IntLists:
        return IntLists(*gather(self.items, self.offsets[:-1][rows], self.offsets[1:][rows]))

    @property
    def lengths(self) -> Longs:
        return self.offsets[1:] - self.offsets[:-1]

    def row_of_each_item(self) -> Longs:
        """For each item, the number of the list that it is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def renumbered(self, new_ids: Ints | Longs) -> IntLists:
        """Each item replaced by `new_ids[item]`, without those that are -1 before or after."""
        items, offsets = np.empty(len(self.items) + 1, np.int32), np.zeros(len(self.offsets), np.int64)
        table = np.ascontiguousarray(new_ids, np.int32)
        kept = ragged.renumber(self, table, ListArrays(items, offsets)) if len(table) else 0
        return IntLists(items[:kept], offsets)

    def to_indicator(self, width: int) -> Mask2D:
        """A matrix that is true at [i, j] where list i holds j."""
        indicator = np.zeros((len(self), width), bool)
        indicator[self.row_of_each_item(), self.items] = True
        return indicator

    def holds(self, items: Ints | Longs | int) -> Mask:
        """Whether each list holds its own one of these items, or the one item."""
        rows, found = self.row_of_each_item(), np.zeros(len(self), bool)
        found[rows[self.items == np.broadcast_to(items, len(self))[rows]]] = True
        return found

    def are_also_in(self, others: IntLists) -> Mask:
        """Whether each item is in the matching list of the others."""
        own, other = (pack_pairs(lists.row_of_each_item(), lists.items.astype(np.int64)) for lists in (self, others))
        return np.isin(own, other, kind="sort")

    def set_hashes(self) -> Longs:
        """Equal for lists that hold the same items in any order."""
        hashes = np.empty(len(self), np.int64)
        ragged.hash_sets(self, hashes)
        return hashes

    def tolist(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[start:end] for start, end in pairwise(self.offsets.tolist())]
