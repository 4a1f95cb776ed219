"""Finishing with L-BFGS where dual ascent stalls, as it does when C times the squared row norm is large."""

from __future__ import annotations

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, log_softmax

from tfidf_cli.arrays.matrix import pad_classes
from tfidf_cli.kernels.dual import SOFTMAX, SQUARED_HINGE
from tfidf_cli.kernels.linear import multiply_transposed
from tfidf_cli.models.examples import Examples, Shard
from tfidf_cli.models.problem import Problem
from tfidf_cli.models.solver import Solution
from tfidf_cli.native import DoubleGrid, Doubles, FloatGrid
from tfidf_cli.notes import progress

MOST_ITERATIONS, WINDOW = 5000, 30


def finish(examples: Examples, problem: Problem, C: float, start: Solution, tolerance: float) -> Solution:
    """The variables are the weights with the intercepts as one more row, each row scaled by its curvature."""
    penalty = np.ones((examples.width + 1, 1))
    penalty[-1] = problem.loss == SQUARED_HINGE
    point = np.vstack([start.weights, start.intercepts]).astype(np.float64)
    curvature = C * sum(examples.map(_curvatures, problem, pad_classes(start.weights), point[-1]))
    scale = 1 / np.sqrt(1 + curvature)
    objectives: list[float] = []

    def objective_and_gradient(scaled: Doubles) -> tuple[float, Doubles]:
        point = scaled.reshape(scale.shape) * scale
        objective, gradient = float((penalty * point**2).sum()) / 2, penalty * point
        for loss, slope in examples.map(_loss_and_gradient, problem, pad_classes(point[:-1]), point[-1]):
            objective, gradient = objective + C * loss, gradient + C * slope
        return objective, (gradient * scale).ravel()

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        objectives.append(intermediate_result.fun)
        progress(f"Training: L-BFGS step {len(objectives)}")
        if len(objectives) > WINDOW and objectives[-WINDOW] - objectives[-1] <= tolerance * objectives[-1] / 10:
            raise StopIteration

    options = {"maxiter": MOST_ITERATIONS, "ftol": 0, "gtol": 0}
    result = minimize(
        objective_and_gradient,
        (point / scale).ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=stop_when_flat,
        options=options,
    )
    point = (result.x.reshape(scale.shape) * scale).astype(np.float32)
    if problem.loss == SOFTMAX:
        point -= point.mean(axis=1, keepdims=True)  # changes no probability, and can only shrink the penalty
    # Strong convexity bounds the gap by the gradient; the recent gain is a closer guess where that is loose.
    gap = float(((result.jac / scale.ravel()) ** 2).sum()) / 2
    if len(objectives) > 1:
        gap = min(gap, objectives[-min(WINDOW, len(objectives) // 2 + 1)] - objectives[-1])
    return Solution(point[:-1], point[-1], gap, float(result.fun), start.passes + result.nfev)


def _derivatives(
    shard: Shard, problem: Problem, weights: FloatGrid, intercepts: Doubles
) -> tuple[float, DoubleGrid, DoubleGrid]:
    """The loss, and its first and second derivatives by each (row, column) score."""
    labels, row_weights = problem.targets(shard)
    scores: DoubleGrid = intercepts + shard.rows.times(weights, problem.width)
    own = labels.grid(problem.width)
    costs = row_weights[:, None].astype(np.float64) * np.where(own, problem.boosts, 1.0)
    if problem.loss == SOFTMAX:
        logs = log_softmax(scores, axis=1)
        predicted = np.exp(logs)
        return (-float((costs * logs)[own].sum()), costs * (predicted - own), costs * predicted * (1 - predicted))
    signs = np.where(own, 1.0, -1.0)
    if problem.loss == SQUARED_HINGE:
        violations = np.maximum(1 - signs * scores, 0)
        return (float((costs * violations**2).sum()), -2 * costs * signs * violations, 2 * costs * (violations > 0))
    predicted = expit(scores)
    loss = float((costs * np.logaddexp(0, -signs * scores)).sum())
    return loss, costs * (predicted - own), costs * predicted * (1 - predicted)


def _transposed_product(shard: Shard, amounts: DoubleGrid, like: FloatGrid, power: int) -> DoubleGrid:
    """[rows ** power, 1].T @ amounts."""
    rows = type(shard.rows)(shard.rows.values**power, shard.rows.columns, shard.rows.offsets)
    product = np.zeros_like(like)
    multiply_transposed(rows, pad_classes(amounts), product)
    return np.vstack([product[:, : amounts.shape[1]], amounts.sum(axis=0)])


def _loss_and_gradient(
    shard: Shard, problem: Problem, weights: FloatGrid, intercepts: Doubles
) -> tuple[float, DoubleGrid]:
    loss, slopes, _ = _derivatives(shard, problem, weights, intercepts)
    return loss, _transposed_product(shard, slopes, weights, 1)


def _curvatures(shard: Shard, problem: Problem, weights: FloatGrid, intercepts: Doubles) -> DoubleGrid:
    return _transposed_product(shard, _derivatives(shard, problem, weights, intercepts)[2], weights, 2)
