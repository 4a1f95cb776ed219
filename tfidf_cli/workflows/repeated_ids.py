"""Noticing an id that has two labels, as when a corrected row is given beside the one that it corrects."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.matching import NO_HASH, id_hashes
from tfidf_cli.notes import warn
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.handles import Item
from tfidf_cli.runtime.workers import Workers

SHOWN_IDS = 3


def warn_of_conflicting_ids(workers: Workers, batches: Sequence[Item[Batch[object]]], classes: Sequence[str]) -> None:
    keys = np.sort(np.concatenate(list(workers.map(_id_hashes, batches))))
    repeated = keys[1:][(keys[1:] == keys[:-1]) & (keys[1:] != NO_HASH)]
    if not len(repeated):
        return
    first_labels: dict[str, set[str]] = {}
    rows = (row for of_batch in workers.map(partial(_rows_with, repeated, classes), batches) for row in of_batch)
    conflicting = list(dict.fromkeys(own for own, labels in rows if first_labels.setdefault(own, labels) != labels))
    if conflicting:
        shown = quoted_list(conflicting, SHOWN_IDS)
        warn(
            f"The data gives different labels to {plural(len(conflicting), 'id')}: {shown}. All of those rows count. "
            "If one file corrects another, pass it with --corrections."
        )


def _id_hashes(batch: Batch[object]) -> Longs:
    return np.zeros(0, np.int64) if batch.ids is None else id_hashes(batch.ids)


def _rows_with(keys: Longs, classes: Sequence[str], batch: Batch[object]) -> list[tuple[str, set[str]]]:
    """The id and the labels of each labelled row whose id has one of these keys."""
    if batch.ids is None:
        return []
    rows = np.isin(id_hashes(batch.ids), keys) & ~batch.true_labels.is_unlabelled
    labels = batch.true_labels[rows].spelled_like(classes)
    return list(zip(batch.ids[rows].strip().tolist(), map(set, labels.tolist()), strict=True))
