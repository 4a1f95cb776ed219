"""Searching for the best settings: a greedy walk through `recipes`, within an allowance of work."""

from __future__ import annotations

import contextlib
import math
import time
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

from tfidf_cli.corpus.batch import Part, Remarks, given
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.corpus.request import Request
from tfidf_cli.errors import DataError, SettingError, TargetError, no_rows, suggestion
from tfidf_cli.features.inputs import Data, Loaded, parts_of, read_batch
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models import cutoffs
from tfidf_cli.models.examples import check_not_lists
from tfidf_cli.models.held_out import HeldOut
from tfidf_cli.models.model import Model
from tfidf_cli.models.training import fit_decision
from tfidf_cli.notes import note, progress, warn
from tfidf_cli.parallel.workers import Handle, Workers
from tfidf_cli.scoring.gates import LOWER_IS_BETTER, look_up, numbers_in
from tfidf_cli.scoring.metrics import Scorecard
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import ClassifierSettings
from tfidf_cli.tuning import recipes
from tfidf_cli.tuning.corpus import MOST_BYTES, Corpus, Facts
from tfidf_cli.tuning.recipes import Recipe
from tfidf_cli.tuning.trials import Bench
from tfidf_cli.workflows import evaluation, stages
from tfidf_cli.workflows.evaluation import Evaluation

BASE_WORK, WORK_PER_MEGABYTE = 13, 1.3  # in the units of `Facts.pass_cost`
RANKING_METRICS = ("roc_auc", "average_precision")
PROBABILITY_METRICS = ("log_loss", "calibration_error", *RANKING_METRICS)
METRICS = (
    "accuracy",
    "macro_f1",
    "micro_f1",
    "precision_at_1",
    "coverage",
    "answered_accuracy",
    "precision",
    "recall",
    "f1",
    *PROBABILITY_METRICS,
)


@dataclass(frozen=True)
class Trial:
    recipe: Recipe  # with just this trial's C
    config: Config
    score: float | None  # None if a target is out of its reach
    held: HeldOut | None  # kept only while it leads


@dataclass(frozen=True)
class Tuned:
    model: Model
    config: Config
    report: dict[str, Any]
    evaluation: Evaluation | None  # of the winner on held-out rows, if asked for


def tune(
    workers: Workers,
    data: Data,
    config: Config,
    validation: Data = (),
    metric: str | None = None,
    time_budget: float | None = None,
    evaluated: bool = False,
) -> Tuned:
    started = time.monotonic()
    parts, size = _load(workers, data, config)
    extra = _load(workers, validation, config.updated(weight_column=None))[0] if validation else []
    share = min(MOST_BYTES / max(size, 1), 1)
    (corpus,), (facts,) = workers.keep(
        Corpus.gather, [(parts, extra)], share, config.classifier.seed, describe=attrgetter("facts")
    )
    for warning in facts.warnings:
        warn(warning)
    if share < 1:
        note(f"Searching on a sample of {facts.training_rows:,} rows. The winner is fitted on all of them.")
    cutoffs.check_targets(config.classifier, facts.classes, facts.multi_label)
    if config.data.label_separator is None and not facts.multi_label:
        check_not_lists(facts.classes)
    metric = metric or ("micro_f1" if facts.multi_label else "accuracy")
    if metric.partition(":")[0] not in METRICS:
        raise SettingError(f"--metric cannot be {metric!r}. {suggestion(metric, METRICS)}")
    allowance = BASE_WORK + WORK_PER_MEGABYTE * facts.text_bytes / 1e6
    bench = Bench(workers, corpus, facts, allowance, prunes=bool(config.classifier.max_size))
    trials = _search(
        bench, facts, config, metric, allowance, math.inf if time_budget is None else started + time_budget
    )
    best, folds = trials[0], bench.folds
    held_out = _evaluate_held_out(workers, corpus, best.config) if evaluated else None
    del bench, corpus  # their counts can be large
    model = stages.train(workers, Loaded(parts), best.config)
    assert best.held is not None
    report = _scores(best.held, facts, best.config.classifier) | {
        "metric": metric,
        "score": best.score,
        "scored_on": "the validation data" if validation else f"{folds} of {facts.fold_count} folds",
        "rows": model.rows,
        "vocabulary": model.vectorizer.width,
        "settings": _chosen(best.config),
        "leaderboard": [
            {"score": each.score, **recipes.summary(each.config), "settings": _chosen(each.config)} for each in trials
        ],
        "seconds": round(time.monotonic() - started, 3),
    }
    return Tuned(model, best.config, report, held_out)


def _load(workers: Workers, data: Data, config: Config) -> tuple[list[Handle], int]:
    """Read the data once, and leave it with the workers. Also give the size of its text."""
    parts = parts_of(workers, data, Request(config.data, "required", columns_read_by(config.blocks)))
    loaded, summaries = workers.advance(_load_part, parts, activity="Reading")
    Remarks.say(remarks for _, _, remarks in summaries)
    if not sum(rows for rows, _, _ in summaries):
        raise no_rows(labelled=True)
    return loaded, sum(size for _, size, _ in summaries)


def _load_part(part: Part) -> tuple[Part, tuple[int, int, Counter[str]]]:
    batch = read_batch(part, labelled_only=True)
    size = sum(int(column.lengths.sum()) for column in batch.content.columns.values())
    return partial(given, replace(batch, remarks=Counter())), (len(batch.content), size, batch.remarks)


def _search(bench: Bench, facts: Facts, user: Config, metric: str, allowance: float, deadline: float) -> list[Trial]:
    """The trials, best first. Of equals the earlier wins, as the more usual recipe."""
    trials: list[Trial] = []
    tried: set[str] = set()
    started, sign = time.monotonic(), 1 if metric in LOWER_IS_BETTER else -1

    def attempt(recipe: Recipe) -> None:
        configs = [config for config in recipe.configs() if _identity(config) not in tried]
        if not configs:
            return
        if trials:
            cost, now = bench.cost(configs), time.monotonic()
            if bench.work + cost > allowance or now + cost * (now - started) / bench.work > deadline:
                return
        progress(f"Trial {len(trials) + 1}: {recipes.summary(configs[0])['features']}")
        tried.update(map(_identity, configs))
        for config, held in zip(configs, bench.run(configs), strict=True):
            numbers = numbers_in(_scores(held, facts, config.classifier, metric))
            score = look_up(numbers, metric) if numbers else None
            trials.append(Trial(replace(recipe, C_values=(config.classifier.C,)), config, score, held))
        trials.sort(key=lambda trial: math.inf if trial.score is None else sign * trial.score)
        trials[1:] = [replace(trial, held=None) for trial in trials[1:]]

    first = recipes.first_recipe(user, facts.training_rows)
    try:
        attempt(first)
    except DataError:  # no word is frequent enough
        attempt(first.changing("", min_df=1))
    for change in recipes.changes(user, metric, facts.multi_label):
        with contextlib.suppress(DataError):  # settings that leave no terms
            attempt(change(trials[0].recipe))
    return trials


def _identity(config: Config) -> str:
    return repr((config.blocks, config.classifier))


def _chosen(config: Config) -> dict[str, Any]:
    return {section: config.section(section) for section in ("vectorizer", "classifier")}


def _scores(held: HeldOut, facts: Facts, settings: ClassifierSettings, metric: str = "") -> dict[str, Any]:
    """What `evaluate` would report of the held-out rows. Given a metric, work that it does not need is skipped."""
    decides = facts.multi_label or settings.threshold or cutoffs.needs_held_out(settings)
    if metric and not decides and not metric.startswith(PROBABILITY_METRICS):
        settings = replace(settings, calibrate=False)
    try:
        decision = fit_decision(held, facts.classes, facts.multi_label, settings, announce=False)
    except TargetError:
        return {}
    scorecard = Scorecard(facts.classes, facts.multi_label, ranks=not metric or metric.startswith(RANKING_METRICS))
    scorecard.add(decision.predict(held.scores, held.unknown, facts.classes), Labels(facts.classes, held.labels))
    return scorecard.report()


def _evaluate_held_out(workers: Workers, corpus: Handle, config: Config) -> Evaluation:
    return next(workers.map(_evaluate_first_fold, [corpus], config, workers.jobs if workers.shares_memory else 1))


def _evaluate_first_fold(corpus: Corpus, config: Config, jobs: int) -> Evaluation:
    workers, held = Workers(jobs), corpus.folds == 0
    try:
        model = stages.train(workers, corpus.batch[~held], config)
    except TargetError:  # with fewer rows, less can be promised
        targets = dict.fromkeys(("target_accuracy", "target_precision", "target_recall"))
        model = stages.train(workers, corpus.batch[~held], config.updated(**targets))
    return evaluation.evaluate(workers, corpus.batch[held], config, model, with_mistakes=True)
