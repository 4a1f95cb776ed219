"""Naive Bayes, as a classifier and as term weights (Wang and Manning 2012)."""

from __future__ import annotations

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.kernels.counting import sum_by_label
from tfidf_cli.models.examples import Examples, Shard
from tfidf_cli.models.problem import Balance
from tfidf_cli.native import DoubleGrid, Doubles, Floats
from tfidf_cli.settings.schema import ClassifierSettings


def naive_bayes(examples: Examples, settings: ClassifierSettings) -> tuple[DoubleGrid, Doubles]:
    """Weights (term, column) and intercepts that give scikit-learn's MultinomialNB or ComplementNB."""
    balance = Balance.of(examples, settings)
    own, everything = _sums(examples, presence=False)
    log_masses = np.log(np.maximum(balance.masses * balance.class_weights, 1e-12))
    has_prior = settings.nb_variant == "multinomial"
    if examples.multi_label:
        ratios = _log_shares(own, settings.alpha) - _log_shares(everything - own, settings.alpha)
        return ratios.T, (log_masses - np.log(np.maximum(balance.total - balance.masses, 1e-12))) * has_prior
    own *= balance.class_weights[:, None]
    weights = _log_shares(own, settings.alpha) if has_prior else -_log_shares(own.sum(axis=0) - own, settings.alpha)
    intercepts = log_masses * has_prior
    if len(own) == 2:
        return np.diff(weights, axis=0).T, np.diff(intercepts)
    # Centring changes no probability, and lets a term's weight be read as evidence for a class.
    return (weights - weights.mean(axis=0)).T, intercepts - intercepts.mean()


def term_weights(examples: Examples, alpha: float) -> Floats:
    """For each term, the root of its largest log-count ratio between a class and the rest."""
    own, everything = _sums(examples, presence=True)
    smoothed_total = (everything + 2 * alpha).astype(np.float32)
    highest, lowest = np.ones((2, examples.width), np.float32)
    for counts in own:
        inside = counts.astype(np.float32) + np.float32(alpha)
        outside = np.maximum(smoothed_total - inside, alpha)
        ratios = inside / outside * (outside.sum() / inside.sum())
        np.maximum(highest, ratios, out=highest)
        np.minimum(lowest, ratios, out=lowest)
    return np.sqrt(np.log(np.maximum(highest, 1 / lowest)))


def _log_shares(counts: np.ndarray, alpha: float) -> np.ndarray:
    smoothed = np.maximum(counts, 0) + alpha
    return np.log(smoothed / smoothed.sum(axis=-1, keepdims=True))


def _sums(examples: Examples, presence: bool) -> tuple[DoubleGrid, Doubles]:
    """Each term's sum over each class's rows, and over all rows."""
    parts = iter(examples.map(_shard_sums, len(examples.classes), examples.width, presence))
    sums = next(parts)
    for part in parts:
        sums = sums + part
    return sums[:-1], sums[-1]


def _shard_sums(shard: Shard, classes: int, width: int, presence: bool) -> DoubleGrid:
    sums = np.zeros((classes + 1, width))
    sum_by_label(shard.rows, shard.labels, shard.weights, presence, sums)
    if (shard.labels.lengths == 1).all():
        sums[:-1].sum(axis=0, out=sums[-1])
    else:
        sum_by_label(shard.rows, Lists.singletons(np.full(len(shard), classes)), shard.weights, presence, sums)
    return sums
