"""Counts that trials share, and the features made from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.corpus.batch import Batch, in_batches
from tfidf_cli.features import fitting
from tfidf_cli.features.block import Block
from tfidf_cli.features.tokens import Tokens
from tfidf_cli.features.vectorizer import Vectorizer, tokenize_batch
from tfidf_cli.models.examples import Shard
from tfidf_cli.native import Ints, Longs
from tfidf_cli.parallel.workers import Workers, drain
from tfidf_cli.settings.schema import VectorizerSettings
from tfidf_cli.tuning.corpus import Corpus


@dataclass(frozen=True)
class Counts:
    block: Block
    counts: Matrix
    lengths: Longs  # tokens in each document

    @classmethod
    def of(cls, corpus: Corpus, settings: VectorizerSettings, jobs: int) -> Counts:
        workers, texts, split = Workers(jobs), Batch(corpus.batch.content), corpus.facts.training_rows
        vectorizer, tokens = fitting.fit(workers, in_batches(texts[:split]), [settings])
        block = _most_frequent_first(vectorizer.blocks[0])
        if split < corpus.facts.rows:
            tokens += [tokenize_batch(part(), [settings]) for part in in_batches(texts[split:])]
        counts, lengths = zip(*workers.map(_count, drain(tokens), block), strict=True)
        return cls(block, Matrix.concatenate(counts), np.concatenate(lengths))

    def entries(self) -> int:
        return len(self.counts.values)


def _most_frequent_first(block: Block) -> Block:
    """The order of columns changes no score, and this one keeps the busiest weights together in cache."""
    order = np.argsort(-block.frequencies, kind="stable")
    new_columns = np.full(block.width + 1, -1, np.int32)
    new_columns[order] = np.arange(block.width)
    return replace(block, columns=new_columns[block.columns], frequencies=block.frequencies[order])


def _count(batch: Batch[Sequence[Tokens]], block: Block) -> tuple[Matrix, Longs]:
    return block.count(batch.content[0]), batch.content[0].per_document()


@dataclass(frozen=True)
class Prepared:
    """One choice of features for the whole corpus."""

    shard: Shard
    folds: Ints
    vectorizer: Vectorizer

    @classmethod
    def of(cls, inputs: tuple[Corpus, Sequence[Counts]], blocks: Sequence[VectorizerSettings]) -> Prepared:
        corpus, counted = inputs
        fitted = tuple(replace(each.block, settings=settings) for each, settings in zip(counted, blocks, strict=True))
        parts = [block.weigh(each.counts, each.lengths) for block, each in zip(fitted, counted, strict=True)]
        vectorizer = Vectorizer(fitted)
        rows = corpus.batch.holding(Matrix.side_by_side(parts, vectorizer.widths))
        return cls(Shard.of(rows, corpus.facts.classes), corpus.folds, vectorizer)
