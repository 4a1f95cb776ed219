"""Every figure that `evaluate` reports, summed batch by batch so that memory stays constant."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from tfidf_cli.corpus.labels import Labels
from tfidf_cli.errors import DataError, no_rows
from tfidf_cli.native import Flags, Floats
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.scoring.ranking import Ranking
from tfidf_cli.scoring.statistics import standard_error, wilson_interval

CALIBRATION_BINS, COVERAGE_BINS = 15, 100
SMALLEST_PROBABILITY = np.float32(1e-15)


class Bins:
    """Rows, right answers and summed confidence, in equal steps of confidence."""

    def __init__(self, count: int) -> None:
        self.sums = np.zeros((3, count))

    def add(self, confidence: Floats, right: Flags) -> None:
        count = self.sums.shape[1]
        bins = np.minimum((confidence.astype(np.float64) * count).astype(np.intp), count - 1)
        self.sums += [np.bincount(bins, weights, count) for weights in (None, right, confidence)]

    def calibration(self) -> dict[str, Any]:
        rows, right, confidence = self.sums
        points = [{"rows": int(n), "confidence": c / n, "accuracy": r / n} for n, r, c in self.sums.T.tolist() if n]
        return {"calibration_error": float(np.abs(right - confidence).sum() / rows.sum()), "calibration": points}

    def coverage_curve(self) -> list[dict[str, float]]:
        rows, right, _ = np.cumsum(self.sums[:, ::-1], axis=1)[:, ::-1].tolist()
        return [
            {
                "min_confidence": at / len(rows),
                "coverage": rows[at] / rows[0],
                "answered_accuracy": right[at] / rows[at],
            }
            for at in np.flatnonzero(self.sums[0]).tolist()
        ]


class Scorecard:
    def __init__(self, classes: list[str], multi_label: bool, ranks: bool = True) -> None:
        """Without `ranks`, the costliest figures, ROC AUC and average precision, are left undefined."""
        self.classes, self.multi_label, self._ranks = classes, multi_label, ranks
        self._places = {name: place for place, name in enumerate(classes)}  # grows by labels that the model lacks
        self._sums: Counter[str] = Counter()
        self._support: Counter[int] = Counter()
        self._answered: Counter[int] = Counter()
        self._hits: Counter[int] = Counter()
        self._confusion: Counter[int] = Counter()  # true << 32 | answered
        self._calibration, self._coverage, self._ranking = (Bins(CALIBRATION_BINS), Bins(COVERAGE_BINS), Ranking())
        self._abstain_label: str | None = None

    def add(self, predictions: Predictions, truth: Labels) -> Flags:
        """Count a batch, and say which of its answers are right."""
        if not self.multi_label and (truth.ids.lengths != 1).any():
            raise DataError("The model gives one label, but some rows have several or none. Train it on such data.")
        answers = predictions.answers
        for name in (*truth.counts(), *answers.names):
            self._places.setdefault(name, len(self._places))
        true, answered = truth.among(list(self._places)), answers.among(list(self._places))
        is_true = true.grid(len(self._places))
        known = np.ascontiguousarray(is_true[:, : len(self.classes)])
        best_is_right, right = known[np.arange(len(truth)), predictions.best], predictions.are_right(truth)
        self._support.update(_counts(true.items))
        self._answered.update(_counts(answered.items))
        self._hits.update(_counts(answered.items[is_true[answered.owners(), answered.items]]))
        self._sums.update(rows=len(truth), right=int(right.sum()), best_right=int(best_is_right.sum()))
        self._calibration.add(predictions.confidence, best_is_right)
        if self._ranks:
            self._ranking.add(predictions.probabilities, known)
        given = predictions.probabilities[known]
        if self.multi_label:
            given = np.where(known, predictions.probabilities, 1 - predictions.probabilities)
        else:
            self._confusion.update(_counts(true.items.astype(np.int64) << 32 | answered.items))
            self._coverage.add(predictions.confidence, best_is_right)
            spoke = np.ones(len(truth), bool) if predictions.abstained is None else ~predictions.abstained
            self._sums.update(spoke=int(spoke.sum()), spoke_right=int(right[spoke].sum()))
        loss = -np.log(np.maximum(given, SMALLEST_PROBABILITY)).sum(dtype=np.float64)
        self._sums.update({"loss": loss, "losses": given.size})
        if predictions.abstained is not None:
            self._abstain_label = predictions.abstain_label
        return right

    def report(self) -> dict[str, Any]:
        sums, rows = self._sums, self._sums["rows"]
        if not rows:
            raise no_rows(labelled=True)
        accuracy, classes = sums["right"] / rows, self._class_reports()
        present = [each for each in classes.values() if each["support"] or each["predicted"]]
        ranked = [each for each in classes.values() if each["roc_auc"] is not None]
        if len(self.classes) == 2 and not self.multi_label:
            ranked = sorted(ranked, key=lambda each: -each["support"])[-1:]  # the rarer class is the one sought
        report = {
            "rows": rows,
            "accuracy": accuracy,
            "standard_error": standard_error(accuracy, rows),
            "accuracy_interval": wilson_interval(accuracy, rows),
            "macro_f1": _mean(present, "f1"),
            "micro_f1": _ratio(2 * self._hits.total(), self._support.total() + self._answered.total()),
            "log_loss": float(sums["loss"] / sums["losses"]) if sums["losses"] else None,
            "roc_auc": _mean(ranked, "roc_auc"),
            "average_precision": _mean(ranked, "average_precision"),
            **self._calibration.calibration(),
            "classes": classes,
            "unseen_labels": {name: each["support"] for name, each in classes.items() if self._is_unseen(name)},
        }
        if self.multi_label:
            return report | {"precision_at_1": sums["best_right"] / rows}
        names = {name: at for name, at in self._places.items() if name in classes or self._answered[at]}
        return report | {
            "coverage": sums["spoke"] / rows,
            "answered_accuracy": sums["spoke_right"] / sums["spoke"] if sums["spoke"] else None,
            "best_guess_accuracy": sums["best_right"] / rows,
            "coverage_curve": self._coverage.coverage_curve(),
            "confusion": {
                name: {other: self._confusion[self._places[name] << 32 | at] for other, at in names.items()}
                for name in classes
            },
        }

    def _is_unseen(self, name: str) -> bool:
        return self._places[name] >= len(self.classes) and name != self._abstain_label

    def _class_reports(self) -> dict[str, dict[str, Any]]:
        areas = dict(enumerate(self._ranking.areas(len(self.classes))))
        reports = {}
        for name, at in self._places.items():
            hits, support, answered = self._hits[at], self._support[at], self._answered[at]
            if support or at in areas:
                auc, average_precision = areas.get(at) or (None, None)
                reports[name] = {
                    "precision": _ratio(hits, answered),
                    "recall": _ratio(hits, support),
                    "f1": _ratio(2 * hits, support + answered),
                    "support": support,
                    "predicted": answered,
                    "roc_auc": auc,
                    "average_precision": average_precision,
                }
        return reports


def _counts(values: np.ndarray) -> dict[int, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def _mean(reports: list[dict[str, Any]], name: str) -> float | None:
    return sum(report[name] for report in reports) / len(reports) if reports else None
