"""Choosing which (term, class) pairs get a weight: for each term, the classes in whose centroids it is strongest."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import gather, offsets_of, pack_pairs, unpack_pairs
from tfidf_cli.runtime.kernels.sparse import RowProduct, multiply_sparse

CLASSES_PER_TERM = 128  # more gained nothing in cross-validation, and every row pays for each
ENTRIES_AT_A_TIME = 1_500_000  # classes are taken in groups with about this many entries, to bound the memory
# An entry is packed into one integer, as (term, weakness, class), so that one sort ranks each term's classes.
CLASS_BITS, MAX_WEAKNESS = 20, 2**12 - 1


def strongest_centroid_entries(training: TrainingSet, labels_per_row: float) -> SparseMatrix:
    """Shaped (term, class). A centroid is the sum of a class's rows, brought to unit length."""
    class_count, width = len(training.labels), training.width
    group_count = min(max(math.ceil(training.entries * labels_per_row / ENTRIES_AT_A_TIME), 1), class_count)
    packed = np.empty(0, np.int64)
    for group in np.array_split(np.arange(class_count), group_count):
        sums = list(training.map(partial(_sum_by_class, first=int(group[0]), count=len(group), width=width)))
        centroids = _added_up(sums, width).scaled(np.ones(width, np.float32), "l2")
        packed = np.append(packed, np.sort(_packed(centroids, first_class=int(group[0]))))
        packed.sort(kind="stable")  # which merges the two sorted runs
        starts = _offsets_of_terms(packed, width)
        packed, _ = gather(packed, starts[:-1], np.minimum(starts[1:], starts[:-1] + CLASSES_PER_TERM))
    return _unpacked(packed, width)


def _offsets_of_terms(packed: Longs, width: int) -> Longs:
    return np.searchsorted(packed, pack_pairs(np.arange(width + 1), np.zeros(1, np.int64)))


def _unpacked(packed: Longs, width: int) -> SparseMatrix:
    """The reverse of `_packed` for sorted entries, but transposed, and with the values rounded to its 12 bits."""
    weaknesses, classes = np.divmod(unpack_pairs(packed)[1], 1 << CLASS_BITS)
    values = np.square(1 - weaknesses.astype(np.float32) / MAX_WEAKNESS)
    return SparseMatrix(values, classes.astype(np.int32), _offsets_of_terms(packed, width))


def _packed(centroids: SparseMatrix, first_class: int) -> Longs:
    """The square root spends more of the few bits on small values."""
    weaknesses = np.rint((1 - np.sqrt(centroids.values.clip(0, 1))) * MAX_WEAKNESS).astype(np.int64)
    classes = first_class + centroids.pattern.row_of_each_item()
    return pack_pairs(centroids.columns.astype(np.int64), weaknesses << CLASS_BITS | classes)


def _sum_by_class(shard: Shard, first: int, count: int, width: int) -> SparseMatrix:
    """The weighted sum of the rows of each of `count` classes, from the class `first`."""
    rows, classes = shard.labels.row_of_each_item(), shard.labels.items - first
    wanted = np.flatnonzero((classes >= 0) & (classes < count) & (shard.weights[rows] > 0))
    rows = rows[wanted[np.argsort(classes[wanted], kind="stable")]]
    rows_of_class = IntLists(rows.astype(np.int32), offsets_of(np.bincount(classes[wanted], minlength=count)))
    return _product(SparseMatrix(shard.weights[rows], rows_of_class.items, rows_of_class.offsets), shard.rows, width)


def _added_up(matrices: list[SparseMatrix], width: int) -> SparseMatrix:
    if len(matrices) == 1:
        return matrices[0]
    rows, count = len(matrices[0]), len(matrices)
    same_rows = np.arange(count * rows, dtype=np.int32).reshape(count, rows).T.ravel()
    adder = SparseMatrix(np.ones(count * rows, np.float32), same_rows, np.arange(rows + 1) * count)
    return _product(adder, SparseMatrix.concatenate(matrices), width)


def _product(left: SparseMatrix, right: SparseMatrix, width: int) -> SparseMatrix:
    most = int(right.lengths[left.columns].sum())
    out = SparseMatrix(np.empty(most, np.float32), np.empty(most, np.int32), np.zeros(len(left) + 1, np.int64))
    multiply_sparse(left, right, RowProduct.empty(width), out)
    return SparseMatrix(out.values[: out.offsets[-1]], out.columns[: out.offsets[-1]], out.offsets)
