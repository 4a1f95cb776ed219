"""Folds for every use: stratified, seeded, and with duplicates kept together."""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Ints, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import hash_integers

ALWAYS_TRAINS = -1  # the fold of a class's only example


def assign_folds(row_hashes: Longs, labels: IntLists, count: int, seed: int) -> Ints:
    """The fold of each row. Rows with equal hashes are duplicates."""
    group_of_row, order, strata = _shuffled_groups(row_hashes, labels, seed)
    folds = np.empty(len(order), np.int32)
    folds[order] = np.arange(len(order)) % count
    return np.where(_is_alone(strata), ALWAYS_TRAINS, folds)[group_of_row].astype(np.int32)


def hold_out(row_hashes: Longs, labels: IntLists, share: float, seed: int) -> Mask:
    """Which rows to set aside."""
    group_of_row, order, strata = _shuffled_groups(row_hashes, labels, seed)
    chosen = np.empty(len(order), bool)
    chosen[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    return (chosen & ~_is_alone(strata))[group_of_row]


def _shuffled_groups(row_hashes: Longs, labels: IntLists, seed: int) -> tuple[Longs, Longs, Longs]:
    """Each row's group of duplicates; the groups, shuffled within their strata; and each group's stratum.

    A group's stratum is its rarest label. The order of the rows plays no part.
    """
    distinct, group_of_row = np.unique(row_hashes, return_inverse=True)
    class_sizes = np.bincount(labels.items)
    rarity = np.argsort(np.argsort(class_sizes, kind="stable"))
    strata = np.full(len(distinct), len(class_sizes))
    np.minimum.at(strata, group_of_row[labels.row_of_each_item()], rarity[labels.items])
    return group_of_row, np.lexsort((hash_integers(distinct, seed), strata)), strata


def _is_alone(strata: Longs) -> Mask:
    return np.bincount(strata)[strata] == 1
