"""Fitting probabilities to held-out scores."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.models.decisions.decision import MultiLabelDecision, sigmoid, softmax
from tfidf_cli.runtime.array_types import Array, Doubles, Doubles2D, Ints
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.scoring.class_table import ClassTable

MAX_NEWTON_STEPS = 50
SCALE_RANGE = 1e3  # the scale stays within this factor of 1 / the scores' standard deviation
SCALE_TOLERANCE, SIGMOID_TOLERANCE = 1e-3, 1e-6
SCORE_BINS = 2048
POSITIVES_BELOW_KNEE = 1 / 3
MAX_FLATTENING = 0.9  # above the knee, the slope keeps at least the rest of its size, so that it stays positive
STEP_SHRINKAGES = (1, 4, 16, 64, 256)  # tried on each Newton step


def fit_scale(class_scores: ClassTable, true_classes: Ints, row_weights: Doubles) -> float:
    """Temperature scaling: the factor on the scores that minimises log loss. It cannot change which class wins."""
    rows, counts = len(class_scores), class_scores.classes_per_column
    scores = class_scores.values - np.average(class_scores.values, axis=1, weights=counts, keepdims=True)
    # Doubting one row's worth of labels keeps the scale finite when every row is correct.
    true_score_sum = row_weights @ class_scores.with_values(scores).at(true_classes) * rows / (rows + 1)
    scale = 1 / max(float(scores.std()), 1e-9)
    low, high = scale / SCALE_RANGE, scale * SCALE_RANGE
    for _ in range(MAX_NEWTON_STEPS):  # each is kept inside a bracket that shrinks around the minimum
        weighted_scores = softmax(scores * np.float32(scale), int(counts[-1])) * (scores * counts)
        expected_score = weighted_scores.sum(axis=1, dtype=np.float64)
        slope = row_weights @ expected_score - true_score_sum
        curvature = row_weights @ (np.einsum("ij,ij->i", weighted_scores, scores) - expected_score**2)
        low, high = (low, scale) if slope > 0 else (scale, high)
        proposal = scale - slope / max(curvature, 1e-30)
        previous, scale = scale, float(proposal if low <= proposal <= high else np.sqrt(low * high))
        if abs(scale - previous) < SCALE_TOLERANCE * scale:
            break
    return scale


def fit_sigmoid(decision: MultiLabelDecision, table: ClassTable, labels: IntLists) -> tuple[MultiLabelDecision, float]:
    """Platt scaling with a bend, shared by all labels, and its log loss. Binning the scores makes each step cheap."""
    scores = table.values
    lowest, bin_width = float(scores.min()), max(float(np.ptp(scores)), 1e-6) / (SCORE_BINS - 1)
    bins = ((scores - np.float32(lowest)) / np.float32(bin_width)).astype(np.int16)
    counts = np.bincount(bins.ravel(), minlength=SCORE_BINS)
    counts += np.bincount(bins[:, -1], minlength=SCORE_BINS) * (int(table.classes_per_column[-1]) - 1)
    positives = np.bincount(bins[table.cells_of(labels)], minlength=SCORE_BINS)
    all_positives, all_negatives = positives.sum(), counts.sum() - positives.sum()
    # Platt's smoothed targets, which keep the fit finite when the scores separate the labels.
    targets = positives * (all_positives + 1) / (all_positives + 2) + (counts - positives) / (all_negatives + 2)

    centres = lowest + bin_width * (np.arange(SCORE_BINS) + 0.5)
    knee = float(centres[np.searchsorted(np.cumsum(positives), all_positives * POSITIVES_BELOW_KNEE)])
    inputs = np.stack([centres, np.ones(SCORE_BINS), np.maximum(centres - knee, 0)])
    start = np.array([0.0, np.log((all_positives + 1) / (all_negatives + 1)), 0.0])
    coefficients, loss = _logistic_regression(inputs, counts, targets, start)
    (scale, offset, bend), mean_loss = coefficients.tolist(), loss / counts.sum()
    if scale <= 0:  # the scores say nothing
        return decision, mean_loss
    return replace(decision, scale=scale, offset=offset, bend=max(bend, -MAX_FLATTENING * scale), knee=knee), mean_loss


def _logistic_regression(inputs: Doubles2D, counts: Array, targets: Doubles, start: Doubles) -> tuple[Doubles, float]:
    """By Newton's method. Column j of the inputs stands for `counts[j]` rows, of which `targets[j]` are positive."""

    def loss(coefficients: Doubles) -> float:
        return counts @ np.logaddexp(0, coefficients @ inputs) - targets @ (coefficients @ inputs)

    coefficients = start
    for _ in range(MAX_NEWTON_STEPS):
        predicted = sigmoid(coefficients @ inputs)
        hessian = (inputs * counts * predicted * (1 - predicted)) @ inputs.T + 1e-9 * np.eye(len(start))
        step = np.linalg.solve(hessian, inputs @ (counts * predicted - targets))
        coefficients = min((coefficients - step / shrinkage for shrinkage in STEP_SHRINKAGES), key=loss)
        if np.abs(step).max() < SIGMOID_TOLERANCE:
            break
    return coefficients, float(loss(coefficients))
