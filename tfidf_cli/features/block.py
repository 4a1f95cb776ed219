"""One fitted block of features: its terms, and how their counts become weights."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.arrays.ragged import are_offsets, new_numbers, offsets_of, pack, unpack, within
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.artifacts import Archive, narrowed, require
from tfidf_cli.features.tokens import Tokens
from tfidf_cli.features.trie import Trie
from tfidf_cli.kernels.counting import count_rows
from tfidf_cli.native import Doubles, Flags, Floats, Ints, Longs
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import VectorizerSettings


@dataclass(frozen=True)
class Block:
    settings: VectorizerSettings
    trie: Trie
    columns: Ints  # of each node, or -1 for one that is only a part of longer terms
    frequencies: Longs  # of each column: the training documents that hold it
    documents: int
    mended: bool  # see `Tokens`

    @property
    def width(self) -> int:
        return len(self.frequencies)

    @property
    def idf(self) -> Doubles:
        kind = self.settings.idf
        if kind == "none":
            return np.ones(self.width)
        smoothing = kind == "smooth"
        return np.log((self.documents + smoothing) / (self.frequencies + smoothing)) + (kind != "plain")

    @cached_property
    def _idf32(self) -> Floats:
        return self.idf.astype(np.float32)

    @cached_property
    def _columns_after_gaps(self) -> Ints:
        """`columns` with a -1 before each level, which is where that level's unknown n-grams land."""
        return np.insert(self.columns, offsets_of(self.trie.sizes)[:-1], -1)

    def terms(self) -> Strings:
        """In column order."""
        nodes = np.flatnonzero(self.columns >= 0)
        strings = self.trie.strings(" " if self.settings.analyzer == "word" else "")
        return strings[nodes[np.argsort(self.columns[nodes])]]

    def _nodes_at(self, tokens: Tokens) -> Ints:
        """(position, level): places in `_columns_after_gaps`."""
        sizes = self.trie.sizes
        nodes = np.empty((len(tokens.units.items), len(sizes)), np.int32)
        for level, ids in enumerate(self.trie.walk(tokens)):
            np.add(ids, sum(sizes[:level]) + level + 1, out=nodes[:, level])
        return nodes

    def columns_at(self, tokens: Tokens) -> Ints:
        """(position, level): the column of the n-gram that starts there, or -1."""
        return self._columns_after_gaps[self._nodes_at(tokens)]

    def count(self, tokens: Tokens) -> Matrix:
        nodes = self._nodes_at(tokens)
        units = Lists(nodes.reshape(-1), tokens.units.offsets * nodes.shape[1]).renumbered(self._columns_after_gaps)
        room = min(int(units.lengths[tokens.documents.items].sum()), len(tokens) * self.width)
        counts = Matrix(np.zeros(room, np.float32), np.empty(room, np.int32), np.zeros(len(tokens) + 1, np.int64))
        count_rows(tokens.documents, units, np.zeros(self.width, np.int32), counts)
        size = counts.offsets[-1]
        return Matrix(counts.values[:size], counts.columns[:size].copy(), counts.offsets)

    def term_frequencies(self, counts: Matrix, lengths: Longs) -> Matrix:
        """`lengths` has the tokens in each document."""
        values: Any = counts.values
        kind = self.settings.tf
        if kind == "relative":
            values = np.divide(values, np.repeat(lengths, counts.lengths), dtype=np.float32)
        elif kind == "log":
            values = np.add(np.log(values), 1, dtype=np.float32)
        elif kind == "binary":
            values = np.ones_like(values)
        return Matrix(values, counts.columns, counts.offsets)

    def weigh(self, counts: Matrix, lengths: Longs) -> Matrix:
        return self.term_frequencies(counts, lengths).scaled(self._idf32, self.settings.norm)

    def transform(self, tokens: Tokens) -> Matrix:
        return self.weigh(self.count(tokens), tokens.per_document())

    def subset(self, kept: Flags) -> Block:
        """The block with only these columns."""
        columns = np.append(new_numbers(kept), np.int32(-1))[self.columns]
        trie, nodes = self.trie.pruned(columns >= 0)
        return dataclasses.replace(self, trie=trie, columns=columns[nodes], frequencies=self.frequencies[kept])

    def saved(self, prefix: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its part of an artifact's header and arrays."""
        data, offsets = self.trie.tokens.pack()
        arrays: dict[str, Any] = {
            "token_bytes": data,
            "token_offsets": offsets,
            "columns": self.columns + 1,
            "df": self.frequencies,
        }
        for n, keys in enumerate(self.trie.levels, 2):
            arrays[f"prefixes_{n}"], arrays[f"lasts_{n}"] = unpack(keys)
        header = {"settings": dataclasses.asdict(self.settings), "documents": self.documents, "mended": self.mended}
        return header, {prefix + name: narrowed(array) for name, array in arrays.items()}

    @classmethod
    def load(cls, archive: Archive, prefix: str, header: dict[str, Any]) -> Block:
        require(isinstance(header["settings"]["stop_words"], list), "the stop list")
        (settings,) = Config().updated(**header["settings"]).blocks
        data, offsets = (
            archive.array(f"{prefix}token_bytes", np.uint8),
            archive.array(f"{prefix}token_offsets", np.int64),
        )
        require(are_offsets(offsets, len(data)), "the list of tokens")
        sizes, levels = [len(offsets) - 1], []
        for n in range(2, settings.ngram_range[1] + 1):
            prefixes, lasts = (archive.array(f"{prefix}{name}_{n}", np.int64) for name in ("prefixes", "lasts"))
            require(within(prefixes, 0, sizes[-1]) and within(lasts, 0, sizes[0]), f"the list of {n}-grams")
            levels.append(pack(prefixes, lasts))
            sizes.append(len(lasts))
        columns, frequencies = (archive.array(f"{prefix}columns", np.int32) - 1, archive.array(f"{prefix}df", np.int64))
        require(len(columns) == sum(sizes) and within(columns, -1, len(frequencies)), "the list of columns")
        trie = Trie(Strings.packed(data, offsets), tuple(levels))
        return cls(settings, trie, columns, frequencies, int(header["documents"]), bool(header["mended"]))
