"""Sampling error of shares, alone and in pairs."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tfidf_cli.native import Doubles, Flags, Longs

Z95 = 1.959963984540054


def standard_error(share: float, rows: int) -> float:
    return math.sqrt(share * (1 - share) / rows)


def wilson_interval(share: float, rows: int) -> list[float]:
    """Two-sided, at 95%."""
    pull = Z95**2 / rows
    reach = Z95 * math.sqrt(share * (1 - share) / rows + pull / (4 * rows))
    return [max((share + pull / 2 - reach) / (1 + pull), 0.0), min((share + pull / 2 + reach) / (1 + pull), 1.0)]


def lower_bound(successes: Longs, trials: Longs) -> Doubles:
    """The one-sided 95% Clopper-Pearson bound on each share."""
    from scipy.special import betaincinv

    return np.where(successes > 0, betaincinv(np.maximum(successes, 1), trials - successes + 1, 0.05), 0.0)


@dataclass(frozen=True)
class PairedDifference:
    """A challenger's accuracy less a baseline's, on the same rows."""

    difference: float
    interval: list[float]  # 95%
    gained: int  # rows that only the challenger gets right
    lost: int
    p_value: float  # McNemar's exact test
    verdict: str

    @classmethod
    def of(cls, baseline: Flags, challenger: Flags) -> PairedDifference:
        from scipy.special import bdtr

        rows, gained, lost = (len(baseline), int((challenger & ~baseline).sum()), int((baseline & ~challenger).sum()))
        difference = (gained - lost) / rows
        reach = Z95 * math.sqrt(gained + lost - rows * difference**2) / rows
        p_value = min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1.0) if gained != lost else 1.0
        verdict = "within sampling error" if p_value >= 0.05 else "better" if difference > 0 else "worse"
        return cls(difference, [difference - reach, difference + reach], gained, lost, p_value, verdict)
