"""Drives dual coordinate ascent (see `kernels.dual`) over shards until the duality gap is small.

An unpenalised intercept is treated as a feature of small constant size and re-centred after each pass
(the method of multipliers). On a cluster, several shards move at once and their weights are averaged,
which is CoCoA+ (Ma et al. 2015).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.matrix import pad_classes, padded_zeros
from tfidf_cli.arrays.ragged import scramble
from tfidf_cli.kernels.dual import SOFTMAX, SQUARED_HINGE, PerClass, ascend
from tfidf_cli.models.examples import Examples, Shard
from tfidf_cli.models.problem import Problem
from tfidf_cli.native import Doubles, FloatGrid, Floats, Longs
from tfidf_cli.notes import progress

PATIENCE = 20  # passes over which progress is judged
LEAST_VISITS = 16  # to shards in one pass, if there are several
MOST_PASSES = 300  # a solve that is on course to need more is left to L-BFGS


@dataclass(frozen=True)
class Solution:
    weights: FloatGrid  # (term, column)
    intercepts: Floats
    gap: float  # an estimate of how far the objective is above its minimum
    objective: float
    passes: int

    def within(self, tolerance: float) -> bool:
        return self.gap <= tolerance * self.objective


@dataclass(frozen=True)
class Duals:
    """What the solver keeps for each row of one shard."""

    labels: Lists
    weights: Floats
    sizes: Floats  # squared norms
    active: Longs  # rows that weigh something
    values: FloatGrid

    @classmethod
    def start(cls, shard: Shard, problem: Problem) -> Duals:
        labels, weights = problem.targets(shard)
        values = np.zeros((len(shard), problem.width), np.float32)
        return cls(labels, weights, shard.rows.squared_norms(), np.flatnonzero(weights), values)

    def typical_size(self) -> float:
        return float(np.sort(self.sizes)[len(self.sizes) // 2]) if len(self.sizes) else 0.0


@dataclass(frozen=True)
class Slice:
    """One of `count` random parts of a shard."""

    seed: int
    number: int
    count: int

    def shuffled(self, rows: Longs) -> Longs:
        own = rows if self.count == 1 else rows[scramble(rows, self.seed) % self.count == self.number]
        return np.random.default_rng(self.seed).permutation(own)


@dataclass(frozen=True)
class Step:
    """What every shard needs for one pass."""

    problem: Problem
    C: float
    intercepts: Doubles  # at the start
    intercept_sizes: Doubles
    overlap: int
    in_place: bool


@dataclass(frozen=True)
class Moved:
    """What one lane has done so far in a pass."""

    weights: FloatGrid
    dual_sums: Doubles  # their change
    gap_and_loss: Doubles


class DualSolver:
    """Each call of `solve` starts from the last one's answer, which needs C not to fall."""

    def __init__(self, examples: Examples, problem: Problem, seed: int) -> None:
        self._examples, self._problem, self._random = examples, problem, np.random.default_rng(seed)
        self._duals = examples.keep(Duals.start, problem)
        self._row_size = max(examples.workers.map(Duals.typical_size, self._duals)) or 1.0
        self._weights = padded_zeros(examples.width, problem.width)
        self._dual_sums = np.zeros(problem.width)
        own, others = problem.own_masses + 0.1, problem.other_masses + 0.1
        self._rarer_mass = np.minimum(own, others)
        log_odds = np.log(own) - np.log(own).mean() if problem.loss == SOFTMAX else np.log(own / others)
        self._centre = np.zeros(problem.width) if problem.loss == SQUARED_HINGE else log_odds

    def solve(self, C: float, tolerance: float, most_passes: int = MOST_PASSES) -> Solution:
        """Stop at the tolerance, or once it is plain that it will not be reached."""
        penalised = self._problem.loss == SQUARED_HINGE
        # The second term keeps the intercept moving where a class is rare or C is small.
        sizes = np.ones(self._problem.width) if penalised else 0.05 * self._row_size + 2 / (C * self._rarer_mass)
        lanes, in_place, history = self._examples.workers.lanes, self._examples.workers.shares_memory, []
        while True:
            intercepts = self._centre + sizes * self._dual_sums
            gap, loss = self._pass(Step(self._problem, C, intercepts, sizes, lanes, in_place))
            intercepts = self._centre + sizes * self._dual_sums
            objective = loss + float(np.vdot(self._weights, self._weights)) / 2
            if penalised:
                objective += intercepts @ intercepts / 2
            else:
                self._centre = intercepts
                gap += self._dual_sums**2 @ (self._row_size + 1 / (C * self._rarer_mass)) / 2
            history.append(gap / max(objective, 1e-30))
            progress(f"Training: pass {len(history)}, {history[-1]:.1e} from the optimum")
            if history[-1] <= tolerance or _is_hopeless(history, tolerance, most_passes * lanes):
                weights = self._weights[:, : self._problem.width].copy()
                return Solution(weights, intercepts.astype(np.float32), float(gap), float(objective), len(history))

    def _visits(self) -> Iterator[tuple[list[int], list[Slice]]]:
        """The shards that move together, and the rows that each moves. One pass covers every row once.

        A few large shards taken whole pull the weights to and fro, which doubles the passes.
        """
        waves = np.arange(len(self._duals)).reshape(-1, self._examples.workers.lanes)
        count = -(-LEAST_VISITS // len(waves)) if len(waves) > 1 else 1
        seeds = self._random.integers(2**62, size=len(self._duals)).tolist()
        for number in range(count):
            for wave in self._random.permutation(waves).tolist():
                yield wave, [Slice(seeds[at], number, count) for at in wave]

    def _pass(self, step: Step) -> Doubles:
        """Each lane carries its own weights from shard to shard, and the lanes meet only at the end."""
        workers, visits = self._examples.workers, list(self._visits())
        start: Moved | None = Moved(self._weights, np.zeros_like(self._dual_sums), np.zeros(2))
        moves: list[Any] = [None] * workers.lanes
        for number, (wave, slices) in enumerate(visits, 1):
            items = [
                (self._examples.shards[at], self._duals[at], part, moved)
                for at, part, moved in zip(wave, slices, moves, strict=True)
            ]
            duals, moves = workers.advance(_improve, items, start, step, fetch=number == len(visits))
            for at, handle in zip(wave, duals, strict=True):
                self._duals[at] = handle
            start = None  # each lane now has its own, so it need not be sent again
        self._weights = moves[0].weights if len(moves) == 1 else np.mean([move.weights for move in moves], axis=0)
        self._dual_sums += np.sum([move.dual_sums for move in moves], axis=0)
        return np.sum([move.gap_and_loss for move in moves], axis=0)


def _is_hopeless(history: list[float], tolerance: float, most_passes: int) -> bool:
    passes = len(history)
    if passes >= most_passes or not np.isfinite(history[-1]):
        return True
    if passes < 2 * PATIENCE:
        return False
    rate = np.log(min(history[:-PATIENCE]) / min(history)) / PATIENCE
    return bool(np.log(min(history) / tolerance) > rate * (most_passes - passes))


def _improve(item: tuple[Shard, Duals, Slice, Moved], start: Moved | None, step: Step) -> tuple[Duals, Moved]:
    shard, duals, part, carried = item
    moved, problem = start or carried, step.problem
    weights, dual_sums, totals = moved.weights, moved.dual_sums.copy(), moved.gap_and_loss.copy()
    if not step.in_place:
        duals, weights = replace(duals, values=duals.values.copy()), weights.copy()
    bold = step.intercept_sizes * step.overlap
    intercepts, sizes, boosts = pad_classes(np.array([step.intercepts + bold * dual_sums, bold, problem.boosts]))
    targets, scores, steps = padded_zeros(3, problem.width)
    each = PerClass(intercepts, sizes, boosts, targets, scores, steps, dual_sums)
    rows = shard.rows, duals.labels, duals.weights * np.float32(step.C), duals.sizes, part.shuffled(duals.active)
    ascend(*rows, problem.loss, problem.width, step.overlap, each, duals.values, weights, totals)
    return duals, Moved(weights, dual_sums, totals)
