"""Finding a cut-off whose accuracy, precision or recall is above a target, with a stated chance of being wrong.

Rows are weighted, and those of one group count as one trial: the binomial tests use Kish's effective sample size.
"""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles, Floats, Longs, Mask
from tfidf_cli.scoring.statistics import lower_bound, lower_bound_reaches

BOUNDS_FOR_ADVICE = 200
SMALLEST_SHARE = 1e-9  # keeps a target of 0 or 1 out of logarithms


@frozen
class Outcomes:
    """Some held-out rows, each of which is a success or not."""

    confidence: Floats
    is_success: Mask
    weights: Floats
    groups: Longs

    def __getitem__(self, rows: Mask | Longs) -> Outcomes:
        return Outcomes(self.confidence[rows], self.is_success[rows], self.weights[rows], self.groups[rows])


@frozen
class Cutoff:
    value: float | None  # None if the target is out of reach
    best_bound: float  # roughly the most that could have been promised


def lowest_safe_cutoff(outcomes: Outcomes, target: float, risk: float) -> Cutoff:
    """For accuracy or precision: the share of successes at or above the cut-off must reach the target.

    Of thousands of cut-offs, some would pass by luck. So they are tested from the highest down, and testing stops at
    the first failure (Learn then Test, Angelopoulos et al. 2021). Among few rows one error is enough to fail, so it
    starts afresh each time that the rows have doubled. The starts share the risk, and a stretch without a failure
    hands its share on to the next (the fallback procedure, Wiens 2003).
    """
    if not len(outcomes.confidence):
        return Cutoff(None, 0.0)
    cutoffs, weights, successful_weights, trials = _running_totals(outcomes)
    successes = successful_weights / weights * trials
    # The starts must not depend on the outcomes, so they go by the successes that the confidence foretells.
    expected_successes = trials[-1] * np.average(np.minimum(outcomes.confidence, 1), weights=outcomes.weights)
    starts = _starting_points(trials, expected_successes, target, risk)
    share, carried, lowest = risk / len(starts), 0.0, None
    for start, end in pairwise([*starts, len(cutoffs)]):
        carried += share
        passes = lower_bound_reaches(successes[start:end], trials[start:end], target, carried)
        passed = len(passes) if passes.all() else int(passes.argmin())
        if passed:
            lowest = float(cutoffs[start + passed - 1])
        if passed < len(passes):
            carried = 0.0
    spread = slice(None, None, len(cutoffs) // BOUNDS_FOR_ADVICE + 1)
    return Cutoff(lowest, min(float(lower_bound(successes[spread], trials[spread], share).max()), target))


def highest_safe_cutoff(positives: Outcomes, target: float, risk: float) -> Cutoff:
    """For recall: the share of these rows at or above the cut-off. It only rises, so one test at full risk will do."""
    if not len(positives.confidence):
        return Cutoff(None, 0.0)
    cutoffs, weights, _, running_trials = _running_totals(positives)
    trials = np.full(len(cutoffs), running_trials[-1])
    found = weights / weights[-1] * trials
    passes = lower_bound_reaches(found, trials, target, risk)
    best_bound = float(lower_bound(found[-1:], trials[-1:], risk)[0])
    return Cutoff(float(cutoffs[passes.argmax()]) if passes.any() else None, best_bound)


def _running_totals(outcomes: Outcomes) -> tuple[Floats, Doubles, Doubles, Doubles]:
    """Each distinct confidence, from the top, and of the rows at or above it: weight, successful weight and trials."""
    ordered = outcomes[np.argsort(-outcomes.confidence, kind="stable")]
    weights = ordered.weights.astype(np.float64)
    earlier_in_group = _earlier_weight_in_group(weights, ordered.groups)
    squared_group_weights = np.cumsum(weights * (weights + 2 * earlier_in_group))
    last = np.flatnonzero(np.diff(ordered.confidence, append=-1))
    total = np.cumsum(weights)[last]
    successes = np.cumsum(weights * ordered.is_success)[last]
    return ordered.confidence[last], total, successes, total**2 / squared_group_weights[last]


def _earlier_weight_in_group(weights: Doubles, groups: Longs) -> Doubles:
    order = np.argsort(groups, kind="stable")
    earlier = np.cumsum(weights[order]) - weights[order]
    group_starts = np.searchsorted(groups[order], groups[order])
    result = np.empty_like(weights)
    result[order] = earlier - earlier[group_starts]
    return result


def _starting_points(trials: Doubles, successes: float, target: float, risk: float) -> list[int]:
    """From the fewest trials that could pass, about doubling each time, up to as many trials as there are successes."""
    count = 1 + round(math.log2(max(successes / _trials_needed(target, risk), 1)))
    fewest = _trials_needed(target, risk / count)
    wanted = np.geomspace(fewest, max(successes, fewest), count)
    positions = np.searchsorted(np.maximum.accumulate(trials), wanted)
    return sorted(set(np.minimum(positions, len(trials) - 1).tolist()))


def _trials_needed(target: float, risk: float) -> float:
    """To pass with no error at all."""
    return math.log(risk) / math.log(min(max(target, SMALLEST_SHARE), 1 - SMALLEST_SHARE))
