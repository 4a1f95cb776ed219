"""Adding up the metrics batch by batch, so that memory stays constant."""

from __future__ import annotations

from collections import Counter

import numpy as np

from tfidf_cli.data.labels import Labels
from tfidf_cli.errors import DataError, no_rows_error
from tfidf_cli.runtime.array_types import Array, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import pack_pairs, unpack_pairs
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.scoring.confidence_bins import ConfidenceBins
from tfidf_cli.scoring.metrics import (
    MAX_CLASSES_WITH_ZEROS,
    ClassMetrics,
    CoveragePoint,
    Metrics,
    MultiLabelMetrics,
    SingleLabelMetrics,
)
from tfidf_cli.scoring.predictions import Predictions, negative_log
from tfidf_cli.scoring.ranking import Ranking
from tfidf_cli.scoring.statistics import standard_error, wilson_interval
from tfidf_cli.scoring.top_ranks import TopRanks

CALIBRATION_BINS, COVERAGE_BINS = 15, 100


class Scorecard:
    def __init__(self, classes: list[str], multi_label: bool, with_ranking: bool = True) -> None:
        """Unless `with_ranking`, the costliest figures, ROC AUC and average precision, are left undefined."""
        self._classes, self._multi_label, self._with_ranking = classes, multi_label, with_ranking
        self._label_ids = {name: at for at, name in enumerate(classes)}  # grows by labels that the model lacks
        self._abstain_label: str | None = None
        self._rows = self._correct = self._best_guess_correct = self._answered = self._answered_correct = 0
        self._loss, self._loss_terms = 0.0, 0
        self._support: Counter[int] = Counter()  # these three are by label id
        self._predicted: Counter[int] = Counter()
        self._true_positives: Counter[int] = Counter()
        self._confusion: Counter[int] = Counter()  # by the packed pair (true label, answer)
        self._calibration, self._coverage = ConfidenceBins(CALIBRATION_BINS), ConfidenceBins(COVERAGE_BINS)
        self._ranking, self._top_ranks = Ranking(), TopRanks()

    def add(self, predictions: Predictions, truth: Labels) -> Mask:
        """Count a batch, and return which rows are correct. Where the model abstains, its best guess counts."""
        if truth.is_multi_label and not self._multi_label:
            raise DataError("The model gives one label, but some rows have several or none. Train it on such data.")
        answers = predictions.answers
        for name in (*truth.counts(), *answers.names):
            self._label_ids.setdefault(name, len(self._label_ids))
        names = list(self._label_ids)
        true_ids, answer_ids = truth.positions_in(names), answers.positions_in(names)
        known_labels = truth.positions_in(self._classes)
        is_correct, best_guess_is_correct = predictions.are_correct(truth), true_ids.holds(predictions.best)

        self._rows += len(truth)
        self._correct += int(is_correct.sum())
        self._best_guess_correct += int(best_guess_is_correct.sum())
        self._support.update(_value_counts(true_ids.items))
        self._predicted.update(_value_counts(answer_ids.items))
        is_true_positive = answer_ids.are_also_in(true_ids) if self._multi_label else is_correct
        self._true_positives.update(_value_counts(answer_ids.items[is_true_positive]))
        self._calibration.add(predictions.confidence, best_guess_is_correct)
        self._add_log_loss(predictions.probabilities, known_labels)
        self._top_ranks.add(predictions.probabilities, known_labels, true_ids.lengths)
        if self._with_ranking:
            self._ranking.add(predictions.probabilities, known_labels)
        if not self._multi_label:
            pairs = pack_pairs(true_ids.items.astype(np.int64), answer_ids.items.astype(np.int64))
            self._confusion.update(_value_counts(pairs))
            self._coverage.add(predictions.confidence, best_guess_is_correct)
            self._add_abstentions(predictions, is_correct)
        return is_correct if self._multi_label else best_guess_is_correct

    def _add_log_loss(self, probabilities: ClassTable, labels: IntLists) -> None:
        of_labels = probabilities.at_labels(labels)
        self._loss += negative_log(of_labels).sum(dtype=np.float64)
        self._loss_terms += len(labels) * len(self._classes) if self._multi_label else len(of_labels)
        if self._multi_label:  # every other label counts too, for being absent
            self._loss += float(
                negative_log(1 - probabilities.values).sum(axis=0, dtype=np.float64) @ probabilities.classes_per_column
            )
            self._loss -= negative_log(1 - of_labels).sum(dtype=np.float64)

    def _add_abstentions(self, predictions: Predictions, is_correct: Mask) -> None:
        if predictions.abstained is not None:
            self._abstain_label = predictions.abstain_label
            is_correct = is_correct[~predictions.abstained]
        self._answered += len(is_correct)
        self._answered_correct += int(is_correct.sum())

    def metrics(self) -> SingleLabelMetrics | MultiLabelMetrics:
        if not self._rows:
            raise no_rows_error(labelled=True)
        common, ranks = self._common_metrics(), self._top_ranks
        best_guess_accuracy = self._best_guess_correct / self._rows
        if self._multi_label:
            return MultiLabelMetrics(
                **vars(common),
                precision_at_1=best_guess_accuracy,
                precision_at_3=ranks.hits_per_row(3) / 3,
                precision_at_5=ranks.hits_per_row(5) / 5,
                ndcg_at_3=ranks.ndcg(3),
                ndcg_at_5=ranks.ndcg(5),
            )
        coverage_curve = self._coverage.coverage_curve()
        return SingleLabelMetrics(
            **vars(common),
            coverage=self._answered / self._rows,
            answered_accuracy=self._answered_correct / self._answered if self._answered else None,
            best_guess_accuracy=best_guess_accuracy,
            top_3_accuracy=ranks.hits_per_row(3),
            top_5_accuracy=ranks.hits_per_row(5),
            coverage_auc=_area_under(coverage_curve),
            coverage_curve=coverage_curve,
            confusion=self._confusion_matrix(list(common.classes)),
        )

    def _common_metrics(self) -> Metrics:
        accuracy, classes = self._correct / self._rows, self._class_metrics()
        present = [metrics for metrics in classes.values() if metrics.support or metrics.predicted]
        ranked = [metrics for metrics in classes.values() if metrics.roc_auc is not None]
        if len(self._classes) == 2 and not self._multi_label:
            ranked = sorted(ranked, key=lambda metrics: -metrics.support)[-1:]  # the rarer class is the one sought
        return Metrics(
            rows=self._rows,
            accuracy=accuracy,
            standard_error=standard_error(accuracy, self._rows),
            accuracy_interval=wilson_interval(accuracy, self._rows),
            macro_f1=_mean([metrics.f1 for metrics in present]),
            micro_f1=_ratio(2 * self._true_positives.total(), self._support.total() + self._predicted.total()),
            log_loss=float(self._loss / self._loss_terms) if self._loss_terms else None,
            roc_auc=_mean([metrics.roc_auc for metrics in ranked]),
            average_precision=_mean([metrics.average_precision for metrics in ranked]),
            calibration_error=self._calibration.calibration_error(),
            calibration=self._calibration.calibration(),
            classes=classes,
            unseen_labels={name: metrics.support for name, metrics in classes.items() if self._is_unseen(name)},
        )

    def _class_metrics(self) -> dict[str, ClassMetrics]:
        """For the model's classes, and for any other label that a row has."""
        areas = dict(enumerate(self._ranking.areas(len(self._classes))))
        metrics = {}
        for name, label in self._label_ids.items():
            true_positives, support, predicted = (
                self._true_positives[label],
                self._support[label],
                self._predicted[label],
            )
            if support or label < len(self._classes):
                roc_auc, average_precision = areas.get(label) or (None, None)
                metrics[name] = ClassMetrics(
                    precision=_ratio(true_positives, predicted),
                    recall=_ratio(true_positives, support),
                    f1=_ratio(2 * true_positives, support + predicted),
                    support=support,
                    predicted=predicted,
                    roc_auc=roc_auc,
                    average_precision=average_precision,
                )
        return metrics

    def _confusion_matrix(self, true_labels: list[str]) -> dict[str, dict[str, int]]:
        names, shown = list(self._label_ids), set(true_labels)
        answers = [name for label, name in enumerate(names) if name in shown or self._predicted[label]]
        zeros = dict.fromkeys(answers, 0) if len(true_labels) <= MAX_CLASSES_WITH_ZEROS else {}
        matrix = {name: dict(zeros) for name in true_labels}
        true_ids, answer_ids = unpack_pairs(np.array(list(self._confusion), np.int64))
        for true, answer, rows in zip(true_ids.tolist(), answer_ids.tolist(), self._confusion.values(), strict=True):
            matrix[names[true]][names[answer]] = rows
        return matrix

    def _is_unseen(self, name: str) -> bool:
        return self._label_ids[name] >= len(self._classes) and name != self._abstain_label


def _area_under(curve: list[CoveragePoint]) -> float:
    """By trapezoids. The curve is taken to be level up to its lowest coverage."""
    coverages, accuracies = zip(*sorted((point.coverage, point.answered_accuracy) for point in curve), strict=True)
    return float(np.trapezoid([accuracies[0], *accuracies], [0, *coverages]))


def _value_counts(values: Array) -> dict[int, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def _mean(values: list[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined) if defined else None
