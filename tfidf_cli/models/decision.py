"""From scores to probabilities and answers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.native import Flags, FloatGrid
from tfidf_cli.scoring.predictions import Predictions

ABSTAIN = "ABSTAIN"


def class_scores(scores: FloatGrid) -> FloatGrid:
    """Of exclusive classes: two of them share one column, in which the first scores 0."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def softmax(scores: np.ndarray) -> np.ndarray:
    by_class = np.array(scores.T, order="C")  # NumPy is slow at reducing along a short axis
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= by_class.sum(axis=0)
    return np.ascontiguousarray(by_class.T)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-scores, 80)))


@dataclass(frozen=True)
class Decision:
    """Probabilities are softmax(scale * scores) or, for multi-label, a sigmoid of each score alone.

    That is sigmoid(scale * score + offset + bend * max(score - knee, 0)): most scores are far below zero, and
    one slope cannot fit both them and the few that matter.
    """

    scale: float = 1.0
    offset: float = 0.0
    bend: float = 0.0
    knee: float = 0.0
    thresholds: list[float] | None = None  # one for each class; only multi-label models have them
    at_least_one: bool = False  # multi-label: the best guess is always among the answers
    favoured: int | None = None  # a class that is the answer exactly when its probability reaches...
    favoured_threshold: float = 0.5
    min_confidence: float | None = None  # abstain below this
    abstain_label: str = ABSTAIN

    @property
    def multi_label(self) -> bool:
        return self.thresholds is not None

    def probabilities(self, scores: FloatGrid) -> FloatGrid:
        scaled = scores * np.float32(self.scale)
        if not self.multi_label:
            return softmax(class_scores(scaled))
        return sigmoid(scaled + self.offset + self.bend * np.maximum(scores - self.knee, 0))

    def predict(self, scores: FloatGrid, unknown: Flags, classes: list[str]) -> Predictions:
        probabilities, rows = self.probabilities(scores), np.arange(len(scores))
        ranks = scores if self.multi_label else class_scores(scores)
        best = ranks.argmax(axis=1)
        if self.thresholds is not None:
            chosen = probabilities >= np.array(self.thresholds, np.float32)
            if self.at_least_one:
                chosen[rows, best] |= ~chosen.any(axis=1) & (best != self.favoured)
            return Predictions(classes, probabilities, best, unknown, Lists.from_grid(chosen))
        if self.favoured is not None:
            others = np.where(np.arange(len(classes)) == self.favoured, -np.inf, ranks).argmax(axis=1)
            best = np.where(probabilities[:, self.favoured] >= self.favoured_threshold, self.favoured, others)
        abstained = None if self.min_confidence is None else unknown | (probabilities[rows, best] < self.min_confidence)
        return Predictions(classes, probabilities, best, unknown, None, abstained, self.abstain_label)
