"""Accuracy against confidence: the calibration error, and the trade of coverage for accuracy."""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Floats, Mask
from tfidf_cli.scoring.metrics import CalibrationBin, CoveragePoint


class ConfidenceBins:
    """Sums over the rows in each of some equal ranges of confidence."""

    def __init__(self, bins: int) -> None:
        self._bins = bins
        self._rows, self._correct, self._confidence = np.zeros((3, bins))

    def add(self, confidence: Floats, is_correct: Mask) -> None:
        bin_of_row = np.minimum((confidence.astype(np.float64) * self._bins).astype(np.intp), self._bins - 1)
        self._rows += np.bincount(bin_of_row, minlength=self._bins)
        self._correct += np.bincount(bin_of_row, is_correct, self._bins)
        self._confidence += np.bincount(bin_of_row, confidence, self._bins)

    def calibration_error(self) -> float:
        return float(np.abs(self._correct - self._confidence).sum() / self._rows.sum())

    def calibration(self) -> list[CalibrationBin]:
        sums = zip(self._rows.tolist(), self._confidence.tolist(), self._correct.tolist(), strict=True)
        return [
            CalibrationBin(int(rows), confidence / rows, correct / rows) for rows, confidence, correct in sums if rows
        ]

    def coverage_curve(self) -> list[CoveragePoint]:
        """The result of answering only from the lower edge of each bin upward."""
        rows, correct = (np.cumsum(sums[::-1])[::-1].tolist() for sums in (self._rows, self._correct))
        return [
            CoveragePoint(lowest / self._bins, rows[lowest] / rows[0], correct[lowest] / rows[lowest])
            for lowest in np.flatnonzero(self._rows).tolist()
        ]
