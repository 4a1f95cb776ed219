"""What a person is shown of a model's scores. With many classes, it still fits on one screen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import astuple

from tfidf_cli.report.elements import SHOWN_ROWS, Element, Table
from tfidf_cli.scoring.metrics import MAX_CLASSES_WITH_ZEROS, Metrics, MultiLabelMetrics, SingleLabelMetrics

MAX_CLASSES_IN_FULL = 10
SHOWN_WEAKEST = 5


def scores(metrics: SingleLabelMetrics | MultiLabelMetrics) -> Iterator[Element]:
    names = ["macro_f1", "log_loss", "calibration_error", "roc_auc", "average_precision"]
    if len(metrics.classes) > MAX_CLASSES_IN_FULL:
        names[:0] = ["ndcg_at_5"] if isinstance(metrics, MultiLabelMetrics) else ["top_5_accuracy"]
    yield Table(None, [*headline(metrics), *((name, getattr(metrics, name)) for name in names)])
    if len(metrics.classes) > MAX_CLASSES_IN_FULL:
        yield weakest_classes(metrics, SHOWN_WEAKEST)
        if isinstance(metrics, SingleLabelMetrics) and len(metrics.classes) > MAX_CLASSES_WITH_ZEROS:
            confusions = metrics.commonest_confusions()[:SHOWN_WEAKEST]
            yield (
                Table(["true", "mistaken for", "rows"], confusions)
                if confusions
                else "No class was mistaken for another."
            )
        yield f"--json has all {len(metrics.classes):,} classes."
        return
    yield weakest_classes(metrics, len(metrics.classes))
    if isinstance(metrics, MultiLabelMetrics):
        return
    answers = next(iter(metrics.confusion.values()))
    yield Table(["true \\ predicted", *answers], [(name, *row.values()) for name, row in metrics.confusion.items()])
    if metrics.coverage < 1:
        step = math.ceil(len(metrics.coverage_curve) / SHOWN_ROWS)
        yield Table(
            ["min_confidence", "coverage", "answered_accuracy"], list(map(astuple, metrics.coverage_curve[::step]))
        )


def headline(metrics: SingleLabelMetrics | MultiLabelMetrics) -> list[tuple[str, object]]:
    """`accuracy` counts an abstention as an error, so a model that abstains is described by other figures."""
    accuracy = f"{metrics.accuracy:.4f} ± {metrics.standard_error:.4f} (standard error)"
    if isinstance(metrics, MultiLabelMetrics):
        top = [("precision_at_1", metrics.precision_at_1), ("micro_f1", metrics.micro_f1)]
        return [("rows", metrics.rows), ("accuracy", accuracy), *top]
    if metrics.coverage == 1:
        return [("rows", metrics.rows), ("accuracy", accuracy)]
    return [
        ("coverage", metrics.coverage),
        ("answered_accuracy", metrics.answered_accuracy),
        ("best_guess_accuracy", metrics.best_guess_accuracy),
        ("rows", metrics.rows),
    ]


def weakest_classes(metrics: Metrics, count: int) -> Table:
    """By F1, lowest first. Classes that were neither present nor predicted come last."""
    ranked = sorted(
        metrics.classes.items(),
        key=lambda item: (not item[1].support + item[1].predicted, item[1].f1, -item[1].support),
    )
    headings = ["class" if count >= len(ranked) else "weakest class", "precision", "recall", "f1", "support"]
    rows = [[name, figures.precision, figures.recall, figures.f1, figures.support] for name, figures in ranked[:count]]
    if isinstance(metrics, SingleLabelMetrics) and len(ranked) > MAX_CLASSES_IN_FULL:
        commonest_mistake = {true: answer for true, answer, _ in reversed(metrics.commonest_confusions())}
        headings.append("most mistaken for")
        for row, (name, _) in zip(rows, ranked, strict=False):
            row.append(commonest_mistake.get(name))
    return Table(headings, rows)
