"""Making a model fit a size: drop the terms with the least weight, refit, and repeat."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.errors import SettingError
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.models.examples import Examples
from tfidf_cli.models.fitting import fit_linear
from tfidf_cli.models.linear import Linear
from tfidf_cli.native import Flags, FloatGrid, Longs
from tfidf_cli.settings.schema import ClassifierSettings

SHRINK = 3  # a round keeps at least one term in this many, so that the rest can take over their work


@dataclass(frozen=True)
class Pruned:
    vectorizer: Vectorizer  # before pruning
    kept: Flags
    linear: Linear

    def scores(self, rows: Matrix) -> FloatGrid:
        return self.linear.scores(self.vectorizer.subset_rows(rows, self.kept))


def fit_pruned(
    examples: Examples,
    vectorizer: Vectorizer,
    settings: ClassifierSettings,
    file_size: Callable[[Vectorizer, Linear], int],
    rough: bool = False,
) -> Pruned:
    assert settings.max_size
    limit, kept = settings.max_size, np.ones(vectorizer.width, bool)
    linear, smaller, fewer = fit_linear(examples, settings, rough=True), vectorizer, examples
    while file_size(smaller, linear) > limit:
        ranked = np.argsort(-np.einsum("ij,ij->i", linear.weights, linear.weights), kind="stable")

        def is_too_large(
            count: int, ranked: Longs = ranked, terms: Vectorizer = smaller, linear: Linear = linear
        ) -> bool:
            trial = replace(linear, weights=linear.weights[:count], term_weights=_first(linear.term_weights, count))
            return file_size(terms.subset(_mask(ranked, count)), trial) > limit

        least = max(len(ranked) // SHRINK, 1)
        counts = range(least, len(ranked), max(len(ranked) // 500, 1))
        if not is_too_large(least):
            least = counts[bisect_left(counts, True, key=is_too_large) - 1]
        elif least == 1:
            raise SettingError(f"--max-size {limit:,} bytes is too small for a model with these classes and settings.")
        kept[kept] = chosen = _mask(ranked, least)
        fewer, smaller = fewer.with_rows(_subset_rows, smaller, chosen, width=least), smaller.subset(chosen)
        linear = fit_linear(fewer, settings, rough=True)
    linear = linear if rough else fit_linear(fewer, settings)
    scale = None if linear.term_weights is None else _as_saved(linear.term_weights)
    return Pruned(vectorizer, kept, replace(linear, weights=_as_saved(linear.weights), term_weights=scale))


def _mask(ranked: Longs, count: int) -> Flags:
    mask = np.zeros(len(ranked), bool)
    mask[ranked[:count]] = True
    return mask


def _first(values: np.ndarray | None, count: int) -> np.ndarray | None:
    return None if values is None else values[:count]


def _subset_rows(rows: Matrix, vectorizer: Vectorizer, kept: Flags) -> Matrix:
    return vectorizer.subset_rows(rows, kept)


def _as_saved(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float16).astype(np.float32)
