"""What a person is shown of the results of `run`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tfidf_cli.phrases import plural
from tfidf_cli.report.elements import Element, Table
from tfidf_cli.report.evaluation import headline
from tfidf_cli.report.summaries import verdict

if TYPE_CHECKING:  # `evaluate` draws charts too, and need not import these
    from tfidf_cli.workflows.run.experiment import Experiment
    from tfidf_cli.workflows.run.learning_curve import LearningCurve

FIGURES = ("train_rows", "test_rows", "vocabulary", "train_accuracy", "test_accuracy")
FOLDS_ARE_FAIR = "In cross-validation, each fold is tested with a model that was trained without it."


def experiments(results: Sequence[Experiment]) -> Iterator[Element]:
    is_sweep = any(result.sweep for result in results)  # then a sentence for each result would be too many
    yield _table(results, with_verdicts=is_sweep)
    if any(result.folds for result in results):
        yield FOLDS_ARE_FAIR
        yield "The vocabulary and the training accuracy are those of a last model, on all the rows."
    for result in results:
        if result.abstains:
            title = f"{result.name} abstains, which the table above counts as errors"
            yield Table(None, headline(result.evaluation.metrics), title)
        if result.comparison and not is_sweep:
            yield verdict(result.name, result.comparison.baseline, result.comparison.accuracy)
    for result in results:
        if curve := result.learning_curve:
            points = [
                (own.train_rows, own.test_accuracy, "{:.4f} to {:.4f}".format(*own.interval)) for own in curve.points
            ]
            yield Table(["train rows", "test", "95% interval"], points, f"Learning curve of {result.name}")
            yield curve_advice(curve)


def _table(results: Sequence[Experiment], with_verdicts: bool) -> Table:
    headings = ["config", "train rows", "test rows", "vocabulary", "train", "test", "against the first"]
    rows = []
    for result in results:
        against_first = result.comparison.accuracy.verdict if result.comparison else "other test rows"
        rows.append([result.name, *_figures(result), "" if result is results[0] else against_first])
        if result.expected:
            rows.append([f"  expected: {'NOT MET' if result.unmet else 'met'}", *map(result.expected.get, FIGURES), ""])
    return Table(headings, rows) if with_verdicts else Table(headings[:-1], [row[:-1] for row in rows])


def _figures(result: Experiment) -> list[object]:
    figures = [getattr(result.figures, name) for name in FIGURES]
    if result.folds:  # the same count twice would look like testing on the training rows
        rows_per_fold = round(sum(fold.figures.train_rows for fold in result.folds) / len(result.folds))
        figures[:2] = (
            f"{rows_per_fold:,} a fold",
            f"{result.figures.test_rows:,} in {plural(len(result.folds), 'fold')}",
        )
    return figures


def curve_advice(curve: LearningCurve) -> str:
    if curve.last_step is None:
        return "There are too few rows for a learning curve."
    (before, after), step = curve.points[-2:], curve.last_step
    change = (
        f"From {before.train_rows:,} to {after.train_rows:,} rows, accuracy changed by {step.difference:+.4f} "
        f"(95% interval {step.interval[0]:+.4f} to {step.interval[1]:+.4f})"
    )
    if step.verdict == "better":
        return f"{change}, so more labels should help. Doubling them again usually gains a little less."
    if step.verdict == "worse":
        return f"{change}, so more labels like these may not help. `tfidf audit` looks for wrong ones."
    return (
        f"{change}. That could be chance (McNemar p = {step.p_value:.2g}), and doubling the labels is unlikely to gain "
        f"more than {step.interval[1]:+.4f}."
    )
