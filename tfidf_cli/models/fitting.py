"""Fitting a linear scorer by whichever method the settings name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.models import bayes
from tfidf_cli.models.examples import Examples
from tfidf_cli.models.linear import Linear
from tfidf_cli.models.problem import Problem, problems_of
from tfidf_cli.models.solver import DualSolver, Solution
from tfidf_cli.settings.schema import ClassifierSettings

TOLERANCE = 1e-4  # of the gap, relative to the objective
ROUGH_TOLERANCE, ROUGH_PASSES = 1e-1, 30  # for fits that only score held-out rows


def fit_linear(examples: Examples, settings: ClassifierSettings, rough: bool = False) -> Linear:
    return next(fit_path(examples, settings, [settings.C], rough))


def fit_path(
    examples: Examples, settings: ClassifierSettings, rising_C: Sequence[float], rough: bool
) -> Iterator[Linear]:
    """One fit for each C, each starting from the one before."""
    scale = None
    if settings.term_weights == "nb":
        scale = bayes.term_weights(examples, settings.alpha)
        examples = examples.with_rows(Matrix.scaled, scale, "l2")
    if settings.classifier == "nb":
        weights, intercepts = bayes.naive_bayes(examples, settings)
        yield Linear(weights.astype(np.float32, order="C"), intercepts.astype(np.float32), scale)
        return
    problems = problems_of(examples, settings)
    solvers: dict[int, DualSolver] = {}
    # Passes over a small problem cost nothing, so it is solved more exactly.
    tolerance = TOLERANCE * float(np.clip((examples.entries * problems[0].width / 2e6) ** 2, 1e-5, 1))

    def solve(task: tuple[int, Problem, float]) -> Solution:
        at, problem, C = task
        solver = solvers.pop(at, None) or DualSolver(examples, problem, settings.seed)
        solution = solver.solve(C, ROUGH_TOLERANCE, ROUGH_PASSES) if rough else solver.solve(C, tolerance)
        if rising_C[-1] != C:
            solvers[at] = solver
        if rough or solution.within(TOLERANCE / 10) or solution.within(tolerance):
            return solution
        from tfidf_cli.models.lbfgs import finish

        return finish(examples, problem, C, solution, TOLERANCE)

    for C in rising_C:
        solutions = list(examples.workers.drive(solve, [(at, problem, C) for at, problem in enumerate(problems)]))
        yield Linear(
            np.hstack([solution.weights for solution in solutions]) if len(solutions) > 1 else solutions[0].weights,
            np.concatenate([solution.intercepts for solution in solutions]),
            scale,
            sum(solution.gap for solution in solutions) / max(sum(solution.objective for solution in solutions), 1e-30),
            max(solution.passes for solution in solutions),
        )
