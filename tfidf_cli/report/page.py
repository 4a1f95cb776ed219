"""An evaluation as one HTML page, with no scripts and nothing to fetch."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from functools import cached_property

import jinja2

from tfidf_cli.files import StrPath, atomic_write
from tfidf_cli.frozen import frozen
from tfidf_cli.models.model import Model
from tfidf_cli.report.summaries import highlighted
from tfidf_cli.report.text import printable, shown_term
from tfidf_cli.scoring.metrics import MAX_CLASSES_WITH_ZEROS, ClassMetrics, SingleLabelMetrics
from tfidf_cli.scoring.statistics import wilson_interval
from tfidf_cli.workflows.evaluate import Evaluation, Mistake
from tfidf_cli.workflows.explain import Explainer, can_explain

TOP_TERMS = 8
SHOWN_OF_MANY = 50  # weakest classes and commonest confusions, where there are too many classes to show all
SHOWN_PIECES, SHOWN_PIECE_CHARACTERS = 300, 500  # of a mistake's text; pieces are words and the spaces between them
# The confusion matrix, in pixels
MATRIX_WIDTH, SMALLEST_CELL, LARGEST_CELL, LARGEST_FONT, LABEL_PADDING = 840, 11, 72, 13, 12
LABEL_CHARACTERS, CHARACTER_WIDTH_IN_EMS = 32, 0.62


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
    def of(cls, confusion: dict[str, dict[str, int]]) -> HeatMap:
        columns = list(next(iter(confusion.values())))
        size = min(max(MATRIX_WIDTH // len(columns), SMALLEST_CELL), LARGEST_CELL)
        font = min(size - 2, LARGEST_FONT)
        cells = [
            ConfusionCell(x, y, true, answer, rows, round(math.sqrt(rows / sum(answers.values())), 2))
            for y, (true, answers) in enumerate(confusion.items())
            for x, (answer, rows) in enumerate(answers.items())
            if rows
        ]
        longest_label = min(max(map(len, columns)), LABEL_CHARACTERS)
        return cls(
            list(confusion),
            columns,
            cells,
            size,
            font,
            round(longest_label * font * CHARACTER_WIDTH_IN_EMS) + LABEL_PADDING,
        )


@frozen
class ShownMistake:
    mistake: Mistake
    pieces: list[tuple[str, float]]
    is_cut_short: bool


@frozen
class Section:
    """One model's part of the page. The template reads these properties."""

    name: str
    model: Model
    evaluation: Evaluation

    @property
    def title(self) -> str:
        return os.path.basename(self.name)

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        metrics = self.evaluation.metrics
        shares = {"accuracy": (metrics.accuracy, metrics.rows)}
        if isinstance(metrics, SingleLabelMetrics):
            shares["coverage"] = metrics.coverage, metrics.rows
            if metrics.answered_accuracy is not None:
                shares["answered_accuracy"] = metrics.answered_accuracy, round(metrics.coverage * metrics.rows)
        else:
            shares["precision_at_1"] = metrics.precision_at_1, metrics.rows
        return {name: wilson_interval(share, rows) for name, (share, rows) in shares.items()}

    @cached_property
    def recall_intervals(self) -> dict[str, tuple[float, float]]:
        classes = self.evaluation.metrics.classes
        return {label: wilson_interval(own.recall, own.support) for label, own in classes.items() if own.support}

    @property
    def weakest_first(self) -> list[tuple[str, ClassMetrics]]:
        classes = self.evaluation.metrics.classes.items()
        ranked = sorted(classes, key=lambda item: (not item[1].support, item[1].f1, -item[1].support))
        return ranked[:SHOWN_OF_MANY] if self.has_many_classes else ranked

    @property
    def has_many_classes(self) -> bool:
        return len(self.evaluation.metrics.classes) > MAX_CLASSES_WITH_ZEROS

    @property
    def commonest_confusions(self) -> list[tuple[str, str, int]]:
        """These take the place of a heat map that would be too large."""
        metrics = self.evaluation.metrics
        if isinstance(metrics, SingleLabelMetrics) and self.has_many_classes:
            return metrics.commonest_confusions()[:SHOWN_OF_MANY]
        return []

    @cached_property
    def heat_map(self) -> HeatMap | None:
        metrics = self.evaluation.metrics
        return (
            HeatMap.of(metrics.confusion)
            if isinstance(metrics, SingleLabelMetrics) and not self.has_many_classes
            else None
        )

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        shown = [label for label, _ in self.weakest_first if label in self.model.labels.classes]
        if self._explainer is None:
            return {label: [] for label in shown}
        top = self._explainer.top_terms(shown, TOP_TERMS).classes
        return {label: [shown_term(term.term, term.analyzer) for term in terms] for label, terms in top.items()}

    @cached_property
    def mistakes(self) -> list[ShownMistake]:
        return [self._shown(mistake) for mistake in self.evaluation.mistakes]

    @cached_property
    def _explainer(self) -> Explainer | None:
        return Explainer(self.model) if can_explain(self.model) else None

    def _shown(self, mistake: Mistake) -> ShownMistake:
        pieces = (
            highlighted(self._explainer.explain(mistake.texts, mistake.predicted)).pieces if self._explainer else []
        )
        pieces = pieces or [(mistake.texts.joined().tolist()[0], 0.0)]
        shown = [(text[:SHOWN_PIECE_CHARACTERS], round(strength, 2)) for text, strength in pieces[:SHOWN_PIECES]]
        return ShownMistake(mistake, shown, is_cut_short=len(pieces) > SHOWN_PIECES)


def write_page(path: StrPath, sections: Sequence[Section]) -> None:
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
    }
    page = environment.get_template("page.html").render(sections=sections)
    with atomic_write(path) as stream:
        stream.write(page.encode())
