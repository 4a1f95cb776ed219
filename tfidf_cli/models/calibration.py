"""Fitting probabilities and multi-label thresholds to held-out scores."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.models.decision import Decision, class_scores, sigmoid, softmax
from tfidf_cli.models.held_out import HeldOut
from tfidf_cli.native import Doubles, Flags, FloatGrid, Floats

SCORE_BINS = 2048
OWN_THRESHOLD_ROWS = 30  # a label with this many held-out rows gets half of its threshold from them alone


def fit_scale(held: HeldOut, class_weights: Doubles) -> float:
    """The inverse temperature that minimises log loss. It cannot change which class wins, so class weights stand."""
    scores = class_scores(held.scores)
    scores = scores - scores.mean(axis=1, keepdims=True)
    weights = held.weights * class_weights[held.labels.items]
    # Doubting one row's worth of labels keeps the scale finite when every row is right.
    target = weights @ scores[np.arange(len(held)), held.labels.items] * len(held) / (len(held) + 1)
    scale = 1 / max(float(scores.std()), 1e-9)
    low, high = scale * 1e-3, scale * 1e3
    for _ in range(40):  # Newton's method, kept inside a shrinking bracket
        weighted = softmax(scores * np.float32(scale)) * scores
        mean = weighted.sum(axis=1, dtype=np.float64)
        slope, curvature = (weights @ mean - target, weights @ (np.einsum("ij,ij->i", weighted, scores) - mean**2))
        low, high = (low, scale) if slope > 0 else (scale, high)
        proposal = scale - slope / max(curvature, 1e-30)
        previous, scale = scale, float(proposal if low <= proposal <= high else np.sqrt(low * high))
        if abs(scale - previous) < 1e-3 * scale:
            break
    return scale


def fit_sigmoid(scores: FloatGrid, truth: Flags) -> Decision:
    """Platt scaling with a bend, shared by all labels. Binning the scores first makes each step cheap."""
    low, step = float(scores.min()), max(float(np.ptp(scores)), 1e-6) / (SCORE_BINS - 1)
    bins = ((scores - np.float32(low)) / np.float32(step)).astype(np.int16)
    counts, hits = (np.bincount(bins.ravel(), minlength=SCORE_BINS), np.bincount(bins[truth], minlength=SCORE_BINS))
    positives, negatives = hits.sum(), counts.sum() - hits.sum()
    targets = hits * (positives + 1) / (positives + 2) + (counts - hits) / (negatives + 2)
    centres = low + step * (np.arange(SCORE_BINS) + 0.5)
    knee = float(centres[np.searchsorted(np.cumsum(hits), positives / 3)])
    inputs = np.stack([centres, np.ones(SCORE_BINS), np.maximum(centres - knee, 0)])

    def loss(point: Doubles) -> float:
        return counts @ np.logaddexp(0, point @ inputs) - targets @ (point @ inputs)

    point = np.array([0.0, np.log((positives + 1) / (negatives + 1)), 0.0])
    for _ in range(50):
        predicted = sigmoid(point @ inputs)
        hessian = (inputs * counts * predicted * (1 - predicted)) @ inputs.T + 1e-9 * np.eye(3)
        newton = np.linalg.solve(hessian, inputs @ (counts * predicted - targets))
        point = min((point - newton / 4**halvings for halvings in range(5)), key=loss)
        if np.abs(newton).max() < 1e-6:
            break
    scale, offset, bend = point.tolist()
    if scale <= 0:  # the scores say nothing
        return Decision(thresholds=[])
    return Decision(scale, offset, max(bend, -0.9 * scale), knee, thresholds=[])


def multi_label_decision(held: HeldOut, calibrate: bool) -> Decision:
    """Thresholds for F1: one for all labels together, drawn toward each label's own as its rows grow."""
    truth = held.labels.grid(held.scores.shape[1])
    decision = fit_sigmoid(held.scores, truth) if calibrate else Decision(thresholds=[])
    probabilities = decision.probabilities(held.scores)
    shared = _best_threshold(probabilities.ravel(), truth.ravel())
    support = truth.sum(axis=0)
    thresholds = np.full(len(support), shared)
    for label in np.flatnonzero(support >= OWN_THRESHOLD_ROWS / 3):
        trust = support[label] / (support[label] + OWN_THRESHOLD_ROWS)
        thresholds[label] = shared ** (1 - trust) * _best_threshold(probabilities[:, label], truth[:, label]) ** trust
    return replace(decision, thresholds=thresholds.tolist(), at_least_one=bool(held.labels.lengths.all()))


def _best_threshold(probabilities: Floats, truth: Flags) -> float:
    """The middle of the thresholds whose F1 is within 2% of the best, which is steadier than the best itself."""
    own = np.sort(probabilities[truth])
    if not len(own):
        return 0.5
    ranked = np.sort(probabilities)
    f1 = (len(own) - np.searchsorted(own, own)) / (len(own) + len(ranked) - np.searchsorted(ranked, own))
    good = own[f1 >= 0.98 * f1.max()]
    next_lower = ranked[max(np.searchsorted(ranked, good[0]) - 1, 0)]
    return float(next_lower + good[-1]) / 2
