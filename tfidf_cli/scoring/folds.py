"""Folds for every use: stratified, seeded, and with duplicates kept together."""

from __future__ import annotations

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import scramble
from tfidf_cli.native import Flags, Ints, Longs

ALWAYS_TRAINS = -1  # the fold of a class's only example


def assign_folds(digests: Longs, labels: Lists, count: int, seed: int) -> Ints:
    """The fold of each row. Rows with equal digests are duplicates."""
    groups, order, strata = _shuffled_groups(digests, labels, seed)
    folds = np.empty(len(order), np.int32)
    folds[order] = np.arange(len(order)) % count
    return np.where(_lone(strata), ALWAYS_TRAINS, folds)[groups].astype(np.int32)


def hold_out(digests: Longs, labels: Lists, share: float, seed: int) -> Flags:
    """Which rows to set aside."""
    groups, order, strata = _shuffled_groups(digests, labels, seed)
    chosen = np.empty(len(order), bool)
    chosen[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    return (chosen & ~_lone(strata))[groups]


def _shuffled_groups(digests: Longs, labels: Lists, seed: int) -> tuple[Longs, Longs, Longs]:
    """Each row's group of duplicates; the groups, shuffled within their strata; and each group's stratum.

    A group's stratum is its rarest label. The order of the rows plays no part.
    """
    distinct, groups = np.unique(digests, return_inverse=True)
    sizes = np.bincount(labels.items)
    rarity = np.argsort(np.argsort(sizes, kind="stable"))
    strata = np.full(len(distinct), len(sizes))
    np.minimum.at(strata, groups[labels.owners()], rarity[labels.items])
    return groups, np.lexsort((scramble(distinct, seed), strata)), strata


def _lone(strata: Longs) -> Flags:
    return np.bincount(strata)[strata] == 1
