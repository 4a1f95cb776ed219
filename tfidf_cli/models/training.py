"""From examples to a finished model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.models import cutoffs
from tfidf_cli.models.calibration import fit_scale, multi_label_decision
from tfidf_cli.models.decision import ABSTAIN, Decision, class_scores
from tfidf_cli.models.examples import Examples
from tfidf_cli.models.fitting import TOLERANCE, fit_linear
from tfidf_cli.models.held_out import HeldOut, Scorer, cross_score
from tfidf_cli.models.linear import Linear
from tfidf_cli.models.model import Model
from tfidf_cli.models.problem import class_weights
from tfidf_cli.models.pruning import fit_pruned
from tfidf_cli.models.support import Support
from tfidf_cli.notes import note, warn
from tfidf_cli.settings.schema import ClassifierSettings


def train_model(examples: Examples, vectorizer: Vectorizer, settings: ClassifierSettings) -> Model:
    examples = replace(examples, support=Support.of(vectorizer))
    if settings.max_size:
        return _train_to_size(examples, vectorizer, settings)
    return Model(vectorizer, examples.classes, *fit_classifier(examples, settings), settings, examples.rows)


def fit_classifier(examples: Examples, settings: ClassifierSettings) -> tuple[Linear, Decision]:
    _check(settings, examples)
    held = None
    fitted: Callable[[], Linear] = partial(fit_linear, examples, settings)
    if needs_folds(settings, examples.multi_label):
        fitted = examples.workers.alongside(fitted)
        held = cross_score(examples, partial(fit_rough, settings=settings), settings.seed, _fold_count(settings))
    decision, linear = fit_decision(held, examples.classes, examples.multi_label, settings), fitted()
    if linear.gap > 10 * TOLERANCE:
        warn(f"Training stopped an estimated {linear.gap:.2%} above the optimum. A smaller -C or --norm l2 would help.")
    return linear, decision


def _train_to_size(examples: Examples, vectorizer: Vectorizer, settings: ClassifierSettings) -> Model:
    """Terms are chosen by their weights, which come from labels, so each fold prunes for itself."""
    _check(settings, examples)

    def fit_fold(fold: Examples) -> Scorer:
        return fit_pruned(fold, vectorizer, settings, rough=True).scores

    pruned = fit_pruned(examples, vectorizer, settings)
    held = cross_score(examples, fit_fold, settings.seed, _fold_count(settings))
    _report_cost(examples, settings, held, int(pruned.kept.sum()))
    decision = fit_decision(held, examples.classes, examples.multi_label, settings)
    return Model(vectorizer.subset(pruned.kept), examples.classes, pruned.linear, decision, settings, examples.rows)


def _fold_count(settings: ClassifierSettings) -> int:
    """A cut-off is applied to a fit on all rows, so the fits that choose it should see nearly as many."""
    return 10 if cutoffs.needs_held_out(settings) else 5


def fit_rough(examples: Examples, settings: ClassifierSettings) -> Scorer:
    return fit_linear(examples, settings, rough=True).scores


def calibrates(settings: ClassifierSettings, multi_label: bool) -> bool:
    if settings.calibrate is not None:
        return settings.calibrate
    return settings.classifier != "logistic" or multi_label or cutoffs.needs_held_out(settings)


def needs_folds(settings: ClassifierSettings, multi_label: bool) -> bool:
    return multi_label or calibrates(settings, multi_label) or cutoffs.needs_held_out(settings)


def fit_decision(
    held: HeldOut | None, classes: list[str], multi_label: bool, settings: ClassifierSettings, announce: bool = True
) -> Decision:
    calibrate = calibrates(settings, multi_label)
    decision = Decision(thresholds=[0.5] * len(classes) if multi_label else None)
    if held is not None and not len(held):
        warn("No rows could be held out, as no class has two distinct ones, so probabilities are not calibrated.")
    elif held is not None and multi_label:
        decision = multi_label_decision(held, calibrate)
    elif held is not None and calibrate:
        masses = np.bincount(held.labels.items, held.weights, len(classes)).astype(np.float64)
        decision = Decision(fit_scale(held, class_weights(settings, classes, masses, masses.mean())))
    decision = replace(decision, abstain_label=ABSTAIN if settings.abstain_label is None else settings.abstain_label)
    return cutoffs.with_cutoffs(decision, held, settings, classes, note if announce else lambda message: None)


def _check(settings: ClassifierSettings, examples: Examples) -> None:
    cutoffs.check_targets(settings, examples.classes, examples.multi_label)
    if settings.classifier == "nb" and settings.C != 1:
        warn("-C has no effect with --classifier nb. Its smoothing is --alpha.")
    if settings.classifier != "nb" and settings.nb_variant != "multinomial":
        warn("--nb-variant has no effect without --classifier nb.")
    if settings.alpha != 1 and "nb" not in (settings.classifier, settings.term_weights):
        warn("--alpha has no effect without --classifier nb or --term-weights nb.")


def _report_cost(examples: Examples, settings: ClassifierSettings, pruned: HeldOut, terms: int) -> None:
    if terms == examples.width or not len(pruned):
        return

    def top_accuracy(held: HeldOut) -> float:
        scores = held.scores if examples.multi_label else class_scores(held.scores)
        return held.labels.grid(len(examples.classes))[range(len(held)), scores.argmax(axis=1)].mean()

    whole = cross_score(examples, partial(fit_rough, settings=settings), settings.seed, _fold_count(settings))
    note(
        f"--max-size kept {terms:,} of {examples.width:,} terms. Held-out accuracy of the top label is "
        f"{top_accuracy(pruned):.4f}, against {top_accuracy(whole):.4f} with all of them."
    )
