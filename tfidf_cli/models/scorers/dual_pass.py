"""The part of a pass of dual ascent that runs on a worker: one visit to one shard."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.models.scorers.problem import Problem
from tfidf_cli.models.training_set import Shard
from tfidf_cli.runtime.array_types import Array, Doubles, Floats, Floats2D, Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.kernels.dual import ClassArrays, add_changes, ascend
from tfidf_cli.runtime.threads import map_within_task

WORK_PER_CALL = 300_000_000  # entries times columns; Ctrl-C is heard only between two calls of a kernel
# Both halves of a slice correct the same errors, so their steps are damped. At 1 the weights would swing back and
# forth for ever. At 2 they would not swing at all, but would need more passes.
HALVES_DAMPING = 1.5
LAST_SHARE, MAX_LAST_ROWS = 0.1, 500
FULL_STEPS_IN_LAST_ROWS = 12  # their short steps add up to about this many, which lets the intercepts settle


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
    run_length: int  # neighbouring rows that are taken together

    def shuffled(self, rows: Longs) -> Longs:
        runs = np.random.default_rng(self.seed).permutation(math.ceil(len(rows) / self.run_length))
        positions = runs[self.number :: self.count, None] * self.run_length + np.arange(self.run_length)
        return rows[positions[positions < len(rows)]]


@frozen
class PassSettings:
    """What is the same for every visit in one pass."""

    problem: Problem
    C: float
    intercepts: Doubles  # at the start of the pass
    intercept_norms: Doubles
    replicas: int
    shortens_last_steps: bool  # see `_rows_per_call`
    in_halves: bool  # see `_ascend_in_halves`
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
    replica = replace(replica, weights=settings.writable(replica.weights))
    duals = replace(duals, values=settings.writable(duals.values))
    step_on = partial(_ascend, shard, duals, settings)
    order = row_slice.shuffled(duals.active_rows)
    if settings.in_halves:
        return duals, _ascend_in_halves(step_on, order, replica)
    return duals, step_on(order, replica, settings.replicas)


def _ascend_in_halves(step_on: Callable[[Longs, Replica, float], Replica], order: Longs, replica: Replica) -> Replica:
    """Each half of the rows improves a copy of the weights, and then their changes are added up.

    There are two halves whatever the number of threads, so that the result does not depend on it.
    """

    def step_on_copy(rows: Longs) -> Replica:
        return step_on(rows, Replica(replica.weights.copy(), replica.dual_sum_changes, np.zeros(2)), HALVES_DAMPING)

    def add_up(part: tuple[Floats, Floats, Floats]) -> None:
        add_changes(*part, 1 / HALVES_DAMPING)

    first, second = map_within_task(step_on_copy, np.array_split(order, 2))
    parts = (np.array_split(own.weights.reshape(-1), 2) for own in (replica, first, second))
    list(map_within_task(add_up, list(zip(*parts, strict=True))))
    return Replica(
        replica.weights,
        first.dual_sum_changes + second.dual_sum_changes - replica.dual_sum_changes,
        replica.gap_and_loss + first.gap_and_loss + second.gap_and_loss,
    )


def _ascend(
    shard: Shard, duals: ShardDuals, settings: PassSettings, order: Longs, replica: Replica, damping: float
) -> Replica:
    """Step on these rows, which changes their duals and the replica's weights in place."""
    problem, weights, gap_and_loss = settings.problem, replica.weights, replica.gap_and_loss.copy()
    columns, per_class = problem.score_columns, ClassArrays.zeros(weights.shape[1], problem.score_columns)
    intercept_changes = settings.intercept_norms * settings.replicas * replica.dual_sum_changes
    per_class.intercepts[:columns] = settings.intercepts + intercept_changes
    per_class.intercept_norms[:columns] = settings.intercept_norms * damping  # like the steps in the weights
    per_class.positive_weights[:columns] = problem.positive_weights
    per_class.step_sums[:] = replica.dual_sum_changes
    costs = duals.row_weights * np.float32(settings.C)
    calls = 1 + len(shard.rows.values) * weights.shape[1] // WORK_PER_CALL
    for rows, squared_norms in _rows_per_call(order, calls, duals.squared_norms, settings.shortens_last_steps):
        ascend(
            shard.rows,
            duals.positive_columns,
            costs,
            squared_norms,
            rows,
            problem.loss,
            columns,
            damping,
            per_class,
            duals.values,
            weights,
            gap_and_loss,
        )
    return Replica(weights, per_class.step_sums, gap_and_loss)


def _rows_per_call(
    order: Longs, count: int, squared_norms: Floats, shortens_last_steps: bool
) -> Iterator[tuple[Longs, Floats]]:
    """The rows for each call of the kernel, and the squared norms that it is to assume.

    Far from the optimum, each step of the SVM moves the intercepts a long way, so the last few rows can cost several
    points of accuracy. Inflating those rows' squared norms shortens their steps.
    """
    last_rows = min(int(LAST_SHARE * len(order)), MAX_LAST_ROWS) if shortens_last_steps else 0
    usual, last = np.split(order, [len(order) - last_rows])
    for rows in np.array_split(usual, count):
        yield rows, squared_norms
    if last_rows:
        yield last, squared_norms * np.float32(1 + last_rows / FULL_STEPS_IN_LAST_ROWS)
