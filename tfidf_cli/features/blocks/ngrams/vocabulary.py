"""The n-grams that a block knows, and counting them in new text."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, require
from tfidf_cli.artifacts.writer import in_smallest_type
from tfidf_cli.features.blocks.ngrams.tokens import Tokens
from tfidf_cli.features.blocks.ngrams.trie import Trie
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Array, Ints, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import (
    all_in_range,
    are_valid_offsets,
    offsets_of,
    pack_pairs,
    positions_after_dropping,
    unpack_pairs,
)
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.counting import count_rows


@frozen
class Vocabulary:
    trie: Trie
    column_of_node: Ints  # -1 for a node that is only a part of longer terms
    document_frequencies: Longs  # of each column

    @property
    def width(self) -> int:
        return len(self.document_frequencies)

    def terms(self, separator: str) -> Strings:
        """In column order."""
        nodes = np.flatnonzero(self.column_of_node >= 0)
        return self.trie.strings(separator)[nodes[np.argsort(self.column_of_node[nodes])]]

    def has_length(self, n: int) -> Mask:
        """For each column, whether its term is an n-gram of this length."""
        mask = np.zeros(self.width, bool)
        for columns in self.trie.by_level(self.column_of_node)[n - 1 : n]:
            mask[columns[columns >= 0]] = True
        return mask

    def count(self, tokens: Tokens) -> SparseMatrix:
        """How often each term is in each document."""
        slots = self._slots_at(tokens)
        levels = slots.shape[1]
        columns = IntLists(slots.reshape(-1), tokens.units.offsets * levels).renumbered(self._column_of_slot)
        capacity = min(int(columns.lengths[tokens.documents.items].sum()), len(tokens) * self.width)
        offsets = np.zeros(len(tokens) + 1, np.int64)
        counts = SparseMatrix(np.zeros(capacity, np.float32), np.empty(capacity, np.int32), offsets)
        count_rows(tokens.documents, columns, np.zeros(self.width, np.int32), counts)
        return SparseMatrix(counts.values[: offsets[-1]], counts.columns[: offsets[-1]].copy(), offsets)

    def columns_at(self, tokens: Tokens) -> Array:
        """Shaped (token, n - 1): the column of the n-gram that starts at that token, or -1."""
        return self._column_of_slot[self._slots_at(tokens)]

    @cached_property
    def _column_of_slot(self) -> Ints:
        """Each level has a slot for its unknown n-grams, whose id is -1, and then one for each of its nodes."""
        return np.insert(self.column_of_node, offsets_of(self.trie.sizes)[:-1], -1)

    def _slots_at(self, tokens: Tokens) -> Array:
        """Shaped (token, n - 1): the slot of the n-gram that starts at that token."""
        sizes = self.trie.sizes
        slots = np.empty((len(tokens.units.items), len(sizes)), np.int32)
        for level, ids in enumerate(self.trie.look_up(tokens)):
            slot_of_first_node = sum(sizes[:level]) + level + 1
            np.add(ids, slot_of_first_node, out=slots[:, level])
        return slots

    def subset(self, kept: Mask) -> Vocabulary:
        """With only these columns."""
        new_column = np.append(positions_after_dropping(kept), np.int32(-1))  # the last entry is for the column -1
        column_of_node = new_column[self.column_of_node]
        trie, kept_nodes = self.trie.pruned(column_of_node >= 0)
        return Vocabulary(trie, column_of_node[kept_nodes], self.document_frequencies[kept])

    def saved_arrays(self) -> dict[str, Array]:
        token_bytes, token_offsets = self.trie.tokens.to_buffer()
        arrays: dict[str, Array] = {
            "token_bytes": token_bytes,
            "token_offsets": token_offsets,
            "columns": self.column_of_node + 1,
            "df": self.document_frequencies,
        }
        for n, keys in enumerate(self.trie.levels, 2):
            arrays[f"prefixes_{n}"], arrays[f"lasts_{n}"] = unpack_pairs(keys)
        return {name: in_smallest_type(array) for name, array in arrays.items()}

    @classmethod
    def load(cls, saved: Artifact, longest_ngram: int) -> Vocabulary:
        trie = _load_trie(saved, longest_ngram)
        columns, frequencies = saved.array("columns", np.int32), saved.array("df", np.int64)
        require(
            len(columns) == sum(trie.sizes) and all_in_range(columns, 0, len(frequencies) + 1), "the list of columns"
        )
        nodes_of_column = np.bincount(columns, minlength=len(frequencies) + 1)[1:]
        require((nodes_of_column == 1).all(), "the list of columns")
        return cls(trie, columns - 1, frequencies)


def _load_trie(saved: Artifact, longest_ngram: int) -> Trie:
    token_bytes, token_offsets = saved.array("token_bytes", np.uint8), saved.array("token_offsets", np.int64)
    require(are_valid_offsets(token_offsets, len(token_bytes)), "the list of tokens")
    tokens = Strings.from_buffer(token_bytes, token_offsets)
    require(tokens.is_valid_utf8(), "the text of the tokens")
    levels: list[Longs] = []
    for n in range(2, longest_ngram + 1):
        prefixes, lasts = saved.array(f"prefixes_{n}", np.int64), saved.array(f"lasts_{n}", np.int64)
        shorter_ngrams = len(levels[-1]) if levels else len(tokens)
        require(len(prefixes) == len(lasts), f"the number of {n}-grams")
        require(all_in_range(prefixes, 0, shorter_ngrams) and all_in_range(lasts, 0, len(tokens)), f"a {n}-gram")
        keys = pack_pairs(prefixes, lasts)
        require((keys[1:] > keys[:-1]).all(), f"the order of the {n}-grams")
        levels.append(keys)
    return Trie(tokens, tuple(levels))
