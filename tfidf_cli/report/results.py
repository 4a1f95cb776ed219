"""The results of `run` as one table for a paper: a row for each config, over its seeds and folds."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields

from tfidf_cli.errors import SettingError
from tfidf_cli.frozen import frozen
from tfidf_cli.notes import warn
from tfidf_cli.phrases import plural, suggest
from tfidf_cli.report.experiments import FOLDS_ARE_FAIR
from tfidf_cli.scoring.metrics import ClassMetrics, MultiLabelMetrics, SingleLabelMetrics
from tfidf_cli.scoring.statistics import ALPHA
from tfidf_cli.settings.sweep import name_with
from tfidf_cli.workflows.run import paired_difference
from tfidf_cli.workflows.run.expectations import Figures
from tfidf_cli.workflows.run.experiment import Experiment

USUAL_METRICS = ("vocabulary", "train_accuracy", "test_accuracy", "macro_f1")
ROUTER_METRICS = ("vocabulary", "coverage", "answered_accuracy", "best_guess_accuracy")
COUNTS = ("vocabulary", "train_rows", "test_rows", "rows", "support", "predicted")
NUMBER_TYPES = ("int", "float", "float | None")
# How a row's accuracy stands to the best
BEST, WITHIN_ERROR, WORSE, NOT_COMPARED = "best", "within sampling error", "worse", "not compared"
MARKS = {WITHIN_ERROR: "†", NOT_COMPARED: "‡"}
MEANING_OF_MARK = {
    WITHIN_ERROR: f"within sampling error of the best (McNemar's test, p ≥ {ALPHA})",
    NOT_COMPARED: "not compared, as no other was tested on the same rows",
}


@frozen
class Cell:
    metric: str
    mean: float | None  # over the runs in which it is defined
    deviation: float | None  # the sample standard deviation, or None for a single run

    @classmethod
    def of(cls, metric: str, values: Sequence[float | None]) -> Cell:
        defined = [value for value in values if value is not None]
        if not defined:
            return cls(metric, None, None)
        return cls(metric, statistics.fmean(defined), statistics.stdev(defined) if len(defined) > 1 else None)

    @property
    def text(self) -> str:
        if self.mean is None:
            return "-"
        if self.metric.partition(":")[0] in COUNTS:
            return f"{self.mean:,.0f}" + (f" ± {self.deviation:,.0f}" if self.deviation else "")
        return f"{self.mean:.4f}" + ("" if self.deviation is None else f" ± {self.deviation:.4f}")


@frozen
class ResultRow:
    name: str
    tested_on: str
    runs: int  # seeds times folds
    cells: list[Cell]
    standing: str


@frozen
class Results:
    metrics: Sequence[str]
    rows: list[ResultRow]
    compared_metric: str | None  # the one that standings are shown in
    has_folds: bool
    has_seeds: bool

    @classmethod
    def of(cls, experiments: Sequence[Experiment], metrics: Sequence[str] = ()) -> Results:
        abstains = any(own.abstains for own in experiments)
        metrics = list(dict.fromkeys(metrics)) or (ROUTER_METRICS if abstains else USUAL_METRICS)
        repeats = _repeats(experiments)
        rows = [_row(own, metrics, _standing(own, repeats)) for own in repeats]
        for metric, *cells in zip(metrics, *(row.cells for row in rows), strict=True):
            if all(cell.mean is None for cell in cells):
                warn(f"No config has a figure for {metric!r}, so its column is empty. Check --metric.")
        # Only for these is it known which rows each model gets right.
        comparable = ["best_guess_accuracy", *([] if abstains else ["test_accuracy", "accuracy"])]
        compared = next((metric for metric in metrics if metric in comparable), None) if len(rows) > 1 else None
        has_folds, has_seeds = any(own.folds for own in experiments), any(len(own) > 1 for own in repeats)
        return cls(metrics, rows, compared, has_folds, has_seeds)

    def is_best(self, row: ResultRow, cell: Cell) -> bool:
        return cell.metric == self.compared_metric and row.standing == BEST

    def mark(self, row: ResultRow, cell: Cell) -> str:
        return MARKS.get(row.standing, "") if cell.metric == self.compared_metric else ""

    @property
    def notes(self) -> list[str]:
        """The sentences that a reader needs beside the table."""
        notes = []
        if self.has_folds:
            notes.append(FOLDS_ARE_FAIR)
        if over := [name for name, has in (("seeds", self.has_seeds), ("folds", self.has_folds)) if has]:
            notes.append(f"Figures are means ± standard deviations over {' and '.join(over)}.")
        if self.compared_metric:
            standings = {row.standing for row in self.rows}
            notes += ["The best accuracy on the same test rows is in bold."] * (BEST in standings)
            notes += [
                f"{mark} marks a result that is {MEANING_OF_MARK[own]}."
                for own, mark in MARKS.items()
                if own in standings
            ]
        elif len(self.rows) > 1:
            notes.append("Differences in these figures are not tested for sampling error.")
        return notes


def check_metric_names(metrics: Sequence[str]) -> None:
    """Before any work. A label cannot be checked yet."""
    kinds = (Figures, SingleLabelMetrics, MultiLabelMetrics)
    overall = [own.name for kind in kinds for own in fields(kind) if own.type in NUMBER_TYPES]
    for metric in metrics:
        name, colon, _ = metric.partition(":")
        valid = [own.name for own in fields(ClassMetrics)] if colon else list(dict.fromkeys(overall))
        if name not in valid:
            raise SettingError(f"--metric cannot be {metric!r}. {suggest(name, valid)}")


def _repeats(experiments: Sequence[Experiment]) -> list[list[Experiment]]:
    """Lists of those that differ only in their seed."""
    repeats = defaultdict(list)
    for experiment in experiments:
        combination = experiment.combination
        repeats[id(combination.source), *combination.value_names_but_seed.values()].append(experiment)
    return list(repeats.values())


def _row(repeats: Sequence[Experiment], metrics: Sequence[str], standing: str) -> ResultRow:
    runs = [run.numbers for own in repeats for run in own.fold_results]
    cells = [Cell.of(metric, [numbers.get(metric) for numbers in runs]) for metric in metrics]
    combination = repeats[0].combination
    name = name_with(combination.source.name, combination.value_names_but_seed, separator=", ")
    return ResultRow(name, _tested_on(repeats[0]), len(runs), cells, standing)


def _tested_on(experiment: Experiment) -> str:
    rows = plural(experiment.figures.test_rows, "row")
    if experiment.folds:
        return f"{len(experiment.folds)}-fold cross-validation, {rows}"
    return f"{experiment.tested_on}, {rows}"


def _standing(repeats: Sequence[Experiment], all_repeats: Sequence[Sequence[Experiment]]) -> str:
    """Against the best of those with the same test rows.

    Repeats test the same rows again, so they add no evidence. The median over pairs of them decides.
    """
    test_rows = {own.test_rows_key for own in repeats}
    rivals = [others for others in all_repeats if {own.test_rows_key for own in others} == test_rows]
    best = max(rivals, key=lambda others: statistics.fmean(own.evaluation.is_correct.mean() for own in others))
    if repeats is best:
        return BEST if len(rivals) > 1 else NOT_COMPARED
    p_values = [pair.p_value for other in best for own in repeats if (pair := paired_difference(other, own))]
    return WORSE if statistics.median(p_values) < ALPHA else WITHIN_ERROR
