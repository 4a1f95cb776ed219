"""The n-grams that a block knows, and counting them in new text."""

from __future__ import annotations

import threading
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
from tfidf_cli.runtime.kernels.counting import count_rows, list_columns


class _ThreadsZeros(threading.local):
    """Scratch space that a kernel leaves as it found it. Making it afresh would take longer than counting one text."""

    _zeros = np.zeros(0, np.int32)

    def of_length(self, length: int) -> Ints:
        if len(self._zeros) < length:
            self._zeros = np.zeros(length, np.int32)
        return self._zeros[:length]


_ZEROS = _ThreadsZeros()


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
        columns, documents = self.columns_of_units(tokens), tokens.documents
        occurrences = len(columns.items) if tokens.units_are_documents else columns.lengths.take(documents.items).sum()
        rows, width = len(documents), self.width
        capacity, offsets = min(occurrences, rows * width), np.zeros(rows + 1, np.int64)
        counts = SparseMatrix(np.zeros(capacity, np.float32), np.empty(capacity, np.int32), offsets)
        size = count_rows(documents, columns, _ZEROS.of_length(width), counts)
        return SparseMatrix(counts.values[:size], counts.columns[:size].copy(), offsets)

    def columns_of_units(self, tokens: Tokens) -> IntLists:
        """The column of each occurrence of a term in each unit."""
        if not self.trie.levels:  # then it is quicker to find the column of each distinct token just once
            return tokens.units.renumbered(self._column_or_none.take(self.trie.find_tokens(tokens.distinct)))
        nodes = IntLists(self.trie.look_up(tokens).ravel(), tokens.units.offsets)
        columns = IntLists(np.empty(len(nodes.items) + 1, np.int32), np.zeros(len(nodes.offsets), np.int64))
        count = list_columns(nodes, self._first_nodes, self._column_or_none, columns)
        return IntLists(columns.items[:count], columns.offsets)

    def columns_at(self, tokens: Tokens) -> Array:
        """Shaped (token, n - 1): the column of the n-gram that starts at that token, or -1."""
        ids = self.trie.look_up(tokens).T
        return self._column_or_none.take(np.where(ids >= 0, ids + self._first_nodes, -1))

    @cached_property
    def _column_or_none(self) -> Ints:
        """`column_of_node`, with a last entry for the node -1."""
        return np.append(self.column_of_node, np.int32(-1))

    @cached_property
    def _first_nodes(self) -> Longs:
        """The number of each level's first node."""
        return offsets_of(self.trie.sizes)[:-1]

    def subset(self, kept: Mask) -> Vocabulary:
        """With only these columns."""
        new_column = np.append(positions_after_dropping(kept), np.int32(-1))  # the last entry is for the column -1
        column_of_node = new_column[self.column_of_node]
        trie, kept_nodes = self.trie.pruned(column_of_node >= 0)
        return Vocabulary(trie, column_of_node[kept_nodes], self.document_frequencies[kept])

    def most_frequent_first(self) -> Vocabulary:
        """The order of columns changes no score, and this one keeps the busiest weights together in cache."""
        order = np.argsort(-self.document_frequencies, kind="stable")
        new_column = np.full(self.width + 1, -1, np.int32)  # the last entry is for the column -1
        new_column[order] = np.arange(self.width)
        return Vocabulary(self.trie, new_column[self.column_of_node], self.document_frequencies[order])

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
