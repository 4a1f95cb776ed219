"""Repeats passes of dual coordinate ascent until the duality gap is small.

`problem` states what is minimised, `kernels.dual` the step on one row, and `dual_pass` the visit to one shard.

Dual ascent penalises every weight. To get an unpenalised intercept, it penalises only the distance from a centre,
through a feature of small constant size, and moves the centre after each pass (the method of multipliers).

On a cluster, each worker improves its own replica of the weights over its own shards, and the replicas are
averaged after each pass. That is CoCoA+ (Ma et al. 2015).
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfidf_cli.models.scorers.dual_pass import PassSettings, RandomSlice, Replica, ShardDuals, visit_shard
from tfidf_cli.models.scorers.problem import Problem, Solution
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.notes import progress
from tfidf_cli.runtime.array_types import Doubles
from tfidf_cli.runtime.arrays.matrix import padded_zeros
from tfidf_cli.runtime.handles import Handle, InMemory, Pair
from tfidf_cli.runtime.kernels.dual import SOFTMAX, SQUARED_HINGE

MAX_PASSES = 300  # a solve that is on course to need more is left to L-BFGS
LOOSE_TOLERANCE = 1e-3  # above this, the SVM shortens its last steps
RATE_WINDOW = 20  # passes over which the rate of convergence is measured
MIN_VISITS_PER_PASS = 16  # to shards, if there are several
RUN_LENGTH = 16  # rows of a large set are taken this many at a time, as a jump in memory takes as long as a step
PRIOR_WEIGHT = 0.1  # added to each side's total, so that a class without rows has finite log odds
INTERCEPT_NORM_SHARE = 0.05  # the intercept's feature has at least this share of a typical row's squared norm


class DualSolver:
    """Each call of `solve` starts from the last one's answer, so C must not fall from one call to the next."""

    def __init__(self, training: TrainingSet, problem: Problem, seed: int) -> None:
        self._training, self._problem, self._workers = training, problem, training.workers
        self._random = np.random.default_rng(seed)
        self._duals = training.store(partial(ShardDuals.zeros, problem=problem))
        self._typical_norm = max(self._workers.map(ShardDuals.median_squared_norm, self._duals)) or 1.0
        self._weights = padded_zeros(training.width, problem.score_columns)
        shards_per_replica = len(training.shards) // self._workers.replicas
        self._is_large = shards_per_replica > 1  # `shuffle_into_shards` has then put their rows in random order
        self._slice_count = math.ceil(MIN_VISITS_PER_PASS / shards_per_replica) if self._is_large else 1
        # Halves cost two copies of the weights at each visit, which must be little beside the visit's own work.
        entries_per_visit = training.entries // (len(training.shards) * self._slice_count)
        self._in_halves = self._is_large and self._workers.replicas == 1 and self._weights.size <= entries_per_visit
        self._dual_sums = np.zeros(problem.score_columns)  # zero at the optimum, if intercepts are unpenalised
        positives, negatives = problem.positive_totals + PRIOR_WEIGHT, problem.negative_totals + PRIOR_WEIGHT
        self._minority_totals = np.minimum(positives, negatives)
        if problem.penalises_intercepts:
            self._intercept_centre = np.zeros(problem.score_columns)
        elif problem.loss == SOFTMAX:
            self._intercept_centre = np.log(positives) - np.log(positives).mean()
        else:
            self._intercept_centre = np.log(positives / negatives)

    def solve(self, C: float, tolerance: float, max_passes: int = MAX_PASSES) -> Solution:
        """Stop at the tolerance, or once it is plain that it will not be reached."""
        workers, intercept_norms = self._workers, self._intercept_norms(C)
        shortens_last_steps = self._problem.loss == SQUARED_HINGE and tolerance > LOOSE_TOLERANCE
        relative_gaps: list[float] = []
        while True:
            intercepts = self._intercept_centre + intercept_norms * self._dual_sums
            gap, loss = self._run_pass(
                PassSettings(
                    self._problem,
                    C,
                    intercepts,
                    intercept_norms,
                    workers.replicas,
                    shortens_last_steps,
                    self._in_halves,
                    workers.writable,
                )
            )
            intercepts = self._intercept_centre + intercept_norms * self._dual_sums
            objective = loss + float(np.vdot(self._weights, self._weights)) / 2
            if self._problem.penalises_intercepts:
                objective += intercepts @ intercepts / 2
            else:
                self._intercept_centre = intercepts
                gap += self._gap_from_intercepts(C)
            relative_gaps.append(gap / max(objective, 1e-30))
            progress(f"Training: pass {len(relative_gaps)}")
            if relative_gaps[-1] <= tolerance or _is_stalled(relative_gaps, tolerance, max_passes * workers.replicas):
                weights = self._weights[:, : self._problem.score_columns].copy()
                return Solution(
                    weights, intercepts.astype(np.float32), float(gap), float(objective), len(relative_gaps)
                )

    def _intercept_norms(self, C: float) -> Doubles:
        """The squared size of the constant feature, for each column."""
        if self._problem.penalises_intercepts:
            return np.ones(self._problem.score_columns)
        # The second term keeps the intercept moving where a class is rare or C is small.
        return INTERCEPT_NORM_SHARE * self._typical_norm + 2 / (C * self._minority_totals)

    def _gap_from_intercepts(self, C: float) -> float:
        """What moving the intercepts could still gain: their squared gradient over an estimate of the curvature."""
        inverse_curvatures = self._typical_norm + 1 / (C * self._minority_totals)
        return float(self._dual_sums**2 @ inverse_curvatures / 2)

    def _run_pass(self, settings: PassSettings) -> Doubles:
        """Step once on every row, and return the gap and the loss that were seen on the way."""
        start: Replica | None = Replica(self._weights, np.zeros_like(self._dual_sums), np.zeros(2))
        replicas: list[Handle[Replica | None]] = [InMemory(None)] * self._workers.replicas
        for shard_numbers, slices in self._visits():
            items = [
                Pair(Pair(self._training.shards[number], self._duals[number]), Pair(InMemory(rows), replica))
                for number, rows, replica in zip(shard_numbers, slices, replicas, strict=True)
            ]
            results = self._workers.store_pairs(partial(visit_shard, settings=settings, start=start), items)
            for number, (duals, _) in zip(shard_numbers, results, strict=True):
                self._duals[number] = duals
            replicas = [replica for _, replica in results]
            start = None  # each worker now has its replica, so the weights need not be sent again

        finished = [replica for handle in replicas if (replica := handle.load())]
        all_weights = [replica.weights for replica in finished]
        self._weights = all_weights[0] if len(finished) == 1 else np.mean(all_weights, axis=0)
        self._dual_sums += np.sum([replica.dual_sum_changes for replica in finished], axis=0)
        return np.sum([replica.gap_and_loss for replica in finished], axis=0)

    def _visits(self) -> Iterator[tuple[list[int], list[RandomSlice]]]:
        """For each step of a pass, the shard that each replica visits and the rows that it takes there.

        Large shards are visited a slice at a time. Taken whole, they pull the weights back and forth, which doubles
        the passes.
        """
        shard_groups = np.arange(len(self._duals)).reshape(-1, self._workers.replicas)
        # The SVM's steps are so long that a row which always follows the same ones would adapt to them.
        run_length = RUN_LENGTH if self._is_large and self._problem.loss != SQUARED_HINGE else 1
        slice_count = self._slice_count
        seeds = self._random.integers(2**62, size=len(self._duals)).tolist()
        for slice_number in range(slice_count):
            for group in self._random.permutation(shard_groups).tolist():
                yield group, [RandomSlice(seeds[shard], slice_number, slice_count, run_length) for shard in group]


def _is_stalled(relative_gaps: list[float], tolerance: float, max_passes: int) -> bool:
    """Whether the gap, falling at its recent rate, would not reach the tolerance in the passes that are left."""
    passes = len(relative_gaps)
    if passes >= max_passes or not np.isfinite(relative_gaps[-1]):
        return True
    if passes < 2 * RATE_WINDOW:
        return False
    best, earlier_best = min(relative_gaps), min(relative_gaps[:-RATE_WINDOW])
    log_gain_per_pass = np.log(earlier_best / best) / RATE_WINDOW
    return bool(np.log(best / tolerance) > log_gain_per_pass * (max_passes - passes))
