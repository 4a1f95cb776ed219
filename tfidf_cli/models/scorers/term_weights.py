"""Naive Bayes term weights (Wang and Manning 2012), and the sums by class that they share with naive Bayes itself."""

from __future__ import annotations

from functools import partial, reduce

import numpy as np

from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Doubles, Doubles2D, Floats
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.kernels.counting import sum_by_label
from tfidf_cli.settings.schema import ClassifierSettings


def with_term_weights(training: TrainingSet, settings: ClassifierSettings) -> tuple[TrainingSet, Floats | None]:
    """The rows that the scorer is to be fitted on, and the term weights if the settings ask for them."""
    if settings.term_weights == "none":
        return training, None
    weights = _log_count_ratio_weights(training, settings.alpha)
    return training.with_rows(partial(apply_term_weights, term_weights=weights), training.width), weights


def apply_term_weights(rows: SparseMatrix, term_weights: Floats) -> SparseMatrix:
    return rows.scaled(term_weights, "l2")


def _log_count_ratio_weights(training: TrainingSet, alpha: float) -> Floats:
    """For each term, the square root of its largest log-count ratio between a class and the rest."""
    by_class, overall = sum_terms(training, binary=True)
    smoothed_overall = (overall + 2 * alpha).astype(np.float32)
    highest, lowest = np.ones((2, training.width), np.float32)
    for counts in by_class:
        inside = counts.astype(np.float32) + np.float32(alpha)
        outside = np.maximum(smoothed_overall - inside, alpha)
        ratios = inside / outside * (outside.sum() / inside.sum())
        np.maximum(highest, ratios, out=highest)
        np.minimum(lowest, ratios, out=lowest)
    return np.sqrt(np.log(np.maximum(highest, 1 / lowest)))


def sum_terms(training: TrainingSet, binary: bool) -> tuple[Doubles2D, Doubles]:
    """Each term's weighted sum over each class's rows, shaped (class, term), and over all rows.

    With `binary`, every stored value counts as 1.
    """
    sum_shard = partial(_sum_shard, classes=len(training.labels), width=training.width, binary=binary)
    sums = reduce(np.add, training.map(sum_shard))
    return sums[:-1], sums[-1]


def _sum_shard(shard: Shard, classes: int, width: int, binary: bool) -> Doubles2D:
    """A row for each class, and a last one for all rows."""
    sums = np.zeros((classes + 1, width))
    sum_by_label(shard.rows, shard.labels, shard.weights, binary, sums)
    if (shard.labels.lengths == 1).all():
        sums[:-1].sum(axis=0, out=sums[-1])
    else:
        sum_by_label(shard.rows, IntLists.singletons(np.full(len(shard), classes)), shard.weights, binary, sums)
    return sums
