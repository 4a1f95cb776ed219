"""The charts in `charts.html`, for the page or as SVG files."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

import jinja2

from tfidf_cli.files import atomic_write
from tfidf_cli.frozen import frozen
from tfidf_cli.notes import note
from tfidf_cli.report.experiments import curve_advice
from tfidf_cli.report.text import printable
from tfidf_cli.scoring.metrics import MAX_CLASSES_WITH_ZEROS, Metrics, SingleLabelMetrics

if TYPE_CHECKING:
    from tfidf_cli.workflows.run.learning_curve import LearningCurve

CHARTS = ("confusion", "calibration", "coverage", "learning_curve")  # the macros of `charts.html`
# The confusion matrix, in pixels
MATRIX_WIDTH, SMALLEST_CELL, LARGEST_CELL, LARGEST_FONT, LABEL_PADDING = 840, 11, 72, 13, 12
LABEL_CHARACTERS, AXIS_NAME_CHARACTERS, CHARACTER_WIDTH_IN_EMS = 32, 7, 0.62


@frozen
class ConfusionCell:
    x: int
    y: int
    true: str
    answer: str
    rows: int
    shade: float  # the square root of its share of the row, so that rare confusions still show


@frozen
class HeatMap:
    rows: list[str]
    columns: list[str]
    cells: list[ConfusionCell]
    size: int  # of a cell
    font: int
    margin: int  # for the labels

    @classmethod
    def of(cls, metrics: Metrics) -> HeatMap | None:
        """None for several labels in a row, or for too many classes to draw."""
        if not isinstance(metrics, SingleLabelMetrics) or len(metrics.classes) > MAX_CLASSES_WITH_ZEROS:
            return None
        confusion = metrics.confusion
        columns = list(next(iter(confusion.values())))
        size = min(max(MATRIX_WIDTH // len(columns), SMALLEST_CELL), LARGEST_CELL)
        font = min(size - 2, LARGEST_FONT)
        cells = [
            ConfusionCell(x, y, true, answer, rows, round(math.sqrt(rows / sum(answers.values())), 2))
            for y, (true, answers) in enumerate(confusion.items())
            for x, (answer, rows) in enumerate(answers.items())
            if rows
        ]
        longest_label = min(max(*map(len, columns), AXIS_NAME_CHARACTERS), LABEL_CHARACTERS)
        return cls(
            list(confusion),
            columns,
            cells,
            size,
            font,
            round(longest_label * font * CHARACTER_WIDTH_IN_EMS) + LABEL_PADDING,
        )


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tfidf_cli.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value, keep="\n\t") if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda share: "-" if share is None else f"{share:.1%}",
        "decimal": lambda value: "-" if value is None else f"{value:.3f}",
        "count": "{:,}".format,
        "log_scale": _on_log_scale,
        "advice": curve_advice,
    }
    return environment


def _on_log_scale(numbers: Iterable[float]) -> list[float]:
    """From 0 for the lowest to 1 for the highest."""
    logs = list(map(math.log, numbers))
    return [(own - min(logs)) / (max(logs) - min(logs) or 1) for own in logs]


def plot_paths(folder: str, name: str = "") -> dict[str, str]:
    """The file of each chart. It starts with the name, if there is one."""
    start = f"{folder.removesuffix('/')}/{name}{'-' if name else ''}"  # it may be a URL
    return {chart: f"{start}{chart.replace('_', '-')}.svg" for chart in CHARTS}


def write_plots(paths: dict[str, str], metrics: Metrics, curve: LearningCurve | None = None) -> None:
    has_one_label = isinstance(metrics, SingleLabelMetrics)
    subjects = {
        "confusion": HeatMap.of(metrics),
        "calibration": metrics,
        "coverage": metrics if has_one_label else None,
        "learning_curve": curve,
    }
    if not has_one_label:
        note("A multi-label model has no confusion matrix or coverage curve to plot.")
    elif not subjects["confusion"]:
        note(f"Past {MAX_CLASSES_WITH_ZEROS} classes, the confusion matrix is not plotted. --json has its cells.")
    macros = templates().get_template("charts.html").module
    for chart, subject in subjects.items():
        if subject:
            with atomic_write(paths[chart]) as stream:
                stream.write(getattr(macros, chart)(subject).encode())
