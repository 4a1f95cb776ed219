"""Choosing C on held-out rows: raise it step by step, each fit starting from the last, until that stops helping."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfidf_cli.models.decisions.fitting import calibrated_log_loss
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers import fit_path
from tfidf_cli.models.scorers.solving import SMALL_PROBLEM
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.arrays.ragged import hash_integers
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.folds import Fold
from tfidf_cli.selection.splitter import make_folds
from tfidf_cli.settings.schema import ClassifierSettings

# For rows of unit length and weight
C_STEPS = {"logistic": (1, 3, 10, 30, 100, 300), "svm": (0.1, 0.3, 1, 3, 10)}
SPARSE_C = 12
STEP_IF_UNTESTED = 2  # when no row can be held out
# A higher C takes longer to fit, so a step must lower the log loss by this share. Small problems are quick at any C.
MIN_GAIN, MIN_GAIN_IF_SMALL = 0.015, 0.003
SAMPLE_ROWS, SAMPLE_FOLDS, SCORED_SAMPLE_FOLDS = 30_000, 5, 2
MAX_WIDTH_FOR_TWO_FOLDS = 1_000_000  # each fold that is worked on holds several arrays with a number for every term
SHRINKAGE_POWER = 0.3  # more rows need no higher C than a sample of them, and take far longer at one


def C_candidates(training: TrainingSet, settings: ClassifierSettings) -> list[float]:
    """Longer or heavier rows act like a higher C, so the steps shrink to match."""
    (size,) = training.workers.map(_typical_row_size, training.shards[:1])
    return [_rounded(step / size) for step in C_STEPS.get(settings.classifier, C_STEPS["logistic"])]


def usual_sparse_C(training: TrainingSet) -> float:
    """The sparse scorer's accuracy is flat around this, so trying others is left to `tune`."""
    (size,) = training.workers.map(_typical_row_size, training.shards[:1])
    return _rounded(SPARSE_C / size)


def _typical_row_size(shard: Shard) -> float:
    sizes = shard.rows.squared_norms() * shard.weights
    return float(sizes[sizes > 0].mean()) if sizes.any() else 1.0


def _rounded(C: float) -> float:
    return float(f"{C:.2g}")


def choose_C(
    folds: Sequence[Fold], settings: ClassifierSettings, candidates: Sequence[float]
) -> tuple[float, HeldOutScores | None]:
    """The best of these rising values, and the held-out scores with it."""
    if not folds:
        return candidates[STEP_IF_UNTESTED], None
    workers, labels = folds[0].training.workers, folds[0].training.labels
    is_small = folds[0].training.entries * labels.score_columns < SMALL_PROBLEM
    min_gain = MIN_GAIN_IF_SMALL if is_small else MIN_GAIN
    paths = [_score_path(fold, settings, candidates) for fold in folds]
    best_C, best_scores, best_loss = candidates[STEP_IF_UNTESTED], None, np.inf
    for C in candidates:
        scores = HeldOutScores.concatenate(list(workers.map_locally(next, paths, f"Trying C = {C:g}")))
        loss = calibrated_log_loss(scores, labels, settings) if len(scores) else np.inf
        if not loss < best_loss * (1 - min_gain):
            break
        best_C, best_scores, best_loss = C, scores, loss
    return best_C, best_scores


def _score_path(fold: Fold, settings: ClassifierSettings, C_values: Sequence[float]) -> Iterator[HeldOutScores]:
    return (fold.score(fit.scorer.scores) for fit in fit_path(fold.training, settings, C_values, rough=True))


def choose_C_on_sample(training: TrainingSet, terms: FittedTerms, settings: ClassifierSettings) -> float:
    """For a set that is too large to fit many times."""
    candidates, workers = C_candidates(training, settings), training.workers
    choose = partial(
        _choose_in_shard,
        labels=training.labels,
        terms=terms,
        settings=settings,
        candidates=candidates,
        threads=workers.threads_per_task if training.width <= MAX_WIDTH_FOR_TWO_FOLDS else 1,
    )
    ((C, sample_rows),) = workers.map(choose, training.shards[:1])
    return max(_rounded(C * (sample_rows / training.rows) ** SHRINKAGE_POWER), candidates[0])


def _choose_in_shard(
    shard: Shard,
    labels: LabelSpace,
    terms: FittedTerms,
    settings: ClassifierSettings,
    candidates: Sequence[float],
    threads: int,
) -> tuple[float, int]:
    sample = shard[np.argsort(hash_integers(shard.row_hashes(), settings.seed))[:SAMPLE_ROWS]]
    training = TrainingSet.in_memory(Workers(threads), sample, labels, len(terms.document_frequencies))
    folds = make_folds(training, terms, SAMPLE_FOLDS, settings.seed)
    folds = folds[: SCORED_SAMPLE_FOLDS if training.width <= MAX_WIDTH_FOR_TWO_FOLDS else 1]
    return choose_C(folds, settings, candidates)[0], len(sample)
