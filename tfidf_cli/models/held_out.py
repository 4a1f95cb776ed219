"""Scores of rows from fits that did not see them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.models.examples import Examples, Portion
from tfidf_cli.models.support import Support
from tfidf_cli.native import Flags, FloatGrid, Floats, Longs

Scorer = Callable[[Matrix], FloatGrid]
ENOUGH_ROWS, ENOUGH_SCORES = 25_000, 3_000_000  # either is plenty for a scale or a threshold


@dataclass(frozen=True)
class HeldOut:
    scores: FloatGrid
    labels: Lists
    weights: Floats
    unknown: Flags  # rows with no known term
    positions: Longs  # within their shard

    def __len__(self) -> int:
        return len(self.weights)

    @classmethod
    def concatenate(cls, parts: Sequence[HeldOut]) -> HeldOut:
        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        labels = Lists.concatenate([part.labels for part in parts])
        return cls(joined("scores"), labels, joined("weights"), joined("unknown"), joined("positions"))


def score_fold(examples: Examples, scorer: Scorer) -> HeldOut:
    """Score the fold that these examples hold out."""
    return HeldOut.concatenate(
        list(examples.workers.map(_score, examples.portions, examples.held_out, scorer, examples.support))
    )


def _score(portion: Portion, fold: int, scorer: Scorer, support: Support | None) -> HeldOut:
    whole, folds = portion
    positions = np.flatnonzero((folds == fold) & (whole.weights > 0))
    shard = whole[positions]
    rows = support.as_new(shard.rows) if support else shard.rows
    return HeldOut(scorer(rows), shard.labels, shard.weights, rows.squared_norms() == 0, positions)


def cross_score(
    examples: Examples, fit: Callable[[Examples], Scorer], seed: int, folds: int = 5, every_row: bool = False
) -> HeldOut:
    """Score as many folds as it takes to have enough rows, or every row, even a class's only one."""
    enough = min(ENOUGH_ROWS, ENOUGH_SCORES // len(examples.classes))
    if not every_row:
        folds = max(folds, examples.rows // (2 * enough))
    used = folds if every_row else min(folds, -(-enough * folds // examples.rows))
    folded = examples.folded(folds, seed, every_row)

    def score(fold: int) -> HeldOut:
        return score_fold(folded.without(fold), fit(folded.without(fold)))

    return HeldOut.concatenate(list(examples.workers.drive(score, range(used), "Scoring held-out folds")))
