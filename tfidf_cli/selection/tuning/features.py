"""The features of a trial. Trials share the slow part of each block."""

from __future__ import annotations

from collections.abc import Sequence

from tfidf_cli.features.shared_blocks import SharedBlock, fit_shared_block, join_shared_blocks
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.models.training_set import Shard
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.splits import Split
from tfidf_cli.selection.tuning.corpus import Corpus
from tfidf_cli.selection.validation import validation_shard
from tfidf_cli.settings.blocks import BlockSettings


def fit_block_for_trials(corpus: Corpus, settings: BlockSettings, threads: int) -> tuple[SharedBlock, int]:
    """Also gives the number of stored values."""
    texts, training_rows = corpus.batch.content, corpus.summary.training_rows
    shared = fit_shared_block(Workers(threads), texts, training_rows, settings, frequent_terms_first=True)
    return shared, len(shared.rows.values)


@frozen
class TrialFeatures:
    shard: Shard
    validation: Shard | None
    splits: list[Split]
    vectorizer: Vectorizer

    @classmethod
    def of(cls, inputs: tuple[Corpus, Sequence[SharedBlock]], settings: Sequence[BlockSettings]) -> TrialFeatures:
        corpus, shared = inputs
        vectorizer, matrix = join_shared_blocks(shared, settings, corpus.summary.training_rows)
        rows = corpus.batch.with_content(matrix)
        labels, training_rows, validation = corpus.summary.labels, corpus.summary.training_rows, None
        if training_rows < len(rows):
            rows, validation = rows[:training_rows], validation_shard(rows[training_rows:], labels)
        return cls(Shard.of(rows, labels.classes), validation, corpus.splits, vectorizer)
