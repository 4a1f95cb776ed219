"""The features of a trial. The slow part of each block is done once, and shared by the trials that use it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from tfidf_cli.data.batch import Batch, split_into_batches
from tfidf_cli.features.blocks.ngrams.block import NgramBlock
from tfidf_cli.features.blocks.ngrams.tokens import Tokens
from tfidf_cli.features.blocks.ngrams.vocabulary import Vocabulary
from tfidf_cli.features.blocks.protocol import AnyBlock, PreparedBatch
from tfidf_cli.features.fitting import fit_blocks
from tfidf_cli.features.vectorizer import Vectorizer, prepare_batch
from tfidf_cli.frozen import frozen
from tfidf_cli.models.training_set import Shard
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import InMemory, consume
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.splits import Split
from tfidf_cli.selection.tuning.corpus import Corpus
from tfidf_cli.selection.validation import validation_shard
from tfidf_cli.settings.blocks import BlockSettings, NgramSettings, WeightedSettings


@frozen
class SharedRows:
    """A fitted block and its finished rows."""

    block: AnyBlock
    rows: SparseMatrix

    def for_trial(self, settings: BlockSettings) -> tuple[AnyBlock, SparseMatrix]:
        if not isinstance(settings, WeightedSettings):
            return self.block, self.rows
        values = self.rows.values * np.float32(settings.weight)  # they were made with a weight of 1
        return replace(cast(Any, self.block), settings=settings), SparseMatrix(
            values, self.rows.columns, self.rows.offsets
        )


@frozen
class SharedCounts:
    """A block of n-grams and its raw counts, which each trial weighs in its own way."""

    block: NgramBlock
    rows: SparseMatrix
    document_lengths: Longs

    def for_trial(self, settings: BlockSettings) -> tuple[AnyBlock, SparseMatrix]:
        assert isinstance(settings, NgramSettings)
        block = replace(self.block, settings=settings)
        return block, block.weigh(self.rows, self.document_lengths)


SharedBlock = SharedRows | SharedCounts


def sharing_key(settings: BlockSettings) -> str:
    """Equal for blocks that can use the same `SharedBlock`."""
    if isinstance(settings, NgramSettings):
        tf = settings.tf if settings.max_features else "count"  # binary tf changes what `max_features` keeps
        settings = replace(settings, tf=tf, idf="none", norm="none")
    return repr(_unweighted(settings))


def _unweighted(settings: BlockSettings) -> BlockSettings:
    return replace(settings, weight=1.0) if isinstance(settings, WeightedSettings) else settings


def fit_shared_block(corpus: Corpus, settings: BlockSettings, threads: int) -> tuple[SharedBlock, int]:
    """Fit on the training rows and apply to all rows. Also gives the number of stored values."""
    workers, texts, training_rows = Workers(threads), Batch(corpus.batch.content), corpus.summary.training_rows
    vectorizer, prepared = fit_blocks(workers, split_into_batches(texts[:training_rows]), [_unweighted(settings)])
    if training_rows < len(texts):
        validation = (lazy() for lazy in split_into_batches(texts[training_rows:]))
        prepared += [InMemory(prepare_batch(batch, [settings])) for batch in validation]
    (block,) = vectorizer.blocks
    shared: SharedBlock
    if isinstance(block, NgramBlock):
        vocabulary = _most_frequent_first(block.vocabulary)

        def count(batch: PreparedBatch) -> tuple[SparseMatrix, Longs]:
            tokens: Tokens = batch.content[0]
            return vocabulary.count(tokens), tokens.document_lengths()

        counts, lengths = zip(*workers.map(count, consume(prepared)), strict=True)
        shared = SharedCounts(
            replace(block, vocabulary=vocabulary), SparseMatrix.concatenate(counts), np.concatenate(lengths)
        )
    else:
        rows = [batch.content for batch in workers.map(vectorizer.transform_batch, consume(prepared))]
        shared = SharedRows(block, SparseMatrix.concatenate(rows))
    return shared, len(shared.rows.values)


def _most_frequent_first(vocabulary: Vocabulary) -> Vocabulary:
    """The order of columns changes no score, and this one keeps the busiest weights together in cache."""
    order = np.argsort(-vocabulary.document_frequencies, kind="stable")
    new_column = np.full(vocabulary.width + 1, -1, np.int32)  # the last entry is for the column -1
    new_column[order] = np.arange(vocabulary.width)
    return Vocabulary(vocabulary.trie, new_column[vocabulary.column_of_node], vocabulary.document_frequencies[order])


@frozen
class TrialFeatures:
    shard: Shard
    validation: Shard | None
    splits: list[Split]
    vectorizer: Vectorizer

    @classmethod
    def of(cls, inputs: tuple[Corpus, Sequence[SharedBlock]], settings: Sequence[BlockSettings]) -> TrialFeatures:
        corpus, shared = inputs
        blocks, parts = zip(*(block.for_trial(own) for block, own in zip(shared, settings, strict=True)), strict=True)
        vectorizer = Vectorizer(blocks, corpus.summary.training_rows)
        rows = corpus.batch.with_content(SparseMatrix.hstack(parts, vectorizer.widths))
        labels, training_rows, validation = corpus.summary.labels, corpus.summary.training_rows, None
        if training_rows < len(rows):
            rows, validation = rows[:training_rows], validation_shard(rows[training_rows:], labels)
        return cls(Shard.of(rows, labels.classes), validation, corpus.splits, vectorizer)
