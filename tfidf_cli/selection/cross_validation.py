"""Scoring rows with fits that did not see them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.training_set import HeldOutFold, Shard, TrainingSet
from tfidf_cli.runtime.array_types import Floats2D, Ints
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Pair
from tfidf_cli.selection.held_out_vocabulary import HeldOutVocabulary
from tfidf_cli.selection.splits import assign_folds

Score = Callable[[SparseMatrix], Floats2D]
ENOUGH_ROWS, ENOUGH_SCORES = 25_000, 3_000_000  # either is plenty for a calibration or a threshold


def cross_val_scores(
    training: TrainingSet,
    vocabulary: HeldOutVocabulary | None,
    fit: Callable[[TrainingSet], Score],
    seed: int,
    fold_count: int = 5,
    every_row: bool = False,
) -> HeldOutScores:
    """Score as many folds as it takes to have enough rows or, with `every_row`, even a class's only one."""
    scored_folds = fold_count
    if not every_row:
        enough = min(ENOUGH_ROWS, ENOUGH_SCORES // len(training.labels))
        fold_count = max(fold_count, training.rows // (2 * enough))
        scored_folds = min(fold_count, math.ceil(enough * fold_count / training.rows))
    folds = training.store(partial(_assign_folds, count=fold_count, seed=seed, every_row=every_row))

    def score(number: int) -> HeldOutScores:
        without_fold = replace(training, held_out=HeldOutFold(folds, number))
        return score_held_out(without_fold, vocabulary, fit(without_fold))

    return HeldOutScores.concatenate(
        list(training.workers.map_locally(score, range(scored_folds), "Scoring held-out folds"))
    )


def score_held_out(training: TrainingSet, vocabulary: HeldOutVocabulary | None, score: Score) -> HeldOutScores:
    """Score the fold that this training set holds out."""
    assert training.held_out is not None
    items = [Pair(shard, folds) for shard, folds in zip(training.shards, training.held_out.folds, strict=True)]
    score_shard = partial(_score_shard, fold=training.held_out.number, score=score, vocabulary=vocabulary)
    return HeldOutScores.concatenate(list(training.workers.map(score_shard, items)))


def _assign_folds(shard: Shard, count: int, seed: int, every_row: bool) -> Ints:
    folds = assign_folds(shard.row_hashes(), shard.labels, count, seed)
    return np.maximum(folds, 0) if every_row else folds


def _score_shard(
    shard_with_folds: tuple[Shard, Ints], fold: int, score: Score, vocabulary: HeldOutVocabulary | None
) -> HeldOutScores:
    shard, folds = shard_with_folds
    positions = np.flatnonzero((folds == fold) & (shard.weights > 0))
    held_out = shard[positions]
    rows = vocabulary.as_new_text(held_out.rows) if vocabulary else held_out.rows
    return HeldOutScores(score(rows), held_out.labels, held_out.weights, rows.squared_norms() == 0, positions)
