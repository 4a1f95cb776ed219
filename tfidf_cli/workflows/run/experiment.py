"""One config, from text to test scores."""

from __future__ import annotations

import time
from collections.abc import Hashable, Iterator
from dataclasses import field

from tfidf_cli.data.batch import Batch
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED, OMITTED_IF_NONE
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.model import Model
from tfidf_cli.notes import silenced
from tfidf_cli.scoring.gates import Numbers
from tfidf_cli.scoring.metrics import Metrics
from tfidf_cli.scoring.statistics import PairedDifference
from tfidf_cli.settings.sweep import Combination
from tfidf_cli.workflows.evaluate import Evaluation, TestedRows, summarize
from tfidf_cli.workflows.inputs import Data
from tfidf_cli.workflows.run.division import Division, test_rows_key
from tfidf_cli.workflows.run.expectations import Figures, expected_figures, unmet_expectations
from tfidf_cli.workflows.run.fitting import Fitter, TrainedAndTested, map_fits
from tfidf_cli.workflows.run.learning_curve import LearningCurve, learning_curve


@frozen
class DifferenceFromFirst:
    baseline: str
    accuracy: PairedDifference = field(metadata=FLATTENED)


@frozen
class FoldResult:
    figures: Figures = field(metadata=FLATTENED)
    overall: Numbers = field(metadata=FLATTENED)
    of_classes: Numbers = field(metadata=OMITTED)  # with names such as recall:LABEL

    @classmethod
    def of(cls, figures: Figures, metrics: Metrics) -> FoldResult:
        """A share of no rows is undefined here, as the 0 that `evaluate` reports would drag down a mean."""
        overall = {name: value for name, value in vars(metrics).items() if isinstance(value, int | float | None)}
        of_classes: Numbers = {}
        for label, own in metrics.classes.items():
            rows = {"precision": own.predicted, "recall": own.support, "f1": own.support + own.predicted}
            of_classes |= {f"{name}:{label}": value if rows.get(name, 1) else None for name, value in vars(own).items()}
        return cls(figures, overall, of_classes)

    @property
    def numbers(self) -> Numbers:
        return vars(self.figures) | self.overall | self.of_classes


@frozen
class Experiment:
    combination: Combination = field(metadata=OMITTED)
    model: Model | None = field(metadata=OMITTED)  # it is dropped once nothing needs it, as a sweep has many
    name: str
    sweep: dict[str, object] | None = field(metadata=OMITTED_IF_NONE)
    figures: Figures = field(metadata=FLATTENED)  # with folds, those of training are for the model on all rows
    tested_on: str
    folds: list[FoldResult] | None = field(metadata=OMITTED_IF_NONE)
    evaluation: Evaluation = field(metadata=FLATTENED)
    C: float | None
    gap: float
    seconds: float
    expected: dict[str, float]
    unmet: list[str]
    learning_curve: LearningCurve | None = field(metadata=OMITTED_IF_NONE)
    comparison: DifferenceFromFirst | None = field(default=None, metadata=OMITTED_IF_NONE)

    @property
    def abstains(self) -> bool:
        return getattr(self.evaluation.metrics, "coverage", 1) < 1

    @property
    def test_rows_key(self) -> Hashable:
        """Equal for experiments that were tested on the same rows."""
        return test_rows_key(self.combination.config), self.figures.test_rows

    @property
    def fold_results(self) -> list[FoldResult]:
        """One for each model that was tested."""
        return self.folds or [FoldResult.of(self.figures, self.evaluation.metrics)]


def run_experiment(combination: Combination, fitter: Fitter, division: Division, with_curve: bool) -> Experiment:
    started, config = time.perf_counter(), combination.config
    folds: list[FoldResult] = []
    if config.data.cv:
        result = fitter.train_and_test(division.final_training, None)
        validation = CrossValidation(fitter, division, result.model.labels)
        evaluation, folds = summarize(validation.tested(), result.model.labels), validation.folds
    else:
        result = fitter.train_and_test(*division.parts[0])
        evaluation = summarize(result.tested, result.model.labels)
    figures = _figures(result, evaluation.metrics)
    return Experiment(
        combination,
        result.model,
        config.name,
        combination.swept_values or None,
        figures,
        tested_on="test data" if config.data.test else "hold-out" if config.data.holdout else f"{len(folds)} folds",
        folds=folds or None,
        evaluation=evaluation,
        C=result.model.settings.C,
        gap=result.model.training.gap,
        seconds=round(time.perf_counter() - started, 3),
        expected=expected_figures(config.expect),
        unmet=unmet_expectations(figures, config.expect),
        learning_curve=learning_curve(fitter, division) if with_curve else None,
    )


class CrossValidation:
    """It passes on one fold's predictions at a time, as those of all the rows could be too large to hold."""

    def __init__(self, fitter: Fitter, division: Division, labels: LabelSpace) -> None:
        self.folds: list[FoldResult] = []  # of the folds that `tested` has reached
        self._fitter, self._parts, self._labels = fitter, division.parts, labels

    def tested(self) -> Iterator[Batch[TestedRows]]:
        for fold, tested in map_fits(self._fitter.workers, self._test_fold, self._parts):
            self.folds.append(fold)
            yield from tested

    def _test_fold(self, part: tuple[Data, Data]) -> tuple[FoldResult, list[Batch[TestedRows]]]:
        with silenced():  # notes are given once, for the fit on all rows and the test of all folds
            result = self._fitter.train_and_test(*part)
            tested = list(result.tested_as(self._labels.classes))
            metrics = summarize(tested, self._labels).metrics
        return FoldResult.of(_figures(result, metrics), metrics), tested


def _figures(result: TrainedAndTested, metrics: Metrics) -> Figures:
    model = result.model
    return Figures(model.vectorizer.width, model.training.rows, metrics.rows, result.train_accuracy, metrics.accuracy)
