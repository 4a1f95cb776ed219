"""Recognising a model's training rows. It keeps their lowest hashes, which are a sample that other data can repeat."""

from __future__ import annotations

from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.matching import combined
from tfidf_cli.data.origins import Origins
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Ints, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix

SAMPLE_SIZE = 256
MIN_TERMS = 4  # different texts often have the same few terms, when the vocabulary is small


def sample_rows(training: TrainingSet, is_term: Mask) -> Ints:
    return _lowest(np.concatenate(list(training.map(partial(_sample_shard, is_term=is_term)))))


def _sample_shard(shard: Shard, is_term: Mask) -> Ints:
    return _lowest(_hashes(shard.rows, shard.origins, is_term))


def _lowest(hashes: Ints) -> Ints:
    return _distinct(hashes)[:SAMPLE_SIZE]


def _distinct(hashes: Ints) -> Ints:
    ordered = np.sort(hashes)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def _hashes(rows: SparseMatrix, origins: Origins, is_term: Mask) -> Ints:
    """Of the rows that have enough terms. Values are left out, as their last bits vary between processors."""
    terms = rows.pattern if is_term.all() else rows.where(is_term[rows.columns]).pattern
    return combined(terms.set_hashes(), origins.details)[terms.lengths >= MIN_TERMS].astype(np.int32)


def count_training_rows(batch: Batch[SparseMatrix], is_term: Mask, sample: Ints) -> tuple[int, int]:
    """The number of distinct rows whose hash is within the sample's range, and how many of those were trained on."""
    hashes = _hashes(batch.content, batch.origins, is_term)
    checked = _distinct(hashes[hashes <= sample.max()]) if len(sample) else sample
    return len(checked), len(set(checked.tolist()).intersection(sample.tolist()))
