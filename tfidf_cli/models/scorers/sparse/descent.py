"""Stochastic gradient descent on the log loss, over a fixed set of sparse weights.

It makes a few passes with a step that falls to 0, and has no penalty. C is the sum of a row's steps, which regularises
much as scikit-learn's C does: either way, a row adds at most C times its error to the weights.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.models.class_weights import ClassBalance
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import progress
from tfidf_cli.runtime.array_types import Array, Doubles, Floats
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Handle, InMemory
from tfidf_cli.runtime.kernels.sparse import RowProduct, descend

PASSES = 3
MAX_ROW_WEIGHT_RATIO = 5  # to the mean; a longer step would undo what other rows have taught
ENTRIES_PER_CALL = 500_000  # Ctrl-C is heard only between two calls of a kernel
PRIOR_WEIGHT = 0.1  # keeps the log odds finite


@frozen
class DescentState:
    weights: SparseMatrix
    rows_visited: int  # over all passes


@frozen
class Descent:
    labels: LabelSpace
    intercept: float  # of every label; a softmax needs none
    class_weights: Doubles  # scaled to leave the mean row weight as it is
    max_row_weight: float
    rows: int  # in one pass
    seed: int

    @classmethod
    def of(cls, balance: ClassBalance, labels: LabelSpace, seed: int) -> Descent:
        positives = balance.class_totals.mean()
        log_odds = np.log((positives + PRIOR_WEIGHT) / (balance.total - positives + PRIOR_WEIGHT))
        mean_class_weight = np.average(balance.class_weights, weights=balance.class_totals + PRIOR_WEIGHT)
        return cls(
            labels,
            intercept=float(np.float32(log_odds)) if labels.multi_label else 0.0,
            class_weights=balance.class_weights / mean_class_weight,
            max_row_weight=MAX_ROW_WEIGHT_RATIO * balance.total / balance.rows,
            rows=balance.rows,
            seed=seed,
        )

    def fit(self, training: TrainingSet, pattern: SparseMatrix, C: float) -> Floats:
        """A weight for each stored value of the pattern."""
        state: Handle[DescentState] = InMemory(DescentState(replace(pattern, values=np.zeros_like(pattern.values)), 0))
        for number in range(PASSES):
            progress(f"Training: pass {number + 1}")
            state = training.reduce(partial(self._visit, C=C, writable=training.workers.writable), state)
        return state.load().weights.values

    def _visit(self, shard: Shard, before: DescentState, C: float, writable: Callable[[Array], Array]) -> DescentState:
        weights = replace(before.weights, values=writable(before.weights.values))
        order = np.random.default_rng([self.seed, before.rows_visited]).permutation(np.flatnonzero(shard.weights))
        share_done = (before.rows_visited + np.arange(len(order))) / (PASSES * self.rows)
        first_step = 2 * C / PASSES  # steps average half of this, so those of one row add up to about C
        step_sizes = (first_step * (1 - share_done) * self._row_weights(shard)[order]).astype(np.float32)
        product, calls = RowProduct.empty(len(self.labels)), 1 + len(shard.rows.values) // ENTRIES_PER_CALL
        for rows, steps in zip(np.array_split(order, calls), np.array_split(step_sizes, calls), strict=True):
            descend(shard.rows, shard.labels, rows, steps, self.labels.multi_label, self.intercept, product, weights)
        return DescentState(weights, before.rows_visited + len(order))

    def _row_weights(self, shard: Shard) -> Doubles:
        """A row with several labels takes the mean of their class weights."""
        labels = shard.labels
        sums = np.bincount(labels.row_of_each_item(), self.class_weights[labels.items], len(shard))
        factors = np.where(labels.lengths > 0, sums / np.maximum(labels.lengths, 1), 1)
        return np.minimum(shard.weights * factors, self.max_row_weight)
