"""Solving for linear weights along a path of C: by dual ascent, and by L-BFGS where that stalls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfidf_cli.models.scorers.dual_solver import DualSolver
from tfidf_cli.models.scorers.problem import Solution, independent_problems
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.settings.schema import ClassifierSettings

ROUGH_TOLERANCE, ROUGH_PASSES = 1e-1, 30  # for fits that only score held-out rows
ROUGH_FACTOR = 5  # they are at least this many times as rough as the final fit
ACCEPTED_GAP = 1e-5  # above its tolerance but below this, a solution is not worth finishing by L-BFGS
SMALL_PROBLEM, MIN_TOLERANCE_SHARE = 2e6, 1e-5  # see `_tolerance_share`


def solve_path(
    training: TrainingSet, settings: ClassifierSettings, C_values: Sequence[float], rough: bool
) -> Iterator[Solution]:
    """A solution for each C in rising order, each starting from the one before."""
    problems = independent_problems(training, settings)
    tolerance = settings.fixed_tol * _tolerance_share(training.entries * problems[0].score_columns)
    warm_solvers: dict[int, DualSolver] = {}

    def solve(number: int, C: float) -> Solution:
        solver = warm_solvers.pop(number, None) or DualSolver(training, problems[number], settings.seed)
        if C_values[-1] != C:  # after the last C, its memory is freed
            warm_solvers[number] = solver
        if rough:
            return solver.solve(C, max(ROUGH_TOLERANCE, ROUGH_FACTOR * settings.fixed_tol), ROUGH_PASSES)
        solution = solver.solve(C, tolerance)
        if solution.relative_gap <= max(tolerance, ACCEPTED_GAP):
            return solution
        from tfidf_cli.models.scorers import lbfgs

        return lbfgs.finish(training, problems[number], C, solution, settings.fixed_tol)

    for C in C_values:
        yield Solution.side_by_side(list(training.workers.map_locally(partial(solve, C=C), range(len(problems)))))


def _tolerance_share(size: int) -> float:
    """`size` is stored values times score columns. Small passes are cheap, so the tolerance falls with its square."""
    return float(np.clip((size / SMALL_PROBLEM) ** 2, MIN_TOLERANCE_SHARE, 1))
