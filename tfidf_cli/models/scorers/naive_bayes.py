"""Naive Bayes: a linear scorer whose weights come from counts. It matches MultinomialNB and ComplementNB."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from tfidf_cli.models.class_weights import ClassBalance
from tfidf_cli.models.scorers.linear import LinearScorer
from tfidf_cli.models.scorers.protocol import Fit
from tfidf_cli.models.scorers.term_weights import sum_terms, with_term_weights
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.runtime.array_types import Doubles, Doubles2D
from tfidf_cli.settings.schema import ClassifierSettings

SMALLEST_TOTAL = 1e-12  # keeps the prior of a class without rows finite


class NaiveBayesScorer(LinearScorer):
    kind: ClassVar[str] = "naive_bayes"

    @classmethod
    def fit_path(
        cls, training: TrainingSet, settings: ClassifierSettings, C_values: Sequence[float], rough: bool
    ) -> Iterator[Fit]:
        training, term_weights = with_term_weights(training, settings)
        fit_weights = _one_against_rest if training.labels.multi_label else _multiclass
        weights, log_priors = fit_weights(training, ClassBalance.of(training, settings), settings)
        intercepts = log_priors if settings.nb_variant == "multinomial" else np.zeros_like(log_priors)
        scorer = cls(weights.T.astype(np.float32, order="C"), intercepts.astype(np.float32), term_weights)
        return iter([Fit(scorer)] * len(C_values))  # C plays no part


def _multiclass(
    training: TrainingSet, balance: ClassBalance, settings: ClassifierSettings
) -> tuple[Doubles2D, Doubles]:
    """Weights shaped (column of scores, term), and the log prior of each column."""
    by_class, _ = sum_terms(training, binary=False)
    by_class *= balance.class_weights[:, None]
    if settings.nb_variant == "multinomial":
        weights = _log_shares(by_class, settings.alpha)
    else:
        weights = -_log_shares(by_class.sum(axis=0) - by_class, settings.alpha)
    log_priors = _safe_log(balance.weighted_totals)
    if training.labels.is_binary:
        return np.diff(weights, axis=0), np.diff(log_priors)
    # Centring changes no probability, and lets a term's weight be read as evidence for a class.
    return weights - weights.mean(axis=0), log_priors - log_priors.mean()


def _one_against_rest(
    training: TrainingSet, balance: ClassBalance, settings: ClassifierSettings
) -> tuple[Doubles2D, Doubles]:
    by_class, overall = sum_terms(training, binary=False)
    weights = _log_shares(by_class, settings.alpha) - _log_shares(overall - by_class, settings.alpha)
    return weights, _safe_log(balance.weighted_totals) - _safe_log(balance.total - balance.class_totals)


def _log_shares(counts: Doubles2D, alpha: float) -> Doubles2D:
    smoothed = np.maximum(counts, 0) + alpha
    return np.log(smoothed / smoothed.sum(axis=-1, keepdims=True))


def _safe_log(totals: Doubles) -> Doubles:
    return np.log(np.maximum(totals, SMALLEST_TOTAL))
