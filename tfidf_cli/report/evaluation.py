"""What a person is shown of a model's scores."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import astuple

from tfidf_cli.report.elements import SHOWN_ROWS, Element, Table
from tfidf_cli.scoring.metrics import MultiLabelMetrics, SingleLabelMetrics

SHOWN_CONFUSIONS = 15
MAX_CLASSES_IN_MATRIX = 10


def scores(metrics: SingleLabelMetrics | MultiLabelMetrics) -> Iterator[Element]:
    abstains = isinstance(metrics, SingleLabelMetrics) and metrics.coverage < 1
    names = ["macro_f1", "log_loss", "calibration_error", "roc_auc", "average_precision"]
    if isinstance(metrics, MultiLabelMetrics):
        names = ["precision_at_1", "micro_f1", *names]
    elif abstains:
        names = ["coverage", "answered_accuracy", *names]
    accuracy = f"{metrics.accuracy:.4f} ± {metrics.standard_error:.4f} (standard error)"
    yield Table(
        None, [("rows", metrics.rows), ("accuracy", accuracy), *((name, getattr(metrics, name)) for name in names)]
    )
    yield Table(
        ["class", "precision", "recall", "f1", "support"],
        [(name, own.precision, own.recall, own.f1, own.support) for name, own in metrics.classes.items()],
    )
    if isinstance(metrics, MultiLabelMetrics):
        return
    if len(metrics.classes) <= MAX_CLASSES_IN_MATRIX:
        answers = next(iter(metrics.confusion.values()))
        yield Table(["true \\ predicted", *answers], [(name, *row.values()) for name, row in metrics.confusion.items()])
    else:
        yield Table(["true", "predicted", "rows"], metrics.commonest_confusions()[:SHOWN_CONFUSIONS], "Most confused")
    if abstains:
        step = math.ceil(len(metrics.coverage_curve) / SHOWN_ROWS)
        yield Table(
            ["min_confidence", "coverage", "answered_accuracy"], list(map(astuple, metrics.coverage_curve[::step]))
        )
