"""Labelled rows, in shards that each fit in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.matching import combined
from tfidf_cli.data.origins import Origins
from tfidf_cli.frozen import frozen
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.runtime.array_types import Array, Floats, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Handle, InMemory, Pair
from tfidf_cli.runtime.workers import Workers


@frozen
class Shard:
    rows: SparseMatrix
    labels: IntLists  # positions in the classes
    weights: Floats
    origins: Origins = field(default_factory=Origins)

    @classmethod
    def of(cls, batch: Batch[SparseMatrix], classes: Sequence[str]) -> Shard:
        return cls(batch.content, batch.true_labels.positions_in(classes), batch.row_weights, batch.origins)

    @classmethod
    def concatenate(cls, parts: Sequence[Shard]) -> Shard:
        return cls(
            SparseMatrix.concatenate([part.rows for part in parts]),
            IntLists.concatenate([part.labels for part in parts]),
            np.concatenate([part.weights for part in parts]),
            Origins.concatenate([part.origins for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Array) -> Shard:
        return Shard(self.rows[rows], self.labels[rows], self.weights[rows], self.origins[rows])

    def row_hashes(self) -> Longs:
        """Equal for equal rows. Rows without any term each get their own."""
        hashes = combined(self.rows.row_hashes(), self.origins.details)
        return np.where(self.rows.lengths > 0, hashes, np.arange(len(self)))


@frozen
class TrainingSet:
    """What a scorer is fitted on. The rows of a held-out fold stay in their shards, with a weight of 0."""

    workers: Workers
    shards: list[Handle[Shard]]
    labels: LabelSpace
    rows: int
    width: int
    entries: int  # stored values in all the shards
    origin_flags: tuple[str, ...] = ()  # see `Origins.flags`
    trains: list[Handle[Mask]] | None = None  # within a fold: for each shard, the rows that a fit may see

    @classmethod
    def in_memory(cls, workers: Workers, shard: Shard, labels: LabelSpace, width: int) -> TrainingSet:
        return cls(workers, [InMemory(shard)], labels, len(shard), width, len(shard.rows.values), shard.origins.flags)

    def map[R](self, function: Callable[[Shard], R]) -> Iterator[R]:
        """The function's result for each shard."""
        return self.workers.map(*self._tasks(function))

    def store[R](self, function: Callable[[Shard], R]) -> list[Handle[R]]:
        """Like `map`, but leave the results with the workers."""
        return self.workers.store(*self._tasks(function))

    def reduce[R](self, function: Callable[[Shard, R], R], start: Handle[R]) -> Handle[R]:
        """Pass a value through the function with each shard in turn. It stays with the workers."""
        task, items = self._tasks(_identity)
        for item in items:
            (start,) = self.workers.store(partial(_reduce_step, task, function), [Pair(item, start)])
        return start

    def with_rows(self, function: Callable[[SparseMatrix], SparseMatrix], width: int) -> TrainingSet:
        """The same set with the function applied to its rows, which then have this width."""
        return replace(self, shards=self.workers.store(partial(_replace_rows, function), self.shards), width=width)

    def _tasks[R](self, function: Callable[[Shard], R]) -> tuple[Callable[..., R], Sequence[Handle[object]]]:
        if self.trains is None:
            return function, self.shards
        return partial(_without_held_out_rows, function), list(map(Pair, self.shards, self.trains, strict=True))


def _identity(shard: Shard) -> Shard:
    return shard


def _reduce_step[R](as_shard: Callable[..., Shard], function: Callable[[Shard, R], R], item: tuple[object, R]) -> R:
    return function(as_shard(item[0]), item[1])


def _without_held_out_rows[R](function: Callable[[Shard], R], shard_and_mask: tuple[Shard, Mask]) -> R:
    shard, trains = shard_and_mask
    return function(replace(shard, weights=shard.weights * trains))


def _replace_rows(function: Callable[[SparseMatrix], SparseMatrix], shard: Shard) -> Shard:
    return replace(shard, rows=function(shard.rows))
