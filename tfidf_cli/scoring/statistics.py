"""The sampling error of a share, and of the difference between two models on the same rows."""

from __future__ import annotations

import math

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles, Mask

ALPHA = 0.05  # every interval, bound and test here is at 95%
Z = 1.959963984540054  # the normal quantile at 1 - ALPHA / 2


def standard_error(share: float, rows: float) -> float:
    return math.sqrt(share * (1 - share) / rows)


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    shrinkage = Z**2 / rows
    centre = share + shrinkage / 2
    margin = Z * math.sqrt(share * (1 - share) / rows + shrinkage / (4 * rows))
    return max((centre - margin) / (1 + shrinkage), 0.0), min((centre + margin) / (1 + shrinkage), 1.0)


def lower_bound(successes: Doubles, trials: Doubles, risk: float = ALPHA) -> Doubles:
    """The one-sided Clopper-Pearson bound on each share. The counts need not be whole numbers."""
    from scipy.special import betaincinv

    return np.where(successes > 0, betaincinv(successes, trials - successes + 1, risk), 0.0)


def lower_bound_reaches(successes: Doubles, trials: Doubles, target: float, risk: float) -> Mask:
    """Whether `lower_bound` reaches the target. This way round is much quicker."""
    from scipy.special import betainc

    return (successes > 0) & (betainc(successes, trials - successes + 1, target) <= risk)


@frozen
class PairedDifference:
    """A model's accuracy less a baseline's, on the same rows."""

    difference: float
    interval: tuple[float, float]
    gained: int  # rows that it gets correct and the baseline does not
    lost: int
    p_value: float  # McNemar's exact test
    verdict: str  # "better", "worse" or "within sampling error"

    @classmethod
    def of(cls, baseline_is_correct: Mask, model_is_correct: Mask) -> PairedDifference:
        from scipy.special import bdtr

        rows = len(baseline_is_correct)
        gained = int((model_is_correct & ~baseline_is_correct).sum())
        lost = int((baseline_is_correct & ~model_is_correct).sum())
        difference = (gained - lost) / rows
        margin = Z * math.sqrt(gained + lost - rows * difference**2) / rows
        p_value = 1.0 if gained == lost else min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1.0)
        direction = "better" if difference > 0 else "worse"
        verdict = direction if p_value < ALPHA else "within sampling error"
        return cls(difference, (difference - margin, difference + margin), gained, lost, p_value, verdict)
