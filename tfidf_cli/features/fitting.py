"""Fitting a vectorizer: read and prepare the text once, then fit each block."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from tfidf_cli.data.batch import Batch, LazyBatch, read_batch, showing_notes, split_into_batches
from tfidf_cli.data.batch_notes import BatchNotes, show_notes
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import no_rows_error
from tfidf_cli.features.blocks import block_class
from tfidf_cli.features.blocks.protocol import PreparedBatch, PreparedCorpus
from tfidf_cli.features.vectorizer import Vectorizer, prepare_batch
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Handle, Item, consume
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.blocks import BlockSettings
from tfidf_cli.settings.schema import DataSettings


@frozen
class BatchSummary:
    rows: int
    of_blocks: list[object]  # see `Block.summarize`
    notes: BatchNotes
    remembered_columns: DataSettings


def fit_blocks(
    workers: Workers,
    batches: Iterable[Item[LazyBatch[Texts]]],
    blocks: Sequence[BlockSettings],
    labelled_only: bool = False,
) -> tuple[Vectorizer, list[Handle[PreparedBatch]]]:
    """The vectorizer, and the prepared batches, since a pipe cannot be read a second time to transform it."""
    read = partial(_read_and_prepare, blocks=blocks, labelled_only=labelled_only)
    prepared, summaries = workers.store_with_summaries(read, batches, "Reading", temporary=True)
    show_notes(summary.notes for summary in summaries)
    rows = sum(summary.rows for summary in summaries)
    if not rows:
        raise no_rows_error(labelled_only)
    fitted = []
    for number, settings in enumerate(blocks):
        corpus: PreparedCorpus[object, object] = PreparedCorpus(
            rows, [summary.of_blocks[number] for summary in summaries], workers, prepared, number
        )
        fitted.append(block_class(settings.kind).fit(corpus, settings))
    return Vectorizer(tuple(fitted), rows, summaries[0].remembered_columns), prepared


def fit_transform(workers: Workers, texts: Texts, blocks: Sequence[BlockSettings]) -> tuple[Vectorizer, SparseMatrix]:
    """For texts that are in memory."""
    vectorizer, prepared = fit_blocks(workers, split_into_batches(Batch(texts)), blocks)
    batches = showing_notes(workers.map(vectorizer.transform_batch, consume(prepared)))
    return vectorizer, SparseMatrix.concatenate([batch.content for batch in batches])


def _read_and_prepare(
    lazy: LazyBatch[Texts], blocks: Sequence[BlockSettings], labelled_only: bool
) -> tuple[PreparedBatch, BatchSummary]:
    texts = read_batch(lazy, labelled_only)
    batch = prepare_batch(texts, blocks)
    summaries = [block_class(settings.kind).summarize(own) for settings, own in zip(blocks, batch.content, strict=True)]
    summary = BatchSummary(len(texts), summaries, batch.notes, batch.remembered_columns)
    return replace(batch, notes=BatchNotes()), summary
