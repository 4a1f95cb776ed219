"""The figures that `evaluate` reports. Their names are the keys of its JSON. None means undefined on this data."""

from __future__ import annotations

from tfidf_cli.frozen import frozen

MAX_CLASSES_WITH_ZEROS = 200  # with more, `confusion` lists only the cells that are not 0


@frozen
class ClassMetrics:
    precision: float
    recall: float
    f1: float
    support: int
    predicted: int
    roc_auc: float | None
    average_precision: float | None


@frozen
class CalibrationBin:
    rows: int
    confidence: float  # on average
    accuracy: float


@frozen
class CoveragePoint:
    min_confidence: float
    coverage: float
    answered_accuracy: float


@frozen
class Metrics:
    rows: int
    accuracy: float
    standard_error: float
    accuracy_interval: tuple[float, float]
    macro_f1: float | None
    micro_f1: float
    log_loss: float | None
    roc_auc: float | None
    average_precision: float | None
    calibration_error: float
    calibration: list[CalibrationBin]
    classes: dict[str, ClassMetrics]
    unseen_labels: dict[str, int]  # rows with each label that training lacked


@frozen
class SingleLabelMetrics(Metrics):
    coverage: float
    answered_accuracy: float | None
    best_guess_accuracy: float
    top_3_accuracy: float  # the share of rows whose label is among the three most probable
    top_5_accuracy: float
    coverage_auc: float  # answered accuracy, averaged over every coverage
    coverage_curve: list[CoveragePoint]
    confusion: dict[str, dict[str, int]]  # rows by true label, then by answer

    def commonest_confusions(self) -> list[tuple[str, str, int]]:
        """(true label, answer, rows) for each kind of mistake. Abstentions are left out."""
        mistakes = [
            (true, answer, rows)
            for true, answers in self.confusion.items()
            for answer, rows in answers.items()
            if rows and answer != true and answer in self.classes
        ]
        return sorted(mistakes, key=lambda mistake: -mistake[2])


@frozen
class MultiLabelMetrics(Metrics):
    precision_at_1: float
    precision_at_3: float
    precision_at_5: float
    ndcg_at_3: float
    ndcg_at_5: float
