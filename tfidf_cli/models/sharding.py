"""From labelled batches in the order of their files to a training set of well-mixed shards."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.data.labels import LabelSummary
from tfidf_cli.data.origins import Origins, require_same_flags
from tfidf_cli.frozen import frozen
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import hash_integers, split_positions
from tfidf_cli.runtime.handles import Handle, consume
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.schema import MANY_CLASSES

ENTRIES_PER_SHARD = 10_000_000  # fixed, so that a model depends on neither --jobs nor --memory-limit
ROWS_PER_SHARD_IF_MANY_CLASSES = (
    150_000  # such rows are often so short that what is kept for each outweighs its entries
)


@frozen
class BatchSummary:
    rows: int
    entries: int
    labels: LabelSummary
    origin_flags: tuple[str, ...]
    has_ids: bool
    notes: BatchNotes

    @classmethod
    def of(cls, batch: Batch[SparseMatrix]) -> BatchSummary:
        labels, has_ids = batch.true_labels.summary(), batch.ids is not None
        return cls(len(batch), len(batch.content.values), labels, batch.origins.flags, has_ids, batch.notes)


def shuffle_into_shards(
    workers: Workers,
    batches: list[Handle[Batch[SparseMatrix]]],
    summaries: Sequence[BatchSummary],
    labels: LabelSpace,
    width: int,
    seed: int,
) -> TrainingSet:
    """A hash of each row picks its shard, which mixes the labels and keeps duplicates together. Empties `batches`."""
    rows, entries = sum(summary.rows for summary in summaries), sum(summary.entries for summary in summaries)
    require_same_flags([summary.origin_flags for summary in summaries])
    by_rows = rows * ENTRIES_PER_SHARD // ROWS_PER_SHARD_IF_MANY_CLASSES if len(labels) >= MANY_CLASSES else 0
    count = shard_count(max(entries, by_rows), workers.replicas)
    split = partial(_split, classes=labels.classes, count=count, seed=seed)
    pieces = workers.shuffle(split, consume(batches), count, "Shuffling rows")
    join = partial(_join_in_random_order, seed=seed) if count > workers.replicas else Shard.concatenate
    shards = workers.store(join, consume(pieces))
    return TrainingSet(workers, shards, labels, rows, width, entries, summaries[0].origin_flags)


def shard_count(entries: int, replicas: int) -> int:
    """A multiple of the replicas of the weights, so that each gets equally many shards."""
    return max(math.ceil(entries / (ENTRIES_PER_SHARD * replicas)), 1) * replicas


def _split(batch: Batch[SparseMatrix], classes: Sequence[str], count: int, seed: int) -> list[Shard]:
    whole = Shard.of(batch.spelled_like(classes), classes)
    if count == 1:
        return [whole]
    shard_of_row = hash_integers(whole.row_hashes(), seed) % count
    return [whole[rows] for rows in split_positions(shard_of_row, count)]


def _join_in_random_order(pieces: Sequence[Shard], seed: int) -> Shard:
    """The solver takes neighbouring rows of a large set together, so they must not be alike, as in a sorted file."""
    order = np.random.default_rng(seed).permutation(sum(map(len, pieces)))
    return Shard(
        SparseMatrix.concatenate_in_order([piece.rows for piece in pieces], order),
        IntLists.concatenate([piece.labels for piece in pieces])[order],
        np.concatenate([piece.weights for piece in pieces])[order],
        Origins.concatenate([piece.origins for piece in pieces])[order],
    )
