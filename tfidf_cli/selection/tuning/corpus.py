"""The rows that trials are scored on, and their folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch, concatenate
from tfidf_cli.data.origins import Origins
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.runtime.kernels.linear import padded_width
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.groups import find_groups_in_text
from tfidf_cli.selection.splits import Split, hold_out, selection_splits
from tfidf_cli.selection.validation import require_new_rows
from tfidf_cli.settings.schema import DataSettings

SMALL_CORPUS = 5_000_000  # bytes of text times padded classes
LARGE_CORPUS = 8_000_000  # bytes of text
MAX_SEARCHED_TEXT_BYTES = 200_000
FOLDS_IF_SMALL, FOLDS_IF_LARGE = 10, 6


@frozen
class CorpusSummary:
    """What the search needs to know of the corpus, which may be on another machine."""

    labels: LabelSpace
    rows: int
    training_rows: int  # the rest are validation rows
    text_bytes: int  # of the training rows
    fold_count: int

    @property
    def is_large(self) -> bool:
        return self.text_bytes > LARGE_CORPUS


@frozen
class Corpus:
    batch: Batch[Texts]
    splits: list[Split]  # of the training rows; none if there are validation rows
    summary: CorpusSummary


def gather_corpus(
    batches: tuple[Sequence[LazyBatch[Texts]], Sequence[LazyBatch[Texts]]],
    settings: DataSettings,
    sample_share: float,
    seed: int,
    threads: int,
) -> tuple[Corpus, CorpusSummary]:
    """Join a sample of the training batches, and all the validation batches if there are any."""
    training_batches, validation_batches = batches
    whole = concatenate([_sample(for_search(lazy()), sample_share, seed) for lazy in training_batches])
    labels, training_rows = LabelSpace.choose([whole.true_labels.summary()], settings), len(whole)
    spellings = [] if settings.exact_labels else labels.classes
    whole = whole.spelled_like(spellings)
    text_bytes = whole.content.text_bytes()
    splits = []
    if validation_batches:
        validation = [for_search(lazy()).spelled_like(spellings) for lazy in validation_batches]
        whole = concatenate([replace(batch, origins=Origins()) for batch in (whole, *validation)])
        groups = find_groups_in_text(Workers(threads), whole)
        is_copy = np.isin(groups[training_rows:], groups[:training_rows])
        require_new_rows(is_copy)
        whole = whole[np.append(np.ones(training_rows, bool), ~is_copy)]
    else:
        count = FOLDS_IF_SMALL if text_bytes * padded_width(len(labels)) < SMALL_CORPUS else FOLDS_IF_LARGE
        groups = find_groups_in_text(Workers(threads), whole)
        splits = selection_splits(groups, whole.true_labels.ids, whole.origins, count, seed)
        if not splits:
            raise DataError(
                "No rows can be held out to score trials. Give more rows of each class, or use `tfidf train`."
            )
    summary = CorpusSummary(labels, len(whole), training_rows, text_bytes, max(len(splits), 1))
    return Corpus(whole, splits, summary), summary


def for_search(batch: Batch[Texts]) -> Batch[Texts]:
    """With very long texts cut, as one of them could cost more than all the other rows and counts no more."""
    columns = batch.content.columns
    if all(column.lengths.max(initial=0) <= MAX_SEARCHED_TEXT_BYTES for column in columns.values()):
        return batch
    return batch.with_content(
        Texts({key: own.truncated(MAX_SEARCHED_TEXT_BYTES).compact() for key, own in columns.items()})
    )


def _sample(batch: Batch[Texts], share: float, seed: int) -> Batch[Texts]:
    if share >= 1:
        return batch
    return batch[~hold_out(batch.content.joined().signatures(), batch.true_labels.ids, 1 - share, seed)]
