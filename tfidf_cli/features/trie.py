"""N-grams as integers, level by level: an n-gram is (id of its prefix, id of its last token)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import offsets_of, pack, unpack
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.features.tokens import Tokens
from tfidf_cli.kernels.counting import pack_pairs
from tfidf_cli.native import Flags, Ints, Longs


@dataclass(frozen=True)
class Trie:
    """A node's id is its place in its level. Values for nodes come as one array, level after level."""

    tokens: Strings  # level 1, sorted
    levels: tuple[Longs, ...] = ()  # the packed pairs of levels 2 and up, sorted

    @property
    def sizes(self) -> list[int]:
        return [len(self.tokens), *map(len, self.levels)]

    def by_level(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, list(accumulate(self.sizes))[:-1])

    @cached_property
    def _indexes(self) -> tuple[Index[Strings], list[Index[Longs]]]:
        return Index(self.tokens), [Index(keys) for keys in self.levels]

    def walk(self, tokens: Tokens, extend: bool = False) -> Iterator[np.ndarray]:
        """For each level, the id of the n-gram at each position, or -1.

        With `extend`, one more array has the packed pairs of the next level whose two parts are both here.
        """
        token_index, level_indexes = self._indexes
        ids = token_index.find(tokens.distinct).take(tokens.units.items)
        known, keys = Lists(ids, tokens.units.offsets), np.empty(len(ids), np.int64)
        yield ids
        for n, index in enumerate(level_indexes, 2):
            pack_pairs(known, ids, n, False, keys)
            ids = index.find(keys)
            yield ids
        if extend:
            pack_pairs(known, ids, len(self.levels) + 2, True, keys)
            yield keys

    def strings(self, separator: str) -> Strings:
        """The text of each node."""
        levels = [self.tokens]
        for prefixes, lasts in map(unpack, self.levels):
            levels.append(Strings.join([levels[-1][prefixes], self.tokens[lasts]], separator))
        return Strings.concatenate(levels)

    def alphabetical_ranks(self, chosen: Flags) -> Ints:
        """The rank of each chosen node by its tokens, with a prefix before its extensions; -1 for the others."""
        own = self.by_level(chosen.astype(np.int64))
        parents = [unpack(keys)[0] for keys in self.levels]
        below = list(own)  # chosen nodes in each subtree
        for level in reversed(range(len(parents))):
            below[level] = own[level] + _sum_by(parents[level], below[level + 1], len(own[level]))
        ranks = [offsets_of(below[0])[:-1]]
        for level, parent in enumerate(parents):
            before_family = offsets_of(below[level] - own[level])[parent]
            elder_siblings = offsets_of(below[level + 1])[:-1] - before_family
            ranks.append((ranks[level] + own[level])[parent] + elder_siblings)
        return np.where(chosen, np.concatenate(ranks), -1).astype(np.int32)

    def pruned(self, chosen: Flags) -> tuple[Trie, Flags]:
        """The smallest trie that holds the chosen nodes, and which nodes it has."""
        needed = self.by_level(chosen.copy())
        for level in reversed(range(len(self.levels))):
            prefixes, lasts = unpack(self.levels[level][needed[level + 1]])
            needed[level][prefixes] = needed[0][lasts] = True
        new_ids = [np.cumsum(kept) - 1 for kept in needed]
        levels = []
        for level, keys in enumerate(self.levels):
            prefixes, lasts = unpack(keys[needed[level + 1]])
            levels.append(pack(new_ids[level][prefixes], new_ids[0][lasts]))
        return Trie(self.tokens[needed[0]].compact(), tuple(levels)), np.concatenate(needed)

    def whole_words(self) -> Flags:
        """Which character n-grams both start and end with a space."""
        is_space = np.array([token == " " for token in self.tokens.tolist()], bool)
        starts_so, whole = is_space, [np.zeros_like(is_space)]
        for prefixes, lasts in map(unpack, self.levels):
            starts_so = starts_so[prefixes]
            whole.append(starts_so & is_space[lasts])
        return np.concatenate(whole)


def _sum_by(groups: Longs, values: Sequence[int] | Longs, count: int) -> Longs:
    return np.bincount(groups, values, count).astype(np.int64)
