"""ROC AUC and average precision of each class against the rest, in bounded memory."""

from __future__ import annotations

import itertools

import numpy as np

from tfidf_cli.native import Flags, FloatGrid, Longs

MOST_KEYS = 1_000_000


class Ranking:
    """Counts of (class, probability, is it the true class), packed in that order into one integer.

    It is exact up to MOST_KEYS distinct keys. Beyond that, probabilities lose their last bits.
    """

    def __init__(self) -> None:
        self._keys, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self._pending: list[Longs] = []
        self._dropped_bits = 0

    def add(self, probabilities: FloatGrid, truth: Flags) -> None:
        bits = probabilities.view(np.int32).astype(np.int64)  # ordered as the probabilities are
        self._pending.append((np.arange(truth.shape[1]) << 32 | bits << 1 | truth).ravel())
        if sum(map(len, self._pending)) > 3 * MOST_KEYS:
            self._merge()
            while len(self._keys) > MOST_KEYS and self._dropped_bits < 23:
                self._dropped_bits += 2
                self._keys, self._counts = _summed(self._coarse(self._keys), self._counts)

    def _coarse(self, keys: Longs) -> Longs:
        return keys & ~((1 << self._dropped_bits) - 1 << 1)

    def _merge(self) -> None:
        keys, counts = np.unique(self._coarse(np.concatenate([self._keys[:0], *self._pending])), return_counts=True)
        self._keys, self._counts = _summed(np.append(self._keys, keys), np.append(self._counts, counts))
        self._pending = []

    def areas(self, classes: int) -> list[tuple[float, float] | None]:
        """For each class, (ROC AUC, average precision), or None unless it has rows on both sides."""
        self._merge()
        bounds = np.searchsorted(self._keys, np.arange(classes + 1) << 32)
        return [_areas(self._keys[start:end], self._counts[start:end]) for start, end in itertools.pairwise(bounds)]


def _summed(keys: Longs, counts: Longs) -> tuple[Longs, Longs]:
    order = np.argsort(keys, kind="stable")  # quick on keys that are nearly sorted
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[starts]], np.add.reduceat(counts[order], starts)


def _areas(keys: Longs, counts: Longs) -> tuple[float, float] | None:
    is_true = (keys & 1).astype(bool)
    if is_true.all() or not is_true.any():
        return None
    others = np.where(is_true, 0, counts)
    positives, others_up_to = counts[is_true], np.cumsum(others)[is_true]
    tied = np.append(0, others[:-1] * (np.diff(keys) == 1))[is_true]
    auc = positives @ (others_up_to - tied / 2) / positives.sum() / others.sum()
    found = np.cumsum(positives[::-1])[::-1]
    precisions = found / (found + others.sum() - others_up_to + tied)
    return float(auc), float(positives @ precisions / positives.sum())
