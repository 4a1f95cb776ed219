"""Labelled rows, dealt into shards that each fit in memory."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.arrays.ragged import scramble, split_positions
from tfidf_cli.corpus.batch import Batch
from tfidf_cli.errors import DataError, listing, no_rows
from tfidf_cli.models.support import Support
from tfidf_cli.native import Floats, Ints, Longs
from tfidf_cli.notes import warn
from tfidf_cli.parallel.workers import Handle, Workers, drain
from tfidf_cli.scoring.folds import assign_folds

ENTRIES_PER_SHARD = 10_000_000  # fixed, so that a model depends on neither --jobs nor --memory-limit


@dataclass(frozen=True)
class Shard:
    rows: Matrix
    labels: Lists  # places in the classes
    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: np.ndarray) -> Shard:
        return Shard(self.rows[rows], self.labels[rows], self.weights[rows])

    @classmethod
    def of(cls, batch: Batch[Matrix], classes: Sequence[str]) -> Shard:
        assert batch.labels is not None
        return cls(batch.content, batch.labels.among(classes), batch.row_weights)

    @classmethod
    def concatenate(cls, parts: Sequence[Shard]) -> Shard:
        return cls(
            Matrix.concatenate([part.rows for part in parts]),
            Lists.concatenate([part.labels for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def digests(self) -> Longs:
        """Equal for equal rows. Rows without any term are not taken for duplicates."""
        entries = Lists(self.rows.values.view(np.int32) ^ self.rows.columns, self.rows.offsets)
        return np.where(self.rows.lengths > 0, entries.set_hashes(), np.arange(len(self)))


Portion = tuple[Shard, Ints | None]  # a shard, and the fold of each of its rows


@dataclass(frozen=True)
class Examples:
    workers: Workers
    shards: list[Handle]
    classes: list[str]
    multi_label: bool
    width: int
    rows: int
    entries: int
    support: Support | None = None
    folds: list[Handle] | None = None
    held_out: int | None = None  # the fold that training must not see

    @classmethod
    def in_memory(
        cls, shard: Shard, classes: list[str], multi_label: bool, width: int, workers: Workers | None = None
    ) -> Examples:
        return cls(workers or Workers(1), [shard], classes, multi_label, width, len(shard), len(shard.rows.values))

    @property
    def portions(self) -> list[Any]:
        return list(zip(self.shards, self.folds or [None] * len(self.shards), strict=True))

    def map(self, function: Callable[..., Any], *shared: Any) -> Iterable[Any]:
        """`function(shard, *shared)` for each shard, in which rows that are held out weigh nothing."""
        return self.workers.map(_apply, self.portions, self.held_out, function, *shared)

    def keep(self, function: Callable[..., Any], *shared: Any) -> list[Handle]:
        return self.workers.keep(_apply, self.portions, self.held_out, function, *shared)[0]

    def with_rows(self, function: Callable[..., Matrix], *shared: Any, width: int | None = None) -> Examples:
        """The same examples, with `function(rows, *shared)` for their rows."""
        shards, _ = self.workers.keep(_replace_rows, self.shards, function, *shared)
        return replace(self, shards=shards, width=self.width if width is None else width)

    def folded(self, count: int, seed: int, every_row: bool = False) -> Examples:
        return replace(self, folds=self.workers.keep(_fold, self.shards, count, seed, every_row)[0])

    def without(self, fold: int) -> Examples:
        return replace(self, held_out=fold)


def _apply(portion: Portion, held_out: int | None, function: Callable[..., Any], *shared: Any) -> Any:
    shard, folds = portion
    if held_out is not None:
        shard = replace(shard, weights=shard.weights * (folds != held_out))
    return function(shard, *shared)


def _replace_rows(shard: Shard, function: Callable[..., Matrix], *shared: Any) -> Shard:
    return replace(shard, rows=function(shard.rows, *shared))


def _fold(shard: Shard, count: int, seed: int, every_row: bool) -> Ints:
    folds = assign_folds(shard.digests(), shard.labels, count, seed)
    return np.maximum(folds, 0) if every_row else folds


@dataclass(frozen=True)
class Summary:
    rows: int
    entries: int
    label_counts: dict[str, int]
    multi_label: bool
    remarks: Counter[str]

    @classmethod
    def of(cls, batch: Batch[Matrix]) -> Summary:
        assert batch.labels is not None
        multi_label = bool((batch.labels.ids.lengths != 1).any())
        return cls(len(batch.content), len(batch.content.values), batch.labels.counts(), multi_label, batch.remarks)


def deal(workers: Workers, batches: list[Handle], summaries: Sequence[Summary], width: int, seed: int) -> Examples:
    """Deal labelled batches into shards by a hash of each row, which mixes the labels and keeps duplicates together."""
    classes = sorted({name for summary in summaries for name in summary.label_counts})
    multi_label = any(summary.multi_label for summary in summaries)
    rows, entries = sum(summary.rows for summary in summaries), sum(summary.entries for summary in summaries)
    check_classes(classes, rows, multi_label)
    count = shard_count(entries, workers.lanes)
    pieces = workers.exchange(_split, drain(batches), count, classes, seed, activity="Mixing rows")
    shards, _ = workers.keep(Shard.concatenate, drain(pieces))
    return Examples(workers, shards, classes, multi_label, width, rows, entries)


def shard_count(entries: int, lanes: int) -> int:
    """Each lane gets equally many."""
    return max(-(-entries // (ENTRIES_PER_SHARD * lanes)), 1) * lanes


def _split(batch: Batch[Matrix], count: int, classes: Sequence[str], seed: int) -> list[Shard]:
    shard = Shard.of(batch, classes)
    return (
        [shard]
        if count == 1
        else [shard[rows] for rows in split_positions(scramble(shard.digests(), seed) % count, count)]
    )


def check_classes(classes: Sequence[str], rows: int, multi_label: bool) -> None:
    if not rows or not classes:
        raise no_rows(labelled=True)
    if len(classes) == 1 and not multi_label:
        raise DataError(
            f"The data has only one class, {classes[0]!r}. A classifier needs two or more; check --label-column."
        )
    if len(classes) > max(0.8 * rows, 1000) and not multi_label:
        raise DataError(
            f"The {rows:,} rows have {len(classes):,} different labels, which look like ids. Check --label-column."
        )
    spellings = defaultdict(list)
    for name in classes:
        spellings[unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".")].append(name)
    if twins := [name for names in spellings.values() if len(names) > 1 for name in names]:
        warn(f"Labels that differ only in case or spelling stay separate classes: {listing(twins)}.")


def check_not_lists(classes: Sequence[str]) -> None:
    """Refuse classes such as "a,b" beside "a" and "b", which would silently be learnt as classes of their own."""
    known = set(classes)
    for separator in ",;|":
        split = re.compile(rf"\s*{re.escape(separator)}\s*").split
        if len(lists := [name for name in classes if separator in name and known.issuperset(split(name))]) >= 3:
            raise DataError(
                f"Labels such as {listing(lists, 3)} look like lists of other labels. Pass --label-separator "
                f"'{separator}' to split them, or --label-separator '' to keep them whole."
            )
