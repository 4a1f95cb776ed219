"""Which rows each fold tests and which it trains on. A group is never on both sides."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from tfidf_cli.data.dates import choose_reading
from tfidf_cli.data.origins import Origins
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Array, Doubles2D, Ints, Longs, Mask, Selection
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import hash_integers
from tfidf_cli.settings.schema import MANY_CLASSES

ALWAYS_TRAINS = -1  # the fold of a class's only group
LATEST_SHARE = 0.2  # of the rows, tested under --time-column
MAX_LEFT_OUT_SHARE = 0.25  # of the earlier rows, for sharing a group with a tested one


@frozen
class Split:
    """The two sides of one fold. A row may be on neither."""

    trains: Mask
    is_tested: Mask
    groups: Longs

    def __getitem__(self, rows: Selection) -> Split:
        return Split(self.trains[rows], self.is_tested[rows], self.groups[rows])


def cross_validation_splits(groups: Longs, labels: IntLists, origins: Origins, count: int, seed: int) -> list[Split]:
    """Stratified folds or, if the rows have times, scikit-learn's `TimeSeriesSplit`. Empty folds are left out."""
    if origins.times is not None:
        return _splits_by_time(groups, origins.times, np.arange(count, 0, -1) / (count + 1))
    return random_splits(groups, assign_folds(groups, labels, count, seed))


def selection_splits(groups: Longs, labels: IntLists, origins: Origins, count: int, seed: int) -> list[Split]:
    """For choosing settings. With times there is one fold, as fits on early rows alone are unlike the final one."""
    if origins.times is not None:
        return [hold_out_split(groups, labels, origins, LATEST_SHARE, seed)]
    return cross_validation_splits(groups, labels, origins, count, seed)


def hold_out_split(groups: Longs, labels: IntLists, origins: Origins, share: float, seed: int) -> Split:
    """Tests this share of the groups or, if the rows have times, of the latest rows."""
    if origins.times is not None:
        return _splits_by_time(groups, origins.times, np.array([share]))[0]
    is_tested = hold_out(groups, labels, share, seed)
    return Split(~is_tested, is_tested, groups)


def random_splits(groups: Longs, folds: Ints) -> list[Split]:
    return [Split(folds != fold, folds == fold, groups) for fold in np.flatnonzero(np.bincount(folds[folds >= 0]))]


def _splits_by_time(groups: Longs, readings: Doubles2D, latest_shares: Array) -> list[Split]:
    """A split for each of these falling shares: it tests from that quantile of time to the next."""
    times = readings[:, choose_reading([readings])]
    starts = sorted({start_of_highest(times, share, "--time-column") for share in latest_shares})
    splits = []
    for start, end in pairwise([*starts, np.inf]):
        is_tested = _affordable_rows(groups, is_earlier=times < start, is_later=(times >= start) & (times < end))
        trains = (times < start) & ~np.isin(groups, groups[is_tested])
        require_training_rows(int(trains.sum()))
        splits.append(Split(trains, is_tested, groups))
    return splits


def _affordable_rows(groups: Longs, is_earlier: Mask, is_later: Mask) -> Mask:
    """The later rows to test. Testing a group costs the fit its earlier rows, so only some groups may be taken."""
    _, group_of_row = np.unique(hash_integers(groups), return_inverse=True)  # numbered in a random order
    costs = np.bincount(group_of_row, is_earlier) * (np.bincount(group_of_row, is_later) > 0)
    spent_before = np.cumsum(costs) - costs
    is_taken = (costs == 0) | (spent_before <= MAX_LEFT_OUT_SHARE * is_earlier.sum())
    return is_later & is_taken[group_of_row]


def start_of_highest(values: Array, share: float, flag: str) -> float:
    """The value from which about this share of them lies, with equal values on one side and some on each."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        raise DataError(f"Every row has the same value in {flag}, so none can be held out. Check the column.")
    shares_from_each = 1 - np.cumsum(counts[:-1]) / len(values)
    return float(distinct[1:][np.abs(shares_from_each - share).argmin()])


def require_training_rows(count: int) -> None:
    if not count:
        raise DataError(
            "Every earlier row is in the group of a later one, or is a copy of one, so none is left to train on. "
            "Use only one of --group-column and --time-column, or give --validation data."
        )


def assign_folds(groups: Longs, labels: IntLists, count: int, seed: int) -> Ints:
    """The fold of each row."""
    group_of_row, order, strata = _shuffled_groups(groups, labels, seed)
    folds = np.empty(len(order), np.int32)
    folds[order] = np.arange(len(order)) % count
    return np.where(_always_trains(strata, labels), ALWAYS_TRAINS, folds)[group_of_row].astype(np.int32)


def hold_out(groups: Longs, labels: IntLists, share: float, seed: int) -> Mask:
    """Which rows to set aside."""
    group_of_row, order, strata = _shuffled_groups(groups, labels, seed)
    chosen = np.empty(len(order), bool)
    chosen[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    return (chosen & ~_always_trains(strata, labels))[group_of_row]


def _shuffled_groups(groups: Longs, labels: IntLists, seed: int) -> tuple[Longs, Longs, Longs]:
    """Each row's group, numbered from 0; the groups, shuffled within their strata; and each group's stratum.

    A group's stratum is its rarest label. The order of the rows plays no part.
    """
    distinct, group_of_row = np.unique(groups, return_inverse=True)
    class_sizes = np.bincount(labels.items)
    rarity = np.argsort(np.argsort(class_sizes, kind="stable"))
    strata = np.full(len(distinct), len(class_sizes))
    np.minimum.at(strata, group_of_row[labels.row_of_each_item()], rarity[labels.items])
    return group_of_row, np.lexsort((hash_integers(distinct, seed), strata)), strata


def _always_trains(strata: Longs, labels: IntLists) -> Mask:
    """A class's only group, unless there are so many classes that new text will often be of one that training lacks.

    Holding out such rows, which are then sure to be wrong, estimates how often (as Good and Turing did for words).
    """
    classes_in_use = np.count_nonzero(np.bincount(labels.items))
    return (np.bincount(strata)[strata] == 1) & (classes_in_use < MANY_CLASSES)
