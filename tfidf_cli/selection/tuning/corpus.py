"""The rows that trials are scored on, and their folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch, concatenate
from tfidf_cli.data.label_checks import check_classes
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.runtime.array_types import Ints
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.kernels.linear import padded_width
from tfidf_cli.selection.duplicates import ignoring_case_and_spacing, text_hashes
from tfidf_cli.selection.splits import ALWAYS_TRAINS, assign_folds, hold_out

SMALL_CORPUS = 5_000_000  # bytes of text times padded classes
FOLDS_IF_SMALL, FOLDS_IF_LARGE = 10, 6


@dataclass(frozen=True)
class CorpusSummary:
    """What the search needs to know of the corpus, which may be on another machine."""

    labels: LabelSpace
    rows: int
    training_rows: int  # the rest are validation rows
    text_bytes: int  # of the training rows
    fold_count: int
    warnings: list[str]


@dataclass(frozen=True)
class Corpus:
    batch: Batch[Texts]
    folds: Ints
    summary: CorpusSummary


def gather_corpus(
    batches: tuple[Sequence[LazyBatch[Texts]], Sequence[LazyBatch[Texts]]], sample_share: float, seed: int
) -> tuple[Corpus, CorpusSummary]:
    """Join a sample of the training batches, and all the validation batches if there are any."""
    training_batches, validation_batches = batches
    whole = concatenate([_sample(lazy(), sample_share, seed) for lazy in training_batches])
    labels, training_rows = LabelSpace.of(whole.true_labels), len(whole)
    check_classes(labels.classes, training_rows, labels.multi_label)
    text_bytes = int(whole.content.row_bytes().sum())
    warnings: list[str] = []
    if validation_batches:
        validation, warnings = _usable_rows(concatenate([lazy() for lazy in validation_batches]), whole, labels)
        whole = concatenate([whole, validation])
        folds = np.where(np.arange(len(whole)) < training_rows, ALWAYS_TRAINS, 0).astype(np.int32)
    else:
        count = FOLDS_IF_SMALL if text_bytes * padded_width(len(labels)) < SMALL_CORPUS else FOLDS_IF_LARGE
        folds = assign_folds(text_hashes(whole.content.joined()), whole.true_labels.ids, count, seed)
    if (folds == ALWAYS_TRAINS).all():
        raise DataError("No rows can be held out to score trials. Give more rows of each class, or use `tfidf train`.")
    summary = CorpusSummary(labels, len(whole), training_rows, text_bytes, int(folds.max()) + 1, warnings)
    return Corpus(whole, folds, summary), summary


def _sample(batch: Batch[Texts], share: float, seed: int) -> Batch[Texts]:
    if share >= 1:
        return batch
    return batch[~hold_out(batch.content.joined().signatures(), batch.true_labels.ids, 1 - share, seed)]


def _usable_rows(
    validation: Batch[Texts], training: Batch[Texts], labels: LabelSpace
) -> tuple[Batch[Texts], list[str]]:
    truth = validation.true_labels
    is_usable = labels.multi_label | ((truth.positions_in(labels.classes).lengths == 1) & (truth.ids.lengths == 1))
    training_texts = HashIndex(ignoring_case_and_spacing(training.content.joined()))
    is_repeat = training_texts.find(ignoring_case_and_spacing(validation.content.joined())) >= 0
    problems = {"left out, as training lacks their label": ~is_usable, "also in training": is_repeat}
    warnings = [
        f"Validation rows {what}: {rows.sum():,} of {len(rows):,}." for what, rows in problems.items() if rows.any()
    ]
    return validation[is_usable], warnings
