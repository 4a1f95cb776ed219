"""Searching for the best settings: a greedy walk through `recipes`, within a budget of work."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from tfidf_cli.errors import DataError, SettingError, TargetError
from tfidf_cli.frozen import frozen
from tfidf_cli.models.decisions.cutoffs import label_goals
from tfidf_cli.models.decisions.fitting import fit_decision
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.notes import progress
from tfidf_cli.phrases import suggest
from tfidf_cli.scoring.gates import LOWER_IS_BETTER, look_up, numbers_in
from tfidf_cli.scoring.metrics import MultiLabelMetrics, SingleLabelMetrics
from tfidf_cli.selection.held_out_report import held_out_metrics
from tfidf_cli.selection.tuning import costs, recipes
from tfidf_cli.selection.tuning.corpus import CorpusSummary
from tfidf_cli.selection.tuning.recipes import Recipe
from tfidf_cli.selection.tuning.trials import TrialRunner
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import ClassifierSettings

RANKING_METRICS = ("roc_auc", "average_precision")
PROBABILITY_METRICS = ("log_loss", "calibration_error", "coverage_auc", *RANKING_METRICS)
ANSWER_METRICS = ("accuracy", "macro_f1", "micro_f1", "precision_at_1", "coverage", "answered_accuracy")
TOP_RANK_METRICS = ("top_3_accuracy", "top_5_accuracy", "precision_at_3", "precision_at_5", "ndcg_at_3", "ndcg_at_5")
CLASS_METRICS = ("precision", "recall", "f1")  # named with a label, as in recall:spam
METRICS = (*ANSWER_METRICS, *TOP_RANK_METRICS, *CLASS_METRICS, *PROBABILITY_METRICS)
FEW_LABELS = 2000  # labelled rows
MIN_ENCODER_GAIN = 0.0005  # in the metric


@frozen
class Trial:
    recipe: Recipe  # with just this trial's C
    config: Config
    score: float | None  # None if a target is out of its reach


def choose_metric(requested: str | None, corpus: CorpusSummary, user: Config) -> str:
    metric = requested or _default_metric(corpus, user)
    if metric.partition(":")[0] not in METRICS:
        raise SettingError(f"--metric cannot be {metric!r}. {suggest(metric, METRICS)}")
    return metric


def _default_metric(corpus: CorpusSummary, user: Config) -> str:
    labels, settings = corpus.labels, user.classifier
    # A cut-off hangs on a few rows, so ranking by what it yields would pick luck. These two measure all cut-offs.
    if settings.target_accuracy is not None:
        return "coverage_auc"
    if settings.has_target:
        goals = label_goals(settings, labels)
        return f"average_precision:{goals[0].label}" if len(goals) == 1 else "average_precision"
    if labels.multi_label:
        return "micro_f1"
    # On few rows, accuracy is too coarse to choose an embedding's weight. Log loss finds the more accurate model.
    has_embedding = any(block.is_embedding for block in user.blocks)
    return "log_loss" if has_embedding and corpus.training_rows <= FEW_LABELS else "accuracy"


class Search:
    def __init__(self, runner: TrialRunner, metric: str, deadline: float = math.inf) -> None:
        """`deadline` is a time on the clock of `time.monotonic`."""
        self.trials: list[Trial] = []  # best first; of equals the earlier, as the more usual recipe
        self.best_scores: HeldOutScores | None = None
        self._runner, self._metric, self._deadline = runner, metric, deadline
        self._tried: set[str] = set()
        self._walked: list[Trial] = []
        self._spent_before = 0.0  # estimated seconds, before this walk
        self._started = time.monotonic()

    def run(self, user: Config) -> None:
        """--encoder is tried last, so that it stays only if it beats the best that can be done without it."""
        plain = user.without("encoder") if user.adds_encoder else user
        corpus, is_sparse = self._runner.summary, self._runner.is_sparse
        first = recipes.first_recipe(plain, corpus.training_rows, is_sparse, corpus.is_large)
        if any(block.is_embedding for block in plain.blocks):
            self._walk_with_embeddings(first)
        elif is_sparse:
            self._walk(first, recipes.sparse_changes())
        elif corpus.is_large:
            self._walk(first, recipes.changes_if_large(self._metric))
        else:
            self._walk(first, recipes.changes(plain, self._metric, corpus.labels.multi_label))
        if user.adds_encoder:
            self._try_encoder(user)

    def _try_encoder(self, user: Config) -> None:
        """An encoder makes a model far larger and slower, so it loses a near tie."""
        without, scores_without = self.trials[0], self.best_scores
        self._walk_with_embeddings(recipes.with_encoder(without.recipe, user))
        if self._badness(without) < self._badness(self.trials[0]) + MIN_ENCODER_GAIN:
            self.trials = [without, *(trial for trial in self.trials if trial is not without)]
            self.best_scores = scores_without

    def _walk_with_embeddings(self, base: Recipe) -> None:
        is_sparse = self._runner.is_sparse
        first = recipes.first_embedding_recipe(base, is_sparse, self._runner.summary.labels.multi_label)
        self._walk(first, recipes.embedding_changes(first, is_sparse))

    def _walk(self, first: Recipe, changes: Iterable[Callable[[Recipe], Recipe]]) -> None:
        """Try the first recipe, and then each change to the best of this walk. Each walk has its own budget."""
        self._walked, self._spent_before = [], self._runner.estimated_seconds
        try:
            self._try(first)
        except DataError:  # no word is frequent enough
            self._try(first.with_ngrams(min_df=1))
            if not self._walked:  # the user's own settings leave no terms
                raise
        for change in chain(recipes.weight_changes(first), changes):
            with contextlib.suppress(DataError):  # settings that leave no terms
                self._try(change(min(self._walked, key=self._badness).recipe))

    def _try(self, recipe: Recipe) -> None:
        path = [config for config in recipe.path() if _identity(config) not in self._tried]
        if not path or (self._walked and not self._can_afford(path)):
            return
        progress(f"Trial {len(self.trials) + 1}: {recipes.describe_features(path[0])}")
        self._tried.update(map(_identity, path))
        for config, scores in zip(path, self._runner.run(path), strict=True):
            metrics = trial_metrics(scores, self._runner.summary.labels, config.classifier, only_for=self._metric)
            score = look_up(numbers_in(metrics), self._metric) if metrics else None
            trial = Trial(replace(recipe, C_values=(config.classifier.fixed_C,)), config, score)
            self._walked.append(trial)
            self.trials = sorted([*self.trials, trial], key=self._badness)
            if self.trials[0] is trial:
                self.best_scores = scores

    def _badness(self, trial: Trial) -> float:
        if trial.score is None:
            return math.inf
        return trial.score if self._metric in LOWER_IS_BETTER else -trial.score

    def _can_afford(self, path: Sequence[Config]) -> bool:
        spent, estimate, now = self._runner.estimated_seconds, self._runner.estimate_seconds(path), time.monotonic()
        real_seconds_per_estimated = (now - self._started) / spent
        within_budget = spent - self._spent_before + estimate <= costs.search_budget(self._runner.summary)
        return within_budget and now + estimate * real_seconds_per_estimated <= self._deadline


def _identity(config: Config) -> str:
    return repr((config.blocks, config.classifier))


def trial_metrics(
    held_out: HeldOutScores, labels: LabelSpace, settings: ClassifierSettings, only_for: str | None = None
) -> SingleLabelMetrics | MultiLabelMetrics | None:
    """What `evaluate` would report of the held-out rows, or None if a target is out of reach.

    With `only_for`, work that this one metric does not need is skipped.
    """
    if only_for and only_for.startswith(PROBABILITY_METRICS):  # which no cut-off changes
        settings = replace(settings, target_accuracy=None, target_precision=None, target_recall=None)
    answers_need_probabilities = labels.multi_label or settings.threshold or settings.has_target
    if only_for and not answers_need_probabilities and not only_for.startswith(PROBABILITY_METRICS):
        settings = replace(settings, calibrate=False)
    try:
        decision, _ = fit_decision(held_out, labels, settings)
    except TargetError:
        return None
    return held_out_metrics(held_out, decision, labels, not only_for or only_for.startswith(RANKING_METRICS))
