"""The folds of a training set, behind every held-out score, calibration and cut-off of `train`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from tfidf_cli.data.dates import choose_reading, telling_rows
from tfidf_cli.data.origins import NO_GROUP
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Array, Doubles2D, Longs, Mask
from tfidf_cli.runtime.arrays.ragged import hash_integers, offsets_of
from tfidf_cli.runtime.handles import Gathered, Handle, InMemory, Pair
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.folds import Fold, HeldOutRows, count_documents, take_held_out
from tfidf_cli.selection.groups import RowKeys, find_groups
from tfidf_cli.selection.near_copies import TermRarity
from tfidf_cli.selection.splits import Split, require_training_rows, selection_splits, start_of_highest

ENOUGH_ROWS, ENOUGH_SCORES = 25_000, 3_000_000  # either is plenty for a calibration or a threshold
MAX_ROWS_IN_FOLDS = 125_000  # of a larger set, only the held-out rows are compared with all others


def make_folds(training: TrainingSet, terms: FittedTerms, count: int, seed: int) -> list[Fold]:
    """Of `count` folds or more, as many as it takes to have enough held-out rows. There are none if no row can be."""
    frequencies = _document_frequencies(training)
    rarity = TermRarity.of(frequencies, training.rows, terms.words)
    enough = min(ENOUGH_ROWS, ENOUGH_SCORES // len(training.labels))
    if training.rows > MAX_ROWS_IN_FOLDS:
        splits = [_split_off_a_sample(training, rarity, enough / training.rows, seed)]
    else:
        count = max(count, training.rows // (2 * enough))
        splits = _split_all_rows(training, rarity, count, math.ceil(enough * count / training.rows), seed)
    return list(training.workers.map_locally(partial(Fold.of, training, terms=terms, frequencies=frequencies), splits))


def validation_fold(training: TrainingSet, terms: FittedTerms, validation: Handle[Shard]) -> Fold:
    """Trains on every row, and tests the validation rows."""
    take = partial(_take_validation, terms=terms, training_frequencies=_document_frequencies(training))
    return Fold(training, training.workers.store(take, [validation]))


def _take_validation(shard: Shard, terms: FittedTerms, training_frequencies: Longs) -> HeldOutRows:
    frequencies = count_documents(shard, len(training_frequencies))
    rarity = TermRarity.of(frequencies, len(shard), terms.words)
    every_row = np.ones(len(shard), bool)
    split = Split(~every_row, every_row, find_groups(RowKeys.of(shard, rarity), rarity))
    return take_held_out((shard, split), terms, terms.known_without(frequencies, frequencies + training_frequencies))


def _document_frequencies(training: TrainingSet) -> Longs:
    return reduce(np.add, training.map(partial(count_documents, width=training.width)))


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


@dataclass(frozen=True)
class SampleRule:
    """Picks rows shard by shard: the latest, or else those whose group has the highest hash."""

    seed: int
    time_reading: int | None
    lowest_picked: float = math.inf

    def priorities(self, shard: Shard) -> Array:
        times, groups = shard.origins.times, shard.origins.groups
        if times is not None:
            return times[:, self.time_reading]
        names = shard.row_hashes() if groups is None else np.where(groups == NO_GROUP, shard.row_hashes(), groups)
        return hash_integers(names, self.seed + 1)  # with the same seed, it would follow the choice of shards

    def picking(self, shard: Shard, share: float) -> SampleRule:
        """The rule that picks this share. Any one shard will do to find it, as shards are well mixed."""
        flag = "--group-column" if self.time_reading is None else "--time-column"
        return replace(self, lowest_picked=start_of_highest(self.priorities(shard), share, flag))

    def picks(self, shard: Shard) -> Mask:
        return self.priorities(shard) >= self.lowest_picked


def _split_off_a_sample(training: TrainingSet, rarity: TermRarity, share: float, seed: int) -> list[Handle[Split]]:
    """Tests a sample, and trains on the rows that are in none of its groups."""
    workers = training.workers
    times = [own for own in training.map(_telling_times) if own is not None]
    rule = SampleRule(seed, choose_reading(times) if times else None)
    (rule,) = workers.map(partial(rule.picking, share=share), training.shards[:1])
    samples = Gathered(training.store(partial(_sample_keys, rule=rule, rarity=rarity)))
    items = [Pair(shard, samples) for shard in training.shards]
    splits, training_rows = workers.store_with_summaries(partial(_split_shard, rule=rule, rarity=rarity), items)
    require_training_rows(sum(training_rows))
    return splits


def _telling_times(shard: Shard) -> Doubles2D | None:
    return None if shard.origins.times is None else telling_rows(shard.origins.times)


def _sample_keys(shard: Shard, rule: SampleRule, rarity: TermRarity) -> RowKeys:
    return RowKeys.of(shard[rule.picks(shard)], rarity)


def _split_shard(item: tuple[Shard, list[RowKeys]], rule: SampleRule, rarity: TermRarity) -> tuple[Split, int]:
    shard, samples = item
    groups = find_groups(RowKeys.concatenate([*samples, RowKeys.of(shard, rarity)]), rarity)
    sampled_groups, own_groups = np.split(groups, [sum(map(len, samples))])
    trains = ~np.isin(own_groups, sampled_groups)
    return Split(trains, rule.picks(shard), own_groups), int(trains.sum())
