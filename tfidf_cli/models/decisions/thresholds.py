"""The thresholds of a multi-label model, chosen for F1 on held-out rows."""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Floats
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.scoring.class_table import ClassTable

DEFAULT_THRESHOLD = 0.5
MIN_ROWS_FOR_OWN_THRESHOLD = 10
EQUAL_WEIGHT_ROWS = 30  # a label with this many rows weighs its own best threshold and the shared one equally
NEAR_BEST_F1 = 0.98


def fit_thresholds(probabilities: ClassTable, labels: IntLists) -> list[float]:
    """The best threshold for all labels together, drawn toward each label's own best as its rows grow."""
    of_labels = probabilities.at_labels(labels)
    shared = _best_threshold(probabilities.values.ravel(), of_labels)
    support = np.bincount(labels.items, minlength=probabilities.class_count)
    thresholds = np.full(len(support), shared)
    for label in np.flatnonzero(support >= MIN_ROWS_FOR_OWN_THRESHOLD):
        own = _best_threshold(probabilities.of_class(int(label)), of_labels[labels.items == label])
        own_weight = support[label] / (support[label] + EQUAL_WEIGHT_ROWS)
        thresholds[label] = shared ** (1 - own_weight) * own**own_weight
    return thresholds.tolist()


def _best_threshold(probabilities: Floats, of_positives: Floats) -> float:
    """The middle of the thresholds whose F1 is near the best, which is steadier than the best itself."""
    candidates = np.sort(of_positives)
    if not len(candidates):
        return DEFAULT_THRESHOLD
    everything = np.sort(probabilities)
    true_positives = len(candidates) - np.searchsorted(candidates, candidates)
    predicted = len(everything) - np.searchsorted(everything, candidates)
    f1 = 2 * true_positives / (len(candidates) + predicted)
    good = candidates[f1 >= NEAR_BEST_F1 * f1.max()]
    just_below_good = everything[max(np.searchsorted(everything, good[0]) - 1, 0)]
    return float(just_below_good + good[-1]) / 2
