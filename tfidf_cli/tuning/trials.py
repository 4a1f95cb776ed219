"""Scoring settings on held-out rows. Counts are shared between trials; whatever needs labels stays in its fold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.corpus.batch import Batch, Part, Texts, concatenate, in_batches
from tfidf_cli.errors import DataError
from tfidf_cli.features import fitting
from tfidf_cli.features.block import Block
from tfidf_cli.features.tokens import Tokens
from tfidf_cli.features.vectorizer import Vectorizer, tokenize_batch
from tfidf_cli.kernels.linear import padded_width
from tfidf_cli.models.examples import Examples, Shard, check_classes
from tfidf_cli.models.fitting import fit_path
from tfidf_cli.models.held_out import HeldOut, score_fold
from tfidf_cli.models.pruning import fit_pruned
from tfidf_cli.models.support import Support
from tfidf_cli.native import Ints, Longs
from tfidf_cli.parallel.workers import Handle, Workers, drain
from tfidf_cli.scoring.folds import ALWAYS_TRAINS, assign_folds, hold_out
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import ClassifierSettings, VectorizerSettings
from tfidf_cli.workflows.duplicates import canonical

MOST_BYTES = 50_000_000  # of text; a larger corpus is searched on a sample


@dataclass(frozen=True)
class Facts:
    """What the search needs to know of the corpus, which may be on another machine."""

    classes: list[str]
    multi_label: bool
    rows: int
    training_rows: int  # the rest are validation rows
    text_bytes: int
    fold_count: int
    warnings: list[str]

    def pass_cost(self, entries: float) -> float:
        """Work is counted in units of about a second on one core, so that no choice depends on a clock."""
        columns = 1 if len(self.classes) == 2 and not self.multi_label else len(self.classes)
        return (
            entries * (2.4 if columns == 1 else 4.5 + 0.3 * padded_width(columns)) + self.rows * (100 + 4 * columns)
        ) * 1e-9


@dataclass(frozen=True)
class Corpus:
    batch: Batch[Texts]
    folds: Ints
    facts: Facts

    @classmethod
    def gather(cls, parts: tuple[Sequence[Part], Sequence[Part]], share: float, seed: int) -> Corpus:
        """Join this share of the training parts, and the validation parts."""
        train = concatenate([_sample(part(), share, seed) for part in parts[0]])
        assert train.labels is not None
        classes, multi_label = sorted(train.labels.counts()), bool((train.labels.ids.lengths != 1).any())
        rows, labels = len(train.content), train.labels.ids
        check_classes(classes, rows, multi_label)
        size = sum(int(column.lengths.sum()) for column in train.content.columns.values())
        warnings = []
        if parts[1]:
            extra = concatenate([part() for part in parts[1]])
            assert extra.labels is not None
            usable = multi_label | ((extra.labels.among(classes).lengths == 1) & (extra.labels.ids.lengths == 1))
            repeated = Index(canonical(train.content.whole)).find(canonical(extra.content.whole)) >= 0
            for marked, remark in (
                (~usable, "left out, as training lacks their label"),
                (repeated, "also in training"),
            ):
                warnings += [f"Validation rows {remark}: {marked.sum():,} of {len(marked):,}."] * bool(marked.any())
            extra = extra[usable]
            train, count = concatenate([train, extra]), 1
            folds = np.where(np.arange(len(train.content)) < rows, ALWAYS_TRAINS, 0).astype(np.int32)
        else:
            count = 10 if size * padded_width(len(classes)) < 5_000_000 else 6
            folds = assign_folds(canonical(train.content.whole).signatures(), labels, count, seed)
        if not (folds >= 0).any():
            raise DataError(
                "No rows can be held out to score trials. Give more rows of each class, or use `tfidf train`."
            )
        return cls(
            train,
            folds,
            Facts(classes, multi_label, len(folds), rows, size, min(count, int(folds.max()) + 1), warnings),
        )


def _sample(batch: Batch[Texts], share: float, seed: int) -> Batch[Texts]:
    assert batch.labels is not None
    if share >= 1:
        return batch
    return batch[~hold_out(batch.content.whole.signatures(), batch.labels.ids, 1 - share, seed)]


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


def _score_path(
    item: tuple[Prepared, int], facts: Facts, path: Sequence[ClassifierSettings], jobs: int
) -> list[HeldOut]:
    prepared, fold = item
    vectorizer = prepared.vectorizer
    examples = Examples.in_memory(prepared.shard, facts.classes, facts.multi_label, vectorizer.width, Workers(jobs))
    support = Support.of(vectorizer) if facts.training_rows == facts.rows else None  # validation rows are new text
    examples = replace(examples, support=support, folds=[prepared.folds], held_out=fold)
    fits: Iterable[Any] = fit_path(examples, path[0], [each.C for each in path], rough=True)
    if path[0].max_size:
        fits = (fit_pruned(examples, vectorizer, each, rough=True) for each in path)
    return [score_fold(examples, fit.scores) for fit in fits]


class Bench:
    """Runs trials on a corpus, and counts their work."""

    def __init__(self, workers: Workers, corpus: Handle, facts: Facts, allowance: float, prunes: bool) -> None:
        self._workers, self._corpus, self._facts = workers, corpus, facts
        self._jobs = workers.jobs if workers.shares_memory else 1
        self._counts: dict[str, tuple[Handle, int]] = {}
        self._prepared: tuple[str, Handle] = ("", None)
        self.work = 0.0
        # As many folds as leave room for about ten fits on words and characters, and an even number for two cores.
        affordable = allowance / ((180 if prunes else 60) * facts.pass_cost(2 * facts.text_bytes))
        self.folds = min(facts.fold_count, max(int(affordable) // 2 * 2, 2))

    def cost(self, configs: Sequence[Config]) -> float:
        entries = counting = 0.0
        for block in configs[0].blocks:
            guess = (
                self._facts.text_bytes
                * (0.15 if block.analyzer == "word" else 0.5)
                * (block.ngram_range[1] - block.ngram_range[0] + 1)
            )
            known = self._counts.get(_counting_key(block))
            entries += known[1] if known else guess
            counting += 0 if known else guess * (1.5e-7 if block.analyzer == "word" else 6e-8)
        passes = 2 if configs[0].classifier.classifier == "nb" else 3 + 2.5 * len(configs)
        if configs[0].classifier.max_size:
            passes = 18 * len(configs)
        return counting + entries * 1e-8 + self.folds * passes * self._facts.pass_cost(entries)

    def run(self, configs: Sequence[Config]) -> list[HeldOut]:
        """Held-out scores for configs that differ only in a rising C."""
        self.work += self.cost(configs)
        blocks = configs[0].blocks
        if self._prepared[0] != repr(blocks):
            self._prepared = ("", None)  # frees the last one first
            inputs = (self._corpus, [self._counted(block) for block in blocks])
            self._prepared = repr(blocks), self._workers.keep(Prepared.of, [inputs], blocks)[0][0]
        items = [(self._prepared[1], fold) for fold in range(self.folds)]
        paths = self._workers.map(
            _score_path, items, self._facts, [config.classifier for config in configs], self._jobs
        )
        return [HeldOut.concatenate(folds) for folds in zip(*paths, strict=True)]

    def _counted(self, block: VectorizerSettings) -> Handle:
        key = _counting_key(block)
        if key not in self._counts:
            (handle,), (entries,) = self._workers.keep(
                Counts.of, [self._corpus], block, self._jobs, describe=Counts.entries
            )
            self._counts[key] = handle, entries
        return self._counts[key][0]


def _counting_key(block: VectorizerSettings) -> str:
    """Weighting does not change the counts, except that binary tf changes what `max_features` keeps."""
    return repr(replace(block, tf=block.tf if block.max_features else "count", idf="none", norm="none"))
