"""N-grams as integers, level by level: an n-gram is (id of its prefix, id of its last token)."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate

import numpy as np

from tfidf_cli.features.blocks.ngrams.tokens import Tokens
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Array, Ints, Longs, Mask
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of, pack_pairs, unpack_pairs
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.counting import ngram_keys


@frozen
class Trie:
    """Level n holds the n-grams, and a node's id is its position there. An array over all nodes goes level by level."""

    tokens: Strings  # level 1, sorted
    levels: tuple[Longs, ...] = ()  # the packed pairs of levels 2 and up, sorted

    @property
    def sizes(self) -> list[int]:
        return [len(self.tokens), *map(len, self.levels)]

    def by_level(self, values: Array) -> list[Array]:
        return np.split(values, list(accumulate(self.sizes))[:-1])

    @cached_property
    def _indexes(self) -> tuple[HashIndex[Strings], list[HashIndex[Longs]]]:
        return HashIndex(self.tokens), [HashIndex(keys) for keys in self.levels]

    def find_tokens(self, tokens: Strings) -> Ints:
        """The id of each, or -1."""
        return self._indexes[0].find(tokens)

    def token_ids(self, tokens: Tokens) -> Ints:
        """The id at each token of the texts, or -1."""
        return self.find_tokens(tokens.distinct).take(tokens.units.items)

    def look_up(self, tokens: Tokens) -> Array:
        """Shaped (level, token): the id of the n-gram that starts at that token, or -1."""
        token_ids = IntLists(self.token_ids(tokens), tokens.units.offsets)
        shorter_ids = token_ids.items
        ids, keys = np.empty((len(self.levels) + 1, len(shorter_ids)), np.int32), np.empty(len(shorter_ids), np.int64)
        ids[0] = shorter_ids
        for level, index in enumerate(self._indexes[1], 1):
            ngram_keys(token_ids, shorter_ids, level + 1, False, keys)
            shorter_ids = index.find(keys, out=ids[level])
        return ids

    def next_level_keys(self, tokens: Tokens) -> Longs:
        """The key of the next longer n-gram that starts at each token, or -1 unless both its (n-1)-grams are here."""
        ids, keys = self.look_up(tokens), np.empty(len(tokens.units.items), np.int64)
        ngram_keys(IntLists(ids[0], tokens.units.offsets), ids[-1], len(ids) + 1, True, keys)
        return keys

    def strings(self, separator: str) -> Strings:
        """The text of each node."""
        levels = [self.tokens]
        for prefixes, lasts in map(unpack_pairs, self.levels):
            levels.append(Strings.join([levels[-1][prefixes], self.tokens[lasts]], separator))
        return Strings.concatenate(levels)

    def alphabetical_ranks(self, chosen: Mask) -> Ints:
        """The rank of each chosen node when sorted by its tokens, with a prefix first. The others get -1.

        That is the order of a depth-first walk, so it follows from how many chosen nodes each subtree holds.
        """
        is_chosen = self.by_level(chosen.astype(np.int64))
        parents = [unpack_pairs(keys)[0] for keys in self.levels]  # parents[level] is for the nodes of level + 1
        subtree_sizes = list(is_chosen)
        for level in reversed(range(len(parents))):
            descendants = np.bincount(parents[level], subtree_sizes[level + 1], len(is_chosen[level]))
            subtree_sizes[level] = is_chosen[level] + descendants.astype(np.int64)
        ranks = [offsets_of(subtree_sizes[0])[:-1]]
        for level, parent in enumerate(parents):
            under_earlier_parents = offsets_of(subtree_sizes[level] - is_chosen[level])[parent]
            under_earlier_siblings = offsets_of(subtree_sizes[level + 1])[:-1] - under_earlier_parents
            ranks.append((ranks[level] + is_chosen[level])[parent] + under_earlier_siblings)
        return np.where(chosen, np.concatenate(ranks), -1).astype(np.int32)

    def pruned(self, chosen: Mask) -> tuple[Trie, Mask]:
        """The smallest trie that holds the chosen nodes, and which nodes it has."""
        needed = self.by_level(chosen.copy())
        for level in reversed(range(len(self.levels))):
            prefixes, lasts = unpack_pairs(self.levels[level][needed[level + 1]])
            needed[level][prefixes] = needed[0][lasts] = True
        new_ids = [np.cumsum(kept) - 1 for kept in needed]
        levels = []
        for level, keys in enumerate(self.levels):
            prefixes, lasts = unpack_pairs(keys[needed[level + 1]])
            levels.append(pack_pairs(new_ids[level][prefixes], new_ids[0][lasts]))
        return Trie(self.tokens[needed[0]].compact(), tuple(levels)), np.concatenate(needed)

    def whole_words(self) -> Mask:
        """Which character n-grams both start and end with a space."""
        is_space = np.array([token == " " for token in self.tokens.tolist()], bool)
        starts_with_space, whole = is_space, [np.zeros_like(is_space)]
        for prefixes, lasts in map(unpack_pairs, self.levels):
            starts_with_space = starts_with_space[prefixes]
            whole.append(starts_with_space & is_space[lasts])
        return np.concatenate(whole)
