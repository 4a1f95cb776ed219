"""The thresholds of a multi-label model, chosen for F1 on held-out rows."""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Floats, Floats2D, Mask, Mask2D

DEFAULT_THRESHOLD = 0.5
MIN_ROWS_FOR_OWN_THRESHOLD = 10
EQUAL_WEIGHT_ROWS = 30  # a label with this many rows weighs its own best threshold and the shared one equally
NEAR_BEST_F1 = 0.98


def fit_thresholds(probabilities: Floats2D, has_class: Mask2D) -> list[float]:
    """The best threshold for all labels together, drawn toward each label's own best as its rows grow."""
    shared = _best_threshold(probabilities.ravel(), has_class.ravel())
    support = has_class.sum(axis=0)
    thresholds = np.full(len(support), shared)
    for label in np.flatnonzero(support >= MIN_ROWS_FOR_OWN_THRESHOLD):
        own = _best_threshold(probabilities[:, label], has_class[:, label])
        own_weight = support[label] / (support[label] + EQUAL_WEIGHT_ROWS)
        thresholds[label] = shared ** (1 - own_weight) * own**own_weight
    return thresholds.tolist()


def _best_threshold(probabilities: Floats, is_positive: Mask) -> float:
    """The middle of the thresholds whose F1 is near the best, which is steadier than the best itself."""
    candidates = np.sort(probabilities[is_positive])
    if not len(candidates):
        return DEFAULT_THRESHOLD
    everything = np.sort(probabilities)
    true_positives = len(candidates) - np.searchsorted(candidates, candidates)
    predicted = len(everything) - np.searchsorted(everything, candidates)
    f1 = 2 * true_positives / (len(candidates) + predicted)
    good = candidates[f1 >= NEAR_BEST_F1 * f1.max()]
    just_below_good = everything[max(np.searchsorted(everything, good[0]) - 1, 0)]
    return float(just_below_good + good[-1]) / 2
