"""An evaluation as one HTML page, with no scripts and nothing to fetch."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tfidf_cli.files import StrPath, atomic_write
from tfidf_cli.frozen import frozen
from tfidf_cli.models.model import Model
from tfidf_cli.report.charts import HeatMap, templates
from tfidf_cli.report.summaries import highlighted
from tfidf_cli.report.text import shown_term
from tfidf_cli.scoring.metrics import MAX_CLASSES_WITH_ZEROS, ClassMetrics, SingleLabelMetrics
from tfidf_cli.scoring.statistics import wilson_interval
from tfidf_cli.workflows.evaluate import Evaluation, Mistake
from tfidf_cli.workflows.explain import Explainer, can_explain

if TYPE_CHECKING:
    from tfidf_cli.report.results import Results
    from tfidf_cli.workflows.run.learning_curve import LearningCurve

TOP_TERMS = 8
SHOWN_OF_MANY = 50  # weakest classes and commonest confusions, where there are too many classes to show all
SHOWN_PIECES, SHOWN_PIECE_CHARACTERS = 300, 500  # of a mistake's text; pieces are words and the spaces between them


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
    learning_curve: LearningCurve | None = None
    folds: int = 0

    @property
    def how_tested(self) -> str:
        return f" by {self.folds}-fold cross-validation, each by a model trained without it" if self.folds else ""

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
        return HeatMap.of(self.evaluation.metrics)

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


def write_page(path: StrPath, sections: Sequence[Section], results: Results | None = None) -> None:
    """It opens with the results, if there are any."""
    page = templates().get_template("page.html").render(sections=sections, results=results)
    with atomic_write(path) as stream:
        stream.write(page.encode())
