"""One pass of stochastic dual coordinate ascent (Shalev-Shwartz and Zhang 2013).

The problem is to minimise |W|²/2 + sum_i cost_i loss(x_i W + b, y_i). Each row has a dual vector, and
W = sum_i x_i' dual_i throughout. A step improves one row's dual vector and updates W to match.

For the logistic losses, dual_i = cost_i (y_i - a_i), where a_i is a distribution over classes, called `implied`
below. A step moves a_i toward the predicted distribution p by the fraction h / (h + cost_i |x_i|² |p - a_i|²).
Here h is |p - a_i|² weighted by the least curvature of the entropy between the two, so no step lowers the dual
objective, and cost_i h / 2 estimates the row's share of the duality gap. For the squared hinge, the step and the
gap are exact (Hsieh et al. 2008).

Each `..._step` function fills in `per_class.steps`, and returns the row's share of the gap and its loss.
"""

from __future__ import annotations

import math

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles, Floats, Floats2D, Longs
from tfidf_cli.runtime.kernels.layouts import CsrArrays, ListArrays
from tfidf_cli.runtime.kernels.linear import FLOATS_PER_CACHE_LINE, multiply_row
from tfidf_cli.runtime.native import helper, kernel
from tfidf_cli.runtime.native.instructions import prefetch

SOFTMAX, LOGISTIC, SQUARED_HINGE = 0, 1, 2  # the last two treat each class as its own yes-or-no problem
ZERO, HALF, ONE, TWO, TINY = (np.float32(value) for value in (0, 0.5, 1, 2, 1e-20))  # keep arithmetic in float32
# How many rows ahead to prefetch a row's offsets, and then the entries that they point to.
OFFSETS_LOOKAHEAD, ENTRIES_LOOKAHEAD = 8, 3
PREFETCHED_CACHE_LINES = 4

GapAndLoss = tuple[np.float32, np.float32]


@frozen
class ClassArrays:
    """One entry for each column of the padded weights."""

    intercepts: Floats
    intercept_norms: Floats  # the square of the constant feature that stands for the intercept
    positive_weights: Floats  # multiplies the cost of the rows that have this class
    targets: Floats  # scratch: 1 for the current row's labels
    scores: Floats  # scratch
    steps: Floats  # scratch: the change in the current row's dual vector
    step_sums: Doubles  # the steps added up over rows; not padded

    @classmethod
    def zeros(cls, padded_width: int, width: int) -> ClassArrays:
        intercepts, norms, positive_weights, targets, scores, steps = np.zeros((6, padded_width), np.float32)
        return cls(intercepts, norms, positive_weights, targets, scores, steps, np.zeros(width))


@helper
def exp_negative(x: np.float32) -> np.float32:
    """exp(-x) for x >= 0, to a few parts in a million, in arithmetic that vectorises.

    It takes the Taylor series of exp(x / 32), inverts it, and squares the result five times.
    """
    t = min(x, np.float32(40)) * np.float32(1 / 32)
    series = np.float32(1 / 720) + t * np.float32(1 / 5040)
    series = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * (np.float32(1 / 120) + t * series))
    power = ONE / (ONE + t * (ONE + t * (HALF + t * series)))
    for _ in range(5):
        power *= power
    return power


@helper
def softmax_step(dual: Floats, cost: np.float32, norm: np.float32, classes: int, per_class: ClassArrays) -> GapAndLoss:
    highest = per_class.scores[0]
    for c in range(classes):
        highest = max(highest, per_class.scores[c])
    total = true_class_deficit = ZERO
    for c in range(classes):
        true_class_deficit += per_class.targets[c] * (highest - per_class.scores[c])
        per_class.scores[c] = exp_negative(highest - per_class.scores[c])
        total += per_class.scores[c]
    curvature = movement = ZERO
    for c in range(classes):
        predicted = per_class.scores[c] / total
        implied = per_class.targets[c] - dual[c] / cost
        difference = implied - predicted
        per_class.steps[c] = difference
        curvature += difference * difference / max(max(predicted, implied), TINY)
        movement += difference * difference * (norm + per_class.intercept_norms[c])
    fraction = curvature / (curvature + cost * movement + TINY)
    for c in range(classes):
        per_class.steps[c] *= cost * fraction
    return cost * curvature * HALF, cost * (true_class_deficit + math.log(total))


@helper
def logistic_step(dual: Floats, cost: np.float32, norm: np.float32, classes: int, per_class: ClassArrays) -> GapAndLoss:
    gap = loss = ZERO
    for c in range(classes):
        sign = TWO * per_class.targets[c] - ONE
        class_cost = cost * (per_class.positive_weights[c] if sign > 0 else ONE)
        margin = sign * per_class.scores[c]
        odds = exp_negative(abs(margin))
        # Both are probabilities of the wrong answer, which keeps small ones precise.
        predicted = (odds if margin > 0 else ONE) / (ONE + odds)
        implied = sign * dual[c] / class_cost
        nearest_half = max(min(predicted, implied), min(max(predicted, implied), HALF))
        variance = max(nearest_half * (ONE - nearest_half), TINY)
        difference = predicted - implied
        damping = ONE + class_cost * (norm + per_class.intercept_norms[c]) * variance
        per_class.steps[c] = sign * class_cost * difference / damping
        gap += class_cost * difference * difference * HALF / variance
        loss += class_cost * (max(-margin, ZERO) + TWO * odds / (TWO + odds))  # log(1 + odds), at most 4% low
    return gap, loss


@helper
def hinge_step(dual: Floats, cost: np.float32, norm: np.float32, classes: int, per_class: ClassArrays) -> GapAndLoss:
    gap = loss = ZERO
    for c in range(classes):
        sign = TWO * per_class.targets[c] - ONE
        class_cost = cost * (per_class.positive_weights[c] if sign > 0 else ONE)
        shortfall = ONE - sign * per_class.scores[c]
        alpha, ridge = sign * dual[c], HALF / class_cost
        newton_step = (shortfall - alpha * ridge) / (norm + per_class.intercept_norms[c] + ridge)
        per_class.steps[c] = sign * max(-alpha, newton_step)  # alpha may not go below 0
        violation = max(shortfall, ZERO)
        loss += class_cost * violation * violation
        excess = violation - alpha * ridge
        gap += class_cost * excess * excess + alpha * (violation - shortfall)
    return gap, loss


@kernel
def ascend(
    rows: CsrArrays,
    labels: ListArrays,
    costs: Floats,
    squared_norms: Floats,
    order: Longs,
    loss: int,
    classes: int,
    damping: float,
    per_class: ClassArrays,
    duals: Floats2D,
    weights: Floats2D,
    gap_and_loss: Doubles,
) -> None:
    """Step once on each row in `order`, and add the gap and the loss seen on the way to `gap_and_loss`.

    Where other copies of the weights are improved at the same time, each step moves this copy `damping` times as
    far, and is shorter to match (sigma in CoCoA+, Ma et al. 2015). Otherwise it is 1.
    """
    step_scale, last = np.float32(damping), len(order) - 1
    for position in range(len(order)):
        # Rows come in random order, so each would otherwise wait for memory.
        later = order[min(position + OFFSETS_LOOKAHEAD, last)]
        sooner = order[min(position + ENTRIES_LOOKAHEAD, last)]
        prefetch(rows.offsets, later)
        prefetch(labels.offsets, later)
        prefetch(costs, later)
        prefetch(squared_norms, later)
        prefetch(duals, later * classes)
        prefetch(labels.items, labels.offsets[sooner])
        for line in range(PREFETCHED_CACHE_LINES):
            prefetch(rows.values, rows.offsets[sooner] + line * FLOATS_PER_CACHE_LINE)
            prefetch(rows.columns, rows.offsets[sooner] + line * FLOATS_PER_CACHE_LINE)

        i = order[position]
        for c in range(len(per_class.scores)):
            per_class.scores[c], per_class.targets[c] = per_class.intercepts[c], 0
        for k in range(labels.offsets[i], labels.offsets[i + 1]):
            per_class.targets[labels.items[k]] = 1
        multiply_row(rows, i, weights, per_class.scores, update_weights=False)

        dual, cost, norm = duals[i], costs[i], step_scale * squared_norms[i]
        if loss == SOFTMAX:
            row_gap, row_loss = softmax_step(dual, cost, norm, classes, per_class)
        elif loss == LOGISTIC:
            row_gap, row_loss = logistic_step(dual, cost, norm, classes, per_class)
        else:
            row_gap, row_loss = hinge_step(dual, cost, norm, classes, per_class)
        gap_and_loss[0] += row_gap
        gap_and_loss[1] += row_loss

        step_size = ZERO
        for c in range(classes):
            dual[c] += per_class.steps[c]
            per_class.intercepts[c] += per_class.intercept_norms[c] * per_class.steps[c]
            per_class.step_sums[c] += per_class.steps[c]
            step_size += abs(per_class.steps[c])
            per_class.steps[c] *= step_scale
        if step_size > 0:
            multiply_row(rows, i, weights, per_class.steps, update_weights=True)


@kernel
def add_changes(weights: Floats, first: Floats, second: Floats, share: float) -> None:
    """Add to the weights this share of how far each of two copies has moved from them."""
    for k in range(len(weights)):
        weights[k] += np.float32(share) * ((first[k] - weights[k]) + (second[k] - weights[k]))
