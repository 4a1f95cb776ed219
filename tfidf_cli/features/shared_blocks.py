"""Trying several vectorizers on the same texts. The slow part of each block is done once, and shared between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from tfidf_cli.data.batch import Batch, split_into_batches
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.data.texts import Texts
from tfidf_cli.features.blocks.ngrams.block import NgramBlock
from tfidf_cli.features.blocks.ngrams.tokens import Tokens
from tfidf_cli.features.blocks.protocol import AnyBlock, PreparedBatch
from tfidf_cli.features.fitting import fit_blocks
from tfidf_cli.features.vectorizer import Vectorizer, prepare_batch
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import positions_after_dropping
from tfidf_cli.runtime.handles import InMemory, consume
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.blocks import BlockSettings, NgramSettings, WeightedSettings


@frozen
class SharedRows:
    """A fitted block and its finished rows, at a weight of 1."""

    block: AnyBlock
    rows: SparseMatrix
    notes: BatchNotes

    def with_settings(self, settings: BlockSettings) -> tuple[AnyBlock, SparseMatrix]:
        if not isinstance(settings, WeightedSettings):
            return self.block, self.rows
        block = replace(cast(Any, self.block), settings=replace(self.block.settings, weight=settings.weight))
        return block, replace(self.rows, values=self.rows.values * np.float32(settings.weight))


@frozen
class SharedCounts:
    """A block of n-grams and its raw counts, which each vectorizer weighs in its own way."""

    block: NgramBlock
    rows: SparseMatrix
    document_lengths: Longs

    def with_settings(self, settings: BlockSettings) -> tuple[AnyBlock, SparseMatrix]:
        """The block and its weighted rows. `min_df` may be a higher count than it was fitted with."""
        assert isinstance(settings, NgramSettings)
        block, counts = replace(self.block, settings=settings), self.rows
        if settings.min_df != self.block.settings.min_df:
            kept = block.document_frequencies >= settings.min_df
            block, counts = block.subset(kept), counts.renumbered(positions_after_dropping(kept))
        return block, block.weigh(counts, self.document_lengths)


SharedBlock = SharedRows | SharedCounts


def sharing_key(settings: BlockSettings) -> str:
    """Equal for blocks that can use the same `SharedBlock`."""
    if isinstance(settings, NgramSettings):
        tf = settings.tf if settings.max_features else "count"  # binary tf changes what `max_features` keeps
        settings = replace(settings, tf=tf, idf="none", norm="none")
    return repr(_unweighted(settings))


def _unweighted(settings: BlockSettings) -> BlockSettings:
    return replace(settings, weight=1.0) if isinstance(settings, WeightedSettings) else settings


def fit_shared_block(
    workers: Workers, texts: Texts, training_rows: int, settings: BlockSettings, frequent_terms_first: bool = False
) -> SharedBlock:
    """Fit on the first rows and apply to all. `frequent_terms_first` is quicker to train on, but is not for saving."""
    whole = Batch(texts)
    vectorizer, prepared = fit_blocks(workers, split_into_batches(whole[:training_rows]), [_unweighted(settings)])
    if training_rows < len(whole):
        others = split_into_batches(whole[training_rows:])
        prepared += map(InMemory, workers.map(lambda lazy: prepare_batch(lazy(), [settings]), others))
    (block,) = vectorizer.blocks
    if not isinstance(block, NgramBlock):
        batches = list(workers.map(vectorizer.transform_batch, consume(prepared)))
        notes = sum((batch.notes for batch in batches), BatchNotes())
        return SharedRows(block, SparseMatrix.concatenate([batch.content for batch in batches]), notes)
    vocabulary = block.vocabulary.most_frequent_first() if frequent_terms_first else block.vocabulary

    def count(batch: PreparedBatch) -> tuple[SparseMatrix, Longs]:
        tokens: Tokens = batch.content[0]
        return vocabulary.count(tokens), tokens.document_lengths()

    counts, lengths = zip(*workers.map(count, consume(prepared)), strict=True)
    return SharedCounts(
        replace(block, vocabulary=vocabulary), SparseMatrix.concatenate(counts), np.concatenate(lengths)
    )


def join_shared_blocks(
    shared: Sequence[SharedBlock], settings: Sequence[BlockSettings], training_rows: int
) -> tuple[Vectorizer, SparseMatrix]:
    """The vectorizer with these settings, and the features of all the rows."""
    blocks, parts = zip(*(block.with_settings(own) for block, own in zip(shared, settings, strict=True)), strict=True)
    vectorizer = Vectorizer(blocks, training_rows)
    return vectorizer, SparseMatrix.hstack(parts, vectorizer.widths)
