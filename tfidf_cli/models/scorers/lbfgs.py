"""Finishing with L-BFGS where dual ascent stalls, as it does when C times the squared row norm is large.

Here the coefficients are the weights with the intercepts as one more row.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, log_softmax

from tfidf_cli.frozen import frozen
from tfidf_cli.models.scorers.problem import Problem, Solution
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import progress
from tfidf_cli.runtime.array_types import Doubles, Doubles2D, Floats2D
from tfidf_cli.runtime.arrays.matrix import SparseMatrix, pad_classes
from tfidf_cli.runtime.kernels.dual import SOFTMAX, SQUARED_HINGE
from tfidf_cli.runtime.kernels.linear import multiply_transposed

MAX_ITERATIONS = 5000
WINDOW = 30  # iterations over which progress is judged


def finish(training: TrainingSet, problem: Problem, C: float, start: Solution, tolerance: float) -> Solution:
    penalised = np.ones((training.width + 1, 1))
    penalised[-1] = problem.penalises_intercepts
    initial = np.vstack([start.weights, start.intercepts]).astype(np.float64)
    # Scaling each variable by its curvature at the start makes L-BFGS converge much sooner.
    curvature = C * sum(training.map(Loss.at(initial, problem).curvatures))
    scale = 1 / np.sqrt(1 + curvature)
    objectives: list[float] = []

    def objective_and_gradient(variables: Doubles) -> tuple[float, Doubles]:
        coefficients = variables.reshape(scale.shape) * scale
        objective, gradient = float((penalised * coefficients**2).sum()) / 2, penalised * coefficients
        for loss, loss_gradient in training.map(Loss.at(coefficients, problem).value_and_gradient):
            objective, gradient = objective + C * loss, gradient + C * loss_gradient
        return objective, (gradient * scale).ravel()

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        objectives.append(intermediate_result.fun)
        progress(f"Training: L-BFGS step {len(objectives)}")
        if len(objectives) > WINDOW and objectives[-WINDOW] - objectives[-1] <= tolerance * objectives[-1] / 10:
            raise StopIteration

    result = minimize(
        objective_and_gradient,
        (initial / scale).ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=stop_when_flat,
        options={"maxiter": MAX_ITERATIONS, "ftol": 0, "gtol": 0},
    )
    coefficients = (result.x.reshape(scale.shape) * scale).astype(np.float32)
    if problem.loss == SOFTMAX:
        coefficients -= coefficients.mean(axis=1, keepdims=True)  # changes no probability, and shrinks the penalty
    gap = _estimate_gap(result.jac / scale.ravel(), objectives)
    return Solution(coefficients[:-1], coefficients[-1], gap, float(result.fun), start.passes + result.nfev)


def _estimate_gap(gradient: Doubles, objectives: list[float]) -> float:
    """Strong convexity bounds the gap by the gradient. Where that is loose, the recent gain is a closer guess."""
    bound = float((gradient**2).sum()) / 2
    if len(objectives) <= 1:
        return bound
    recent = min(WINDOW, len(objectives) // 2 + 1)
    return min(bound, objectives[-recent] - objectives[-1])


@frozen
class Loss:
    """The summed loss of a shard's rows at given coefficients, and its derivatives by them."""

    problem: Problem
    padded_weights: Floats2D
    intercepts: Doubles

    @classmethod
    def at(cls, coefficients: Doubles2D, problem: Problem) -> Loss:
        return cls(problem, pad_classes(coefficients[:-1]), coefficients[-1])

    def value_and_gradient(self, shard: Shard) -> tuple[float, Doubles2D]:
        value, first_derivatives, _ = self._by_score(shard)
        return value, self._sum_over_rows(shard.rows, first_derivatives)

    def curvatures(self, shard: Shard) -> Doubles2D:
        """The diagonal of the Hessian."""
        _, _, second_derivatives = self._by_score(shard)
        squared_rows = SparseMatrix(shard.rows.values**2, shard.rows.columns, shard.rows.offsets)
        return self._sum_over_rows(squared_rows, second_derivatives)

    def _by_score(self, shard: Shard) -> tuple[float, Doubles2D, Doubles2D]:
        """The loss, and its first and second derivatives by each (row, column) score."""
        problem = self.problem
        positive_columns, row_weights = problem.targets(shard)
        scores: Doubles2D = self.intercepts + shard.rows.dot(self.padded_weights, problem.score_columns)
        is_positive = positive_columns.to_indicator(problem.score_columns)
        signs = np.where(is_positive, 1.0, -1.0)
        costs = row_weights[:, None].astype(np.float64) * np.where(is_positive, problem.positive_weights, 1.0)
        if problem.loss == SQUARED_HINGE:
            violations = np.maximum(1 - signs * scores, 0)
            return float((costs * violations**2).sum()), -2 * costs * signs * violations, 2 * costs * (violations > 0)
        if problem.loss == SOFTMAX:
            log_probabilities = log_softmax(scores, axis=1)
            predicted, loss = np.exp(log_probabilities), -(costs * log_probabilities)[is_positive].sum()
        else:
            predicted, loss = expit(scores), (costs * np.logaddexp(0, -signs * scores)).sum()
        return float(loss), costs * (predicted - is_positive), costs * predicted * (1 - predicted)

    def _sum_over_rows(self, rows: SparseMatrix, amounts: Doubles2D) -> Doubles2D:
        """[rows, 1].T @ amounts."""
        product = np.zeros_like(self.padded_weights)
        multiply_transposed(rows, pad_classes(amounts), product)
        return np.vstack([product[:, : amounts.shape[1]], amounts.sum(axis=0)])
