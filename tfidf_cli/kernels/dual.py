"""One pass of stochastic dual coordinate ascent (Shalev-Shwartz and Zhang 2013).

The problem is to minimise |W|²/2 + sum_i cost_i loss(x_i W + b, y_i). Each row has a dual vector, and
W = sum_i x_i' dual_i throughout. A step improves one row's dual vector and updates W to match.

For the logistic losses, dual_i = cost_i (y_i - a_i), where a_i is a distribution over classes. A step moves
a_i toward the predicted distribution p by the fraction h / (h + cost_i |x_i|² |p - a_i|²). Here h is
|p - a_i|² weighted by the least curvature of the entropy between the two, so no step lowers the dual
objective, and cost_i h / 2 estimates the row's share of the duality gap. For the squared hinge, the step
and the gap are exact (Hsieh et al. 2008).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tfidf_cli.kernels.layouts import Rows, Runs
from tfidf_cli.kernels.linear import FLOATS_PER_LINE, combine
from tfidf_cli.native import Doubles, FloatGrid, Floats, Longs, helper, kernel, prefetch

SOFTMAX, LOGISTIC, SQUARED_HINGE = 0, 1, 2  # the last two treat each class as its own yes-or-no problem
GapAndLoss = tuple[np.float32, np.float32]
ZERO, HALF, ONE, TWO, TINY = (np.float32(value) for value in (0, 0.5, 1, 2, 1e-20))


@dataclass(frozen=True)
class PerClass:
    """One entry per padded class."""

    intercepts: Floats
    intercept_sizes: Floats  # the squared size of the constant feature that stands for the intercept
    boosts: Floats  # multiplies the cost of a class's own rows
    targets: Floats  # scratch: 1 for the row's labels
    scores: Floats  # scratch
    steps: Floats  # scratch: the change in the row's dual vector
    step_sums: Doubles  # not padded


@helper
def exp_negative(x: np.float32) -> np.float32:
    """exp(-x) for x >= 0, to a few parts in a million, in arithmetic that vectorises."""
    t = min(x, np.float32(40)) * np.float32(1 / 32)
    series = np.float32(1 / 720) + t * np.float32(1 / 5040)
    series = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * (np.float32(1 / 120) + t * series))
    power = ONE / (ONE + t * (ONE + t * (HALF + t * series)))
    for _ in range(5):
        power *= power
    return power


@helper
def softmax_step(dual: Floats, cost: np.float32, size: np.float32, classes: int, each: PerClass) -> GapAndLoss:
    highest = each.scores[0]
    for c in range(classes):
        highest = max(highest, each.scores[c])
    total = own = ZERO
    for c in range(classes):
        own += each.targets[c] * (highest - each.scores[c])
        each.scores[c] = exp_negative(highest - each.scores[c])
        total += each.scores[c]
    curvature = movement = ZERO
    for c in range(classes):
        predicted, believed = each.scores[c] / total, each.targets[c] - dual[c] / cost
        difference = believed - predicted
        each.steps[c] = difference
        curvature += difference * difference / max(max(predicted, believed), TINY)
        movement += difference * difference * (size + each.intercept_sizes[c])
    fraction = curvature / (curvature + cost * movement + TINY)
    for c in range(classes):
        each.steps[c] *= cost * fraction
    return cost * curvature * HALF, cost * (own + math.log(total))


@helper
def logistic_step(dual: Floats, cost: np.float32, size: np.float32, classes: int, each: PerClass) -> GapAndLoss:
    gap = loss = ZERO
    for c in range(classes):
        sign = TWO * each.targets[c] - ONE
        own_cost = cost * (each.boosts[c] if sign > 0 else ONE)
        margin = sign * each.scores[c]
        odds = exp_negative(abs(margin))
        # Both are probabilities of the wrong answer, which keeps small ones precise.
        predicted, believed = (odds if margin > 0 else ONE) / (ONE + odds), sign * dual[c] / own_cost
        nearest_half = max(min(predicted, believed), min(max(predicted, believed), HALF))
        variance = max(nearest_half * (ONE - nearest_half), TINY)
        difference = predicted - believed
        each.steps[c] = sign * own_cost * difference / (ONE + own_cost * (size + each.intercept_sizes[c]) * variance)
        gap += own_cost * difference * difference * HALF / variance
        loss += own_cost * (max(-margin, ZERO) + TWO * odds / (TWO + odds))  # log(1 + odds), at most 4% low
    return gap, loss


@helper
def hinge_step(dual: Floats, cost: np.float32, size: np.float32, classes: int, each: PerClass) -> GapAndLoss:
    gap = loss = ZERO
    for c in range(classes):
        sign = TWO * each.targets[c] - ONE
        own_cost = cost * (each.boosts[c] if sign > 0 else ONE)
        shortfall, alpha, ridge = ONE - sign * each.scores[c], sign * dual[c], HALF / own_cost
        each.steps[c] = sign * max(-alpha, (shortfall - alpha * ridge) / (size + each.intercept_sizes[c] + ridge))
        violation = max(shortfall, ZERO)
        loss += own_cost * violation * violation
        excess = violation - alpha * ridge
        gap += own_cost * excess * excess + alpha * (violation - shortfall)
    return gap, loss


@kernel
def ascend(
    rows: Rows,
    labels: Runs,
    costs: Floats,
    sizes: Floats,
    order: Longs,
    loss: int,
    classes: int,
    overlap: float,
    each: PerClass,
    duals: FloatGrid,
    weights: FloatGrid,
    totals: Doubles,
) -> None:
    """Step once on each row in `order`, and add the gap and the loss seen on the way to `totals`.

    `overlap` is the number of shards that move at the same time (sigma of CoCoA+, Ma et al. 2015).
    """
    boldness, last = np.float32(overlap), len(order) - 1
    for position in range(len(order)):
        # Rows come in random order, so each would otherwise wait for memory.
        later, sooner = order[min(position + 8, last)], order[min(position + 3, last)]
        prefetch(rows.offsets, later)
        prefetch(labels.offsets, later)
        prefetch(costs, later)
        prefetch(sizes, later)
        prefetch(duals, later * classes)
        prefetch(labels.items, labels.offsets[sooner])
        for line in range(4):
            prefetch(rows.values, rows.offsets[sooner] + line * FLOATS_PER_LINE)
            prefetch(rows.columns, rows.offsets[sooner] + line * FLOATS_PER_LINE)

        i = order[position]
        for c in range(len(each.scores)):
            each.scores[c], each.targets[c] = each.intercepts[c], 0
        for k in range(labels.offsets[i], labels.offsets[i + 1]):
            each.targets[labels.items[k]] = 1
        combine(rows, i, weights, each.scores, False)
        dual, cost, size = duals[i], costs[i], boldness * sizes[i]
        if loss == SOFTMAX:
            gap, suffered = softmax_step(dual, cost, size, classes, each)
        elif loss == LOGISTIC:
            gap, suffered = logistic_step(dual, cost, size, classes, each)
        else:
            gap, suffered = hinge_step(dual, cost, size, classes, each)
        totals[0] += gap
        totals[1] += suffered
        moved = ZERO
        for c in range(classes):
            dual[c] += each.steps[c]
            each.intercepts[c] += each.intercept_sizes[c] * each.steps[c]
            each.step_sums[c] += each.steps[c]
            moved += abs(each.steps[c])
            each.steps[c] *= boldness
        if moved > 0:
            combine(rows, i, weights, each.steps, True)
