"""The part of a pass of dual ascent that runs on a worker: one visit to one shard."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.models.scorers.problem import Problem
from tfidf_cli.models.training_set import Shard
from tfidf_cli.runtime.array_types import Array, Doubles, Floats, Floats2D, Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import hash_integers
from tfidf_cli.runtime.kernels.dual import ClassArrays, ascend

WORK_PER_CALL = 300_000_000  # entries times columns; Ctrl-C is heard only between two calls of a kernel


@frozen
class ShardDuals:
    """What the solver keeps for each row of one shard."""

    values: Floats2D  # the dual variables, shaped (row, column of scores)
    positive_columns: IntLists
    row_weights: Floats
    squared_norms: Floats
    active_rows: Longs  # those whose weight is not 0

    @classmethod
    def zeros(cls, shard: Shard, problem: Problem) -> ShardDuals:
        positive_columns, row_weights = problem.targets(shard)
        values = np.zeros((len(shard), problem.score_columns), np.float32)
        return cls(values, positive_columns, row_weights, shard.rows.squared_norms(), np.flatnonzero(row_weights))

    def median_squared_norm(self) -> float:
        return float(np.sort(self.squared_norms)[len(self.squared_norms) // 2]) if len(self.squared_norms) else 0.0


@frozen
class RandomSlice:
    """One of `count` random parts of a shard. The parts with the same seed cover each row once."""

    seed: int
    number: int
    count: int

    def shuffled(self, rows: Longs) -> Longs:
        if self.count > 1:
            rows = rows[hash_integers(rows, self.seed) % self.count == self.number]
        return np.random.default_rng(self.seed).permutation(rows)


@frozen
class PassSettings:
    """What is the same for every visit in one pass."""

    problem: Problem
    C: float
    intercepts: Doubles  # at the start of the pass
    intercept_norms: Doubles
    replicas: int
    writable: Callable[[Array], Array]  # see `Workers.writable`


@frozen
class Replica:
    """One copy of the weights, and what its visits in this pass have added up to."""

    weights: Floats2D
    dual_sum_changes: Doubles
    gap_and_loss: Doubles


def visit_shard(
    item: tuple[tuple[Shard, ShardDuals], tuple[RandomSlice, Replica | None]],
    settings: PassSettings,
    start: Replica | None,
) -> tuple[ShardDuals, Replica]:
    """Step on a slice of the shard. A pass begins from `start`, and then each visit continues the previous replica."""
    (shard, duals), (row_slice, previous) = item
    replica = start or previous
    assert replica is not None
    problem, weights = settings.problem, settings.writable(replica.weights)
    duals = replace(duals, values=settings.writable(duals.values))
    gap_and_loss = replica.gap_and_loss.copy()

    intercept_norms = settings.intercept_norms * settings.replicas  # like the steps in the weights; see `ascend`
    per_class = ClassArrays.zeros(weights.shape[1], problem.score_columns)
    per_class.intercepts[: problem.score_columns] = settings.intercepts + intercept_norms * replica.dual_sum_changes
    per_class.intercept_norms[: problem.score_columns] = intercept_norms
    per_class.positive_weights[: problem.score_columns] = problem.positive_weights
    per_class.step_sums[:] = replica.dual_sum_changes
    costs, calls = (
        duals.row_weights * np.float32(settings.C),
        1 + len(shard.rows.values) * weights.shape[1] // WORK_PER_CALL,
    )
    for order in np.array_split(row_slice.shuffled(duals.active_rows), calls):
        ascend(
            shard.rows,
            duals.positive_columns,
            costs,
            duals.squared_norms,
            order,
            problem.loss,
            problem.score_columns,
            settings.replicas,
            per_class,
            duals.values,
            weights,
            gap_and_loss,
        )
    return duals, Replica(weights, per_class.step_sums, gap_and_loss)
