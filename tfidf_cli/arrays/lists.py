"""Many lists of ids in one array."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tfidf_cli.arrays.ragged import Selection, gather, join_offsets, offsets_of
from tfidf_cli.kernels import ragged
from tfidf_cli.kernels.layouts import Runs
from tfidf_cli.native import Flags, Ints, Longs


class Lists(Runs):
    @classmethod
    def singletons(cls, items: Ints | Longs) -> Lists:
        return cls(items.astype(np.int32), np.arange(len(items) + 1, dtype=np.int64))

    @classmethod
    def from_grid(cls, grid: Flags) -> Lists:
        """The true columns of each row."""
        return cls(np.nonzero(grid)[1].astype(np.int32), offsets_of(grid.sum(axis=1)))

    @classmethod
    def concatenate(cls, parts: Sequence[Lists]) -> Lists:
        return cls(np.concatenate([part.items for part in parts]), join_offsets([part.offsets for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Selection) -> Lists:
        return Lists(*gather(self.items, self.offsets[:-1][rows], self.offsets[1:][rows]))

    @property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    def owners(self) -> Longs:
        """For each item, the list that it is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def renumbered(self, new_ids: Ints | Longs) -> Lists:
        """Each item replaced by `new_ids[item]`, without those that are -1 before or after."""
        items, offsets = np.empty(len(self.items) + 1, np.int32), np.zeros_like(self.offsets)
        ragged.renumber(self, np.concatenate([[-1], new_ids], dtype=np.int32), Runs(items, offsets))
        return Lists(items[: offsets[-1]], offsets)

    def grid(self, width: int) -> Flags:
        """(list, id): whether the list holds the id."""
        grid = np.zeros((len(self), width), bool)
        grid[self.owners(), self.items] = True
        return grid

    def set_hashes(self) -> Longs:
        """Equal for lists that hold the same items in any order."""
        hashes = np.empty(len(self), np.int64)
        ragged.hash_sets(self, hashes)
        return hashes

    def tolist(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[start:end] for start, end in pairwise(self.offsets.tolist())]
