"""One config, from text to test scores."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import field

from tfidf_cli.data.batch import Batch
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED, OMITTED_IF_NONE
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.model import Model
from tfidf_cli.notes import silenced
from tfidf_cli.scoring.metrics import Metrics
from tfidf_cli.scoring.statistics import PairedDifference
from tfidf_cli.settings.sweep import Combination
from tfidf_cli.workflows.evaluate import Evaluation, TestedRows, summarize
from tfidf_cli.workflows.inputs import Data
from tfidf_cli.workflows.run.division import Division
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
    metrics: Metrics = field(metadata=OMITTED)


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
    def fold_results(self) -> list[FoldResult]:
        """One for each model that was tested."""
        return self.folds or [FoldResult(self.figures, self.evaluation.metrics)]


def run_experiment(combination: Combination, fitter: Fitter, division: Division, with_curve: bool) -> Experiment:
    started, config = time.perf_counter(), combination.config
    folds: list[FoldResult] = []
    if config.data.cv:
        result = fitter.train_and_test(division.everything, None)
        tested = _cross_validate(fitter, division, result.model.labels, folds)
    else:
        result = fitter.train_and_test(*division.parts[0])
        tested = result.tested
    evaluation = summarize(tested, result.model.labels)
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


def _cross_validate(
    fitter: Fitter, division: Division, labels: LabelSpace, folds: list[FoldResult]
) -> Iterator[Batch[TestedRows]]:
    """Yield the tested rows of every fold, and add each fold's own result to `folds`."""

    def test_fold(part: tuple[Data, Data]) -> tuple[FoldResult, list[Batch[TestedRows]]]:
        result = fitter.train_and_test(*part)
        tested = list(result.tested_as(labels.classes))
        with silenced():  # it will be said of all the folds together
            metrics = summarize(tested, labels).metrics
        return FoldResult(_figures(result, metrics), metrics), tested

    for fold, tested in map_fits(fitter.workers, test_fold, division.parts):
        folds.append(fold)
        yield from tested


def _figures(result: TrainedAndTested, metrics: Metrics) -> Figures:
    model = result.model
    return Figures(model.vectorizer.width, model.training.rows, metrics.rows, result.train_accuracy, metrics.accuracy)
