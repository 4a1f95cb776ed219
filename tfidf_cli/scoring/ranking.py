"""ROC AUC and average precision of each class against the rest, in bounded memory."""

from __future__ import annotations

import itertools

import numpy as np

from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.scoring.class_table import ClassTable

MAX_KEYS = 1_000_000
MANTISSA_BITS = 23  # of a float32


class Ranking:
    """Counts of keys that pack a class, a probability, and a last bit that is set if the row has that class.

    Sorting the keys ranks each class's rows. The result is exact up to MAX_KEYS distinct keys. Beyond that,
    probabilities lose their last bits.
    """

    def __init__(self) -> None:
        self._keys, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self._pending: list[Longs] = []
        self._rows = self._dropped_bits = 0

    def add(self, probabilities: ClassTable, labels: IntLists) -> None:
        """Classes that are not on a row's shortlist rank below all that are. `areas` counts the negatives there."""
        rows, columns = probabilities.cells_of(labels)
        probability_bits = probabilities.listed_values.view(np.int32).astype(np.int64)  # these sort as probabilities do
        keys = probabilities.listed_classes.astype(np.int64) << 32 | probability_bits << 1
        is_listed = columns < keys.shape[1]
        keys[rows[is_listed], columns[is_listed]] |= 1
        self._pending += [keys.ravel(), labels.items[~is_listed].astype(np.int64) << 32 | 1]
        self._rows += len(labels)
        if sum(map(len, self._pending)) > MAX_KEYS:
            self._merge_pending()
            while len(self._keys) > MAX_KEYS and self._dropped_bits < MANTISSA_BITS:
                self._dropped_bits += 2
                self._keys, self._counts = _sum_by_key(self._rounded(self._keys), self._counts)

    def areas(self, classes: int) -> list[tuple[float, float] | None]:
        """For each class, (ROC AUC, average precision), or None unless some rows have it and some do not."""
        self._merge_pending()
        if not len(self._keys):
            return [None] * classes
        lowest_keys = np.arange(classes + 1, dtype=np.int64) << 32
        unlisted = self._rows - np.bincount(self._keys >> 32, self._counts, classes).astype(np.int64)
        keys, counts = _sum_by_key(np.append(self._keys, lowest_keys[:-1]), np.append(self._counts, unlisted))
        keys, counts = keys[counts > 0], counts[counts > 0]
        bounds = np.searchsorted(keys, lowest_keys)
        return [_areas(keys[start:end], counts[start:end]) for start, end in itertools.pairwise(bounds)]

    def _rounded(self, keys: Longs) -> Longs:
        dropped = ((1 << self._dropped_bits) - 1) << 1
        return keys & ~dropped

    def _merge_pending(self) -> None:
        if self._pending:
            keys, counts = np.unique(self._rounded(np.concatenate(self._pending)), return_counts=True)
            self._keys, self._counts = _sum_by_key(np.append(self._keys, keys), np.append(self._counts, counts))
            self._pending = []


def _sum_by_key(keys: Longs, counts: Longs) -> tuple[Longs, Longs]:
    order = np.argsort(keys, kind="stable")  # quick on keys that are nearly sorted
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[starts]], np.add.reduceat(counts[order], starts)


def _areas(keys: Longs, counts: Longs) -> tuple[float, float] | None:
    """For the sorted keys of one class. At equal probability, the negative key comes just before the positive."""
    is_positive = (keys & 1).astype(bool)
    if is_positive.all() or not is_positive.any():
        return None
    negative_counts = np.where(is_positive, 0, counts)
    all_negatives = negative_counts.sum()
    # The rest have one entry for each probability at which there are positives.
    positives = counts[is_positive]
    negatives_up_to = np.cumsum(negative_counts)[is_positive]
    tied_negatives = np.append(0, negative_counts[:-1] * (np.diff(keys) == 1))[is_positive]
    roc_auc = positives @ (negatives_up_to - tied_negatives / 2) / positives.sum() / all_negatives

    true_positives = np.cumsum(positives[::-1])[::-1]
    false_positives = all_negatives - negatives_up_to + tied_negatives
    precisions = true_positives / (true_positives + false_positives)
    return float(roc_auc), float(positives @ precisions / positives.sum())
