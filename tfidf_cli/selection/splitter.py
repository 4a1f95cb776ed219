"""The folds of a training set, behind every held-out score, calibration and cut-off of `train`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from tfidf_cli.data.dates import choose_reading, rows_deciding_order
from tfidf_cli.frozen import frozen
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import warn
from tfidf_cli.runtime.array_types import Array, Doubles2D, Mask
from tfidf_cli.runtime.arrays.ragged import hash_integers, offsets_of
from tfidf_cli.runtime.handles import Gathered, Handle, InMemory, Pair
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.folds import Fold, document_frequencies
from tfidf_cli.selection.groups import RowKeys, find_groups
from tfidf_cli.selection.near_copies import TermRarity
from tfidf_cli.selection.splits import Split, require_training_rows, selection_splits, start_of_highest

ENOUGH_ROWS, ENOUGH_SCORES = 25_000, 3_000_000  # either is plenty for a calibration or a threshold
MAX_ROWS_IN_FOLDS = 125_000  # of a larger set, only the held-out rows are compared with all others


def make_folds(
    training: TrainingSet, terms: FittedTerms, count: int, seed: int, enough: int | None = None
) -> list[Fold]:
    """Split into at least `count` folds, and return enough of them to score `enough` rows. There may be none."""
    frequencies = document_frequencies(training)
    rarity = TermRarity.of(frequencies, training.rows, terms.words)
    enough = min(ENOUGH_ROWS, enough or ENOUGH_SCORES // len(training.labels))
    if training.rows > MAX_ROWS_IN_FOLDS:
        splits = [_split_off_a_sample(training, rarity, enough / training.rows, seed)]
    else:
        count = max(count, training.rows // (2 * enough))
        splits = _split_all_rows(training, rarity, count, math.ceil(enough * count / training.rows), seed)
    return list(training.workers.map_locally(partial(Fold.of, training, terms=terms, frequencies=frequencies), splits))


def _split_all_rows(
    training: TrainingSet, rarity: TermRarity, count: int, wanted: int, seed: int
) -> list[list[Handle[Split]]]:
    """For each of the first `wanted` folds, its split of each shard."""
    keys = Gathered(training.store(partial(RowKeys.of, rarity=rarity)))
    (splits,) = training.workers.map(partial(_split_keys, rarity=rarity, count=count, wanted=wanted, seed=seed), [keys])
    return [list(map(InMemory, of_fold)) for of_fold in splits]


def _split_keys(
    of_shards: Sequence[RowKeys], rarity: TermRarity, count: int, wanted: int, seed: int
) -> list[list[Split]]:
    keys, bounds = RowKeys.concatenate(of_shards), offsets_of(list(map(len, of_shards)))
    splits = selection_splits(find_groups(keys, rarity), keys.labels, keys.origins, count, seed)
    return [[split[start:end] for start, end in pairwise(bounds)] for split in splits[:wanted]]


@frozen
class SampleRule:
    """Picks rows shard by shard: the latest, or else those whose group has the highest hash."""

    seed: int
    time_reading: int | None
    lowest_picked: float = math.inf

    def priorities(self, shard: Shard) -> Array:
        if (times := shard.origins.times) is not None:
            return times[:, self.time_reading]
        group_keys = shard.origins.group_keys(shard.row_hashes())
        return hash_integers(group_keys, self.seed + 1)  # with the same seed, it would follow the choice of shards

    def picking(self, shard: Shard, share: float) -> SampleRule:
        """The rule that picks this share. Any one shard will do to find it, as shards are well mixed."""
        flag = "--group-column" if self.time_reading is None else "--time-column"
        return replace(self, lowest_picked=start_of_highest(self.priorities(shard), share, flag))

    def picks(self, shard: Shard) -> Mask:
        return self.priorities(shard) >= self.lowest_picked


def _split_off_a_sample(training: TrainingSet, rarity: TermRarity, share: float, seed: int) -> list[Handle[Split]]:
    """Tests a sample, and trains on the rows that are in none of its groups."""
    workers = training.workers
    times = [own for own in training.map(_deciding_times) if own is not None]
    rule = SampleRule(seed, choose_reading(times) if times else None)
    (rule,) = workers.map(partial(rule.picking, share=share), training.shards[:1])
    samples = Gathered(training.store(partial(_sample_keys, rule=rule, rarity=rarity)))
    items = [Pair(shard, samples) for shard in training.shards]
    splits, training_rows = workers.store_with_summaries(partial(_split_shard, rule=rule, rarity=rarity), items)
    require_training_rows(sum(training_rows))
    if sum(training_rows) < training.rows / 2:
        warn(
            f"Only {sum(training_rows):,} of {training.rows:,} rows share no group with a held-out row, so held-out "
            "scores will be too low. Use only one of --group-column and --time-column, or give --validation data."
        )
    return splits


def _deciding_times(shard: Shard) -> Doubles2D | None:
    return None if shard.origins.times is None else rows_deciding_order(shard.origins.times)


def _sample_keys(shard: Shard, rule: SampleRule, rarity: TermRarity) -> RowKeys:
    return RowKeys.of(shard[rule.picks(shard)], rarity)


def _split_shard(item: tuple[Shard, list[RowKeys]], rule: SampleRule, rarity: TermRarity) -> tuple[Split, int]:
    shard, samples = item
    groups = find_groups(RowKeys.concatenate([*samples, RowKeys.of(shard, rarity)]), rarity)
    sampled_groups, own_groups = np.split(groups, [sum(map(len, samples))])
    trains = ~np.isin(own_groups, sampled_groups)
    return Split(trains, rule.picks(shard), own_groups), int(trains.sum())
