"""Making a model fit --max-size: drop the terms with the least weight, refit, and repeat."""

from __future__ import annotations

import io
import json
from bisect import bisect_left
from dataclasses import replace
from functools import partial

import numpy as np

from tfidf_cli.artifacts.writer import write_artifact
from tfidf_cli.errors import SettingError
from tfidf_cli.features.blocks.protocol import Prunable
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.models.decisions.decision import SingleLabelDecision
from tfidf_cli.models.model import Model, TrainingRecord
from tfidf_cli.models.row_sample import SAMPLE_SIZE
from tfidf_cli.models.scorers import fit_scorer
from tfidf_cli.models.scorers.protocol import Fit, PrunableScorer, Scores
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.runtime.array_types import Longs, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.settings.blocks import EncoderSettings
from tfidf_cli.settings.schema import ClassifierSettings

# Room in the header for the numbers that are not known while pruning.
SPARE_HEADER_BYTES, BYTES_PER_THRESHOLD = 200, 25
FREQUENCY_POWER = 0.5  # of two terms with equal weights, the commoner is worth more
MAX_SHRINKAGE = 3  # a round keeps at least one term in this many, so that the rest can take over their work
SIZE_STEPS = 200  # the last round finds the number of terms to one part in this many


@frozen
class PrunedFit:
    full_vectorizer: Vectorizer
    kept: Mask  # of its columns
    fit: Fit
    training: TrainingSet  # with only those columns

    def scores(self, full_rows: SparseMatrix) -> Scores:
        return self.fit.scorer.scores(self.full_vectorizer.subset_rows(full_rows, self.kept))


def fit_pruned(
    training: TrainingSet, vectorizer: Vectorizer, settings: ClassifierSettings, rough: bool = False
) -> PrunedFit:
    kept, remaining = np.ones(vectorizer.width, bool), vectorizer
    fit = fit_scorer(training, settings, rough=True)
    while not (survivors := _terms_to_keep(remaining, _prunable(fit), training, settings)).all():
        kept[kept] = survivors
        training = training.with_rows(partial(remaining.subset_rows, kept=survivors), int(survivors.sum()))
        remaining = remaining.subset(survivors)
        fit = fit_scorer(training, settings, rough=True)
    if not rough:
        fit = fit_scorer(training, settings)
    return PrunedFit(vectorizer, kept, replace(fit, scorer=_prunable(fit).compact()), training)


def _prunable(fit: Fit) -> PrunableScorer:
    if not isinstance(fit.scorer, PrunableScorer):
        raise SettingError(f"--max-size does not work with a {fit.scorer.kind} scorer. Use --max-features instead.")
    return fit.scorer


def _terms_to_keep(
    vectorizer: Vectorizer, scorer: PrunableScorer, training: TrainingSet, settings: ClassifierSettings
) -> Mask:
    """The terms that survive one round: all of them, if they fit."""
    ranks, fixed_columns = _rank_terms(vectorizer, scorer)
    labels, sampled_rows = training.labels, min(training.rows, SAMPLE_SIZE)
    max_size, record = settings.max_size or 0, TrainingRecord(0, row_sample=np.zeros(sampled_rows, np.int32))

    def is_too_large(terms: int) -> bool:
        smaller = scorer.truncated(ranks < terms).compact()
        if sum(array.size * array.dtype.itemsize for array in smaller.saved().arrays.values()) > max_size:
            return True  # the weights alone are, which is much quicker to find
        model = Model(vectorizer.subset(ranks < terms), smaller, SingleLabelDecision(), labels, settings, record)
        return _largest_file_size(model) > max_size

    floor = max(fixed_columns, 1)
    fewest = max(len(ranks) // MAX_SHRINKAGE, floor)
    if is_too_large(fewest):
        if fewest == floor:
            has_encoder = any(isinstance(block, EncoderSettings) for block in vectorizer.settings)
            needs = "the encoder, which the model holds whole" if has_encoder else "these classes and settings"
            raise SettingError(f"--max-size {max_size:,} bytes is too small for {needs}.")
        return ranks < fewest
    if not is_too_large(len(ranks)):
        return ranks < len(ranks)
    candidates = [*range(fewest, len(ranks), max(len(ranks) // SIZE_STEPS, 1)), len(ranks)]
    return ranks < candidates[bisect_left(candidates, True, key=is_too_large) - 1]


def _rank_terms(vectorizer: Vectorizer, scorer: PrunableScorer) -> tuple[Longs, int]:
    """Each column's rank, from 0 for the most valuable, and the number that cannot be dropped, which rank first."""
    frequencies = np.concatenate(
        [b.document_frequencies if isinstance(b, Prunable) else np.zeros(b.width, np.int64) for b in vectorizer.blocks]
    )
    is_fixed = frequencies == 0
    worth = np.where(is_fixed, np.inf, scorer.squared_weights() * frequencies**FREQUENCY_POWER)
    ranks = np.empty(len(worth), np.int64)
    ranks[np.argsort(-worth, kind="stable")] = np.arange(len(worth))
    return ranks, int(is_fixed.sum())


def _largest_file_size(model: Model) -> int:
    """The most that the file can take once the model has its real decision."""
    file = io.BytesIO()
    write_artifact(file, "model", model.saved())
    thresholds = len(model.labels) if model.labels.multi_label else 0
    abstain_label = json.dumps(model.settings.abstain_label or "")
    return file.tell() + SPARE_HEADER_BYTES + BYTES_PER_THRESHOLD * thresholds + len(abstain_label)
