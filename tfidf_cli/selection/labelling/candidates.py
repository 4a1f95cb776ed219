"""Cutting a pool of any size down to the rows that are worth a closer look.

Those are the rows that the model is least sure of, and a random sample. The sample is where a class that the model
has never seen turns up, since the model may be quite sure that its rows belong to another.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.texts import Texts
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Array, Floats, Longs, Mask
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.scoring.predictions import Predictions

PRUNING_FACTOR = 4  # candidates are pruned once there are this many times too many


def uncertainty_of(predictions: Predictions) -> Floats:
    """From 0 to 1. It is 1 less the margin between the two likeliest classes."""
    by_class = np.array(predictions.probabilities.listed_values.T, order="C")  # NumPy is slow along a short axis
    highest = by_class.max(axis=0)
    if predictions.label_sets is not None:  # some label is near even odds, or none is likely
        return np.maximum(1 - np.abs(2 * by_class - 1).min(axis=0), 1 - highest)
    by_class[by_class.argmax(axis=0), np.arange(len(highest))] = 0
    return 1 - (highest - by_class.max(axis=0))


@frozen
class Quota:
    uncertain: int
    random: int


@frozen
class Priorities:
    uncertainty: Floats
    random_keys: Longs  # a seeded hash of each text; the lowest make up the random sample
    feature_hashes: Longs  # equal for rows that the model cannot tell apart

    @classmethod
    def concatenate(cls, parts: Sequence[Priorities]) -> Priorities:
        return cls(
            np.concatenate([part.uncertainty for part in parts]),
            np.concatenate([part.random_keys for part in parts]),
            np.concatenate([part.feature_hashes for part in parts]),
        )

    def __getitem__(self, rows: Array) -> Priorities:
        return Priorities(self.uncertainty[rows], self.random_keys[rows], self.feature_hashes[rows])

    def within(self, quota: Quota) -> Mask:
        is_kept = np.zeros(len(self.random_keys), bool)
        is_kept[_lowest_distinct(-self.uncertainty, self.feature_hashes, quota.uncertain)] = True
        is_kept[_lowest_distinct(self.random_keys, self.random_keys, quota.random)] = True
        return is_kept


def _lowest_distinct(values: Array, keys: Longs, count: int) -> Longs:
    """The rows with the lowest values, taking only the first with each key. Most rows are never sorted."""
    looked_at = 2 * count
    while count and len(values):
        last = min(looked_at, len(values)) - 1
        rows = np.flatnonzero(values <= np.partition(values, last)[last])
        firsts = np.sort(rows[np.unique(keys[rows], return_index=True)[1]])
        if len(firsts) >= count or len(rows) == len(values):
            return firsts[np.argsort(values[firsts], kind="stable")[:count]]
        looked_at *= 4
    return np.zeros(0, np.int64)


@frozen
class Candidates:
    """Some rows of one batch."""

    batch: Batch[Texts]
    priorities: Priorities

    def __len__(self) -> int:
        return len(self.batch)

    def __getitem__(self, rows: Array) -> Candidates:
        return Candidates(self.batch[rows], self.priorities[rows])

    def compact(self) -> Candidates:
        """A copy that lets the rest of the batch be freed."""
        texts = Texts({key: column.compact() for key, column in self.batch.content.columns.items()})
        kept = {name: own.compact() if isinstance(own, Strings) else own for name, own in self.batch.kept.items()}
        return Candidates(replace(self.batch, content=texts, kept=kept, ids=None), self.priorities)


def best_candidates(of_batches: Iterable[Candidates], quota: Quota) -> list[Candidates]:
    parts: list[Candidates] = []
    for part in of_batches:
        parts.append(part)
        if sum(map(len, parts)) > PRUNING_FACTOR * (quota.uncertain + quota.random):
            parts = _pruned(parts, quota)
    return _pruned(parts, quota) if parts else []


def _pruned(parts: list[Candidates], quota: Quota) -> list[Candidates]:
    is_kept = Priorities.concatenate([part.priorities for part in parts]).within(quota)
    masks = np.split(is_kept, offsets_of(list(map(len, parts)))[1:-1])
    return [part if mask.all() else part[mask].compact() for part, mask in zip(parts, masks, strict=True) if mask.any()]
