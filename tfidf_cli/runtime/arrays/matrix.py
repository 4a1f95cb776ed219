"""A sparse matrix with just the operations needed here, which spares every command the import of SciPy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from tfidf_cli.runtime.array_types import Array, Floats, Floats2D, Ints, Longs, Mask, Selection
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import gather, join_offsets, offsets_of
from tfidf_cli.runtime.kernels import counting, linear, ragged
from tfidf_cli.runtime.kernels.layouts import CsrArrays

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

NORMS = {"none": counting.NO_NORM, "l1": counting.L1, "l2": counting.L2}


class SparseMatrix(CsrArrays):
    """A float32 CSR matrix. It does not store its width, which is that of the vectorizer that made it."""

    @classmethod
    def from_scipy(cls, matrix: csr_matrix) -> SparseMatrix:
        """Convert a CSR matrix that holds each (row, column) at most once."""
        return cls(matrix.data.astype(np.float32), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64))

    @classmethod
    def one_hot(cls, columns: Ints | Longs, value: float) -> SparseMatrix:
        """The value in one column of each row, or in none where that is -1."""
        has_column = columns >= 0
        values = np.full(np.count_nonzero(has_column), value, np.float32)
        return cls(values, columns[has_column].astype(np.int32), offsets_of(has_column))

    @classmethod
    def from_dense(cls, rows: Floats2D) -> SparseMatrix:
        """A row of zeros gets no stored values, and any other gets all of its own."""
        is_filled, width = np.count_nonzero(rows, axis=1) > 0, rows.shape[1]
        columns = np.tile(np.arange(width, dtype=np.int32), np.count_nonzero(is_filled))
        return cls(rows[is_filled].ravel(), columns, offsets_of(is_filled) * width)

    @classmethod
    def concatenate(cls, parts: Sequence[SparseMatrix]) -> SparseMatrix:
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.columns for part in parts]),
            join_offsets([part.offsets for part in parts]),
        )

    @classmethod
    def concatenate_in_order(cls, parts: Sequence[SparseMatrix], order: Longs) -> SparseMatrix:
        """`concatenate(parts)[order]` for a permutation, with one copy in place of two."""
        offsets = offsets_of(np.concatenate([part.lengths for part in parts])[order])
        joined = cls(np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32), offsets)
        places = np.empty_like(order)
        places[order] = offsets[:-1]
        for part, own_places in zip(parts, np.split(places, offsets_of(list(map(len, parts)))[1:-1]), strict=True):
            ragged.append_to_rows(part, 0, joined, own_places)
        return joined

    @classmethod
    def hstack(cls, parts: Sequence[SparseMatrix], widths: Sequence[int]) -> SparseMatrix:
        if len(parts) == 1:
            return parts[0]
        assert len({len(part.offsets) for part in parts}) == 1  # the kernel checks no bounds
        offsets = reduce(np.add, [part.offsets for part in parts])
        joined = cls(np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32), offsets)
        places, first_column = offsets[:-1].copy(), 0
        for part, width in zip(parts, widths, strict=True):
            ragged.append_to_rows(part, first_column, joined, places)
            first_column += width
        return joined

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Selection) -> SparseMatrix:
        starts, ends = self.offsets[:-1][rows], self.offsets[1:][rows]
        return SparseMatrix(gather(self.values, starts, ends)[0], *gather(self.columns, starts, ends))

    @property
    def lengths(self) -> Longs:
        """The number of stored values in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def row_is_empty(self) -> Mask:
        """Whether each row has no stored values."""
        return self.offsets[1:] == self.offsets[:-1]

    @property
    def pattern(self) -> IntLists:
        """The columns of each row."""
        return IntLists(self.columns, self.offsets)

    def row_hashes(self) -> Longs:
        """Equal for equal rows."""
        return IntLists(self.values.view(np.int32) ^ self.columns, self.offsets).set_hashes()

    def renumbered(self, new_columns: Ints | Longs) -> SparseMatrix:
        """Each column moved to `new_columns[column]`, or dropped where that is -1."""
        pattern = self.pattern.renumbered(new_columns)
        return SparseMatrix(self.values[(new_columns >= 0)[self.columns]], pattern.items, pattern.offsets)

    def shifted(self, by: int) -> SparseMatrix:
        return SparseMatrix(self.values, self.columns + np.int32(by), self.offsets)

    def where(self, is_kept: Mask) -> SparseMatrix:
        """With only these of its stored values."""
        return SparseMatrix(self.values[is_kept], self.columns[is_kept], offsets_of(is_kept)[self.offsets])

    def scaled(self, factors: Floats, norm: str) -> SparseMatrix:
        """Each column multiplied by its factor, then each row normalised."""
        values = np.empty(len(self.values), np.float32)
        counting.scale_rows(self, factors, NORMS[norm], values)
        return SparseMatrix(values, self.columns, self.offsets)

    def masked(self, kept: Mask, blocks: Sequence[tuple[int, str]]) -> SparseMatrix:
        """With zeros outside the kept columns, and each block, given as (width, norm), normalised again."""
        block_of_column = np.repeat(np.arange(len(blocks)), [width for width, _ in blocks])
        values_by_block = (
            self.scaled((kept & (block_of_column == number)).astype(np.float32), norm).values
            for number, (_, norm) in enumerate(blocks)
        )
        return SparseMatrix(reduce(np.add, values_by_block), self.columns, self.offsets)

    def document_frequencies(self, width: int) -> Ints:
        """The number of rows that have each column."""
        frequencies = np.zeros(width, np.int32)
        counting.count_columns(self.columns, frequencies)
        return frequencies

    def squared_norms(self) -> Floats:
        norms = np.empty(len(self), np.float32)
        linear.squared_norms(self, norms)
        return norms

    def dot(self, padded_weights: Floats2D, classes: int) -> Floats2D:
        """`self @ weights`, for weights from `pad_classes`. The result has no padding."""
        scores = np.empty((len(self), classes), np.float32)
        linear.multiply(self, padded_weights, np.empty(padded_weights.shape[1], np.float32), scores)
        return scores

    def to_scipy(self, width: int) -> csr_matrix:
        """The result shares this matrix's arrays, and SciPy may reorder them."""
        from scipy.sparse import csr_matrix

        return csr_matrix((self.values, self.columns, self.offsets), shape=(len(self), width))


def padded_zeros(rows: int, classes: int) -> Floats2D:
    """Zeros of the padded width. They start on a cache line, so that no vector of weights straddles two."""
    width = linear.padded_width(classes)
    spare = np.zeros(rows * width + linear.FLOATS_PER_CACHE_LINE, np.float32)
    start = -spare.ctypes.data // spare.itemsize % linear.FLOATS_PER_CACHE_LINE
    return spare[start : start + rows * width].reshape(rows, width)


def pad_classes(weights: Array) -> Floats2D:
    """A float32 copy, widened with zeros as the kernels need."""
    padded = padded_zeros(*weights.shape)
    padded[:, : weights.shape[1]] = weights
    return padded
