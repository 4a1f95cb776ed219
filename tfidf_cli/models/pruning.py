"""Making a model fit a size: drop the terms with the least weight, refit, and repeat."""

from __future__ import annotations

import io
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from tfidf_cli import artifacts
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.errors import SettingError
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.models.decision import Decision
from tfidf_cli.models.examples import Examples
from tfidf_cli.models.fitting import fit_linear
from tfidf_cli.models.linear import Linear
from tfidf_cli.models.model import Model
from tfidf_cli.native import Flags, FloatGrid
from tfidf_cli.settings.schema import ClassifierSettings

HEADER_ALLOWANCE, BYTES_PER_THRESHOLD = 200, 25  # for numbers that are not known while pruning
FREQUENCY_POWER = 0.5  # of equal weights, a commoner term's is worth more
SHRINK = 3  # a round keeps at least one term in this many, so that the rest can take over their work


@dataclass(frozen=True)
class Pruned:
    vectorizer: Vectorizer  # before pruning
    kept: Flags
    linear: Linear

    def scores(self, rows: Matrix) -> FloatGrid:
        return self.linear.scores(self.vectorizer.subset_rows(rows, self.kept))


def fit_pruned(examples: Examples, vectorizer: Vectorizer, settings: ClassifierSettings, rough: bool = False) -> Pruned:
    kept, terms = np.ones(vectorizer.width, bool), vectorizer
    linear = fit_linear(examples, settings, rough=True)
    while not (chosen := _next_terms(examples, terms, linear, settings)).all():
        kept[kept] = chosen
        examples, terms = examples.with_rows(_subset_rows, terms, chosen, width=int(chosen.sum())), terms.subset(chosen)
        linear = fit_linear(examples, settings, rough=True)
    linear = linear if rough else fit_linear(examples, settings)
    scale = None if linear.term_weights is None else _as_saved(linear.term_weights)
    return Pruned(vectorizer, kept, replace(linear, weights=_as_saved(linear.weights), term_weights=scale))


def _next_terms(examples: Examples, terms: Vectorizer, linear: Linear, settings: ClassifierSettings) -> Flags:
    """The terms to keep in one round: all of them, if they fit."""
    frequencies = np.concatenate([block.frequencies for block in terms.blocks])
    worth = np.einsum("ij,ij->i", linear.weights, linear.weights) * frequencies**FREQUENCY_POWER
    ranks = np.empty(len(worth), np.int64)
    ranks[np.argsort(-worth, kind="stable")] = np.arange(len(worth))

    def is_too_large(count: int) -> bool:
        assert settings.max_size
        if count * linear.weights.shape[1] * 2 > settings.max_size:  # the weights alone
            return True
        scale = None if linear.term_weights is None else linear.term_weights[:count]
        fewer = replace(linear, weights=linear.weights[:count], term_weights=scale)
        model, file = Model(terms.subset(ranks < count), examples.classes, fewer, Decision(), settings, 0), io.BytesIO()
        artifacts.write(file, "model", *model.saved())
        thresholds = BYTES_PER_THRESHOLD * len(examples.classes) * examples.multi_label
        return file.tell() + HEADER_ALLOWANCE + thresholds > settings.max_size

    least = max(len(ranks) // SHRINK, 1)
    if is_too_large(least):
        if least == 1:
            raise SettingError(f"--max-size {settings.max_size:,} bytes is too small for these classes and settings.")
        return ranks < least
    counts = [*range(least, len(ranks), max(len(ranks) // 200, 1)), len(ranks)]
    return ranks < (counts[bisect_left(counts, True, key=is_too_large) - 1] if is_too_large(len(ranks)) else len(ranks))


def _subset_rows(rows: Matrix, vectorizer: Vectorizer, kept: Flags) -> Matrix:
    return vectorizer.subset_rows(rows, kept)


def _as_saved(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float16).astype(np.float32)
