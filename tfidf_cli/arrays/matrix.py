"""A sparse matrix with just the operations needed here, which spares every command the import of SciPy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import Selection, copy_pieces, gather, join_offsets
from tfidf_cli.kernels import counting, linear
from tfidf_cli.kernels.layouts import Rows
from tfidf_cli.native import Flags, FloatGrid, Floats, Ints, Longs

NORMS = {"none": counting.NO_NORM, "l1": counting.L1, "l2": counting.L2}


class Matrix(Rows):
    """The width is not stored: it is that of the vectorizer that made the rows."""

    @classmethod
    def from_scipy(cls, matrix: Any) -> Matrix:
        """Convert a CSR matrix that holds each (row, column) at most once."""
        return cls(matrix.data.astype(np.float32), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Matrix]) -> Matrix:
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.columns for part in parts]),
            join_offsets([part.offsets for part in parts]),
        )

    @classmethod
    def side_by_side(cls, parts: Sequence[Matrix], widths: Sequence[int]) -> Matrix:
        if len(parts) == 1:
            return parts[0]
        offsets = np.sum([part.offsets for part in parts], axis=0)
        joined = cls(np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32), offsets)
        places, first_column = offsets[:-1], 0
        for part, width in zip(parts, widths, strict=True):
            starts, ends = part.offsets[:-1], part.offsets[1:]
            copy_pieces(part.values, starts, ends, joined.values, places)
            copy_pieces(part.columns + np.int32(first_column), starts, ends, joined.columns, places)
            places, first_column = places + part.lengths, first_column + width
        return joined

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Selection) -> Matrix:
        starts, ends = self.offsets[:-1][rows], self.offsets[1:][rows]
        return Matrix(gather(self.values, starts, ends)[0], *gather(self.columns, starts, ends))

    @property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    @property
    def pattern(self) -> Lists:
        """The columns of each row."""
        return Lists(self.columns, self.offsets)

    def renumbered(self, new_columns: Ints | Longs) -> Matrix:
        """Each column moved to `new_columns[column]`, or dropped where that is -1."""
        pattern = self.pattern.renumbered(new_columns)
        return Matrix(self.values[(new_columns >= 0)[self.columns]], pattern.items, pattern.offsets)

    def scaled(self, factors: Floats, norm: str) -> Matrix:
        """Each column multiplied by its factor, then each row normalised."""
        values = np.empty_like(self.values)
        counting.scale_rows(self, factors, NORMS[norm], values)
        return Matrix(values, self.columns, self.offsets)

    def masked(self, kept: Flags, blocks: Sequence[tuple[int, str]]) -> Matrix:
        """With zeros outside the kept columns, and each block of (width, norm) normalised again."""
        owners = np.repeat(np.arange(len(blocks)), [width for width, _ in blocks])
        parts = (self.scaled((kept & (owners == at)).astype(np.float32), norm) for at, (_, norm) in enumerate(blocks))
        return Matrix(reduce(np.add, (part.values for part in parts)), self.columns, self.offsets)

    def squared_norms(self) -> Floats:
        norms = np.empty(len(self), np.float32)
        linear.squared_norms(self, norms)
        return norms

    def times(self, padded_weights: FloatGrid, classes: int) -> FloatGrid:
        scores = np.empty((len(self), classes), np.float32)
        linear.multiply(self, padded_weights, np.empty(padded_weights.shape[1], np.float32), scores)
        return scores

    def to_scipy(self, width: int) -> Any:
        """It shares this matrix's arrays, and SciPy may reorder them."""
        from scipy.sparse import csr_matrix

        return csr_matrix((self.values, self.columns, self.offsets), shape=(len(self), width))


def padded_zeros(rows: int, classes: int) -> FloatGrid:
    """It starts on a cache line, so that no vector of weights straddles two."""
    width = linear.padded_width(classes)
    spare = np.zeros(rows * width + linear.FLOATS_PER_LINE, np.float32)
    start = -spare.ctypes.data // spare.itemsize % linear.FLOATS_PER_LINE
    return spare[start : start + rows * width].reshape(rows, width)


def pad_classes(grid: Any) -> FloatGrid:
    """A float32 copy, widened with zeros as the kernels need."""
    padded = padded_zeros(*grid.shape)
    padded[:, : grid.shape[1]] = grid
    return padded
