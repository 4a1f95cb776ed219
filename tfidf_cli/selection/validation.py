"""The rows of --validation as a fold."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce
from operator import itemgetter

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.origins import Origins
from tfidf_cli.errors import DataError
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import note
from tfidf_cli.phrases import plural
from tfidf_cli.runtime.array_types import Ints, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Handle, Pair
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.folds import Fold, HeldOutRows, document_frequencies, take_held_out
from tfidf_cli.selection.groups import RowKeys, find_groups
from tfidf_cli.selection.near_copies import TermRarity
from tfidf_cli.selection.splits import Split


def validation_shard(batch: Batch[SparseMatrix], labels: LabelSpace) -> Shard:
    """A label that training lacks gets the position after the last class, so that it counts as an error."""
    truth = batch.true_labels
    if truth.is_multi_label and not labels.multi_label:
        raise DataError("Some --validation rows have several labels or none, but each training row has one.")
    position_of = {name: position for position, name in enumerate(labels.classes)}
    positions = np.array([position_of.get(name, len(labels)) for name in truth.names], np.int32)
    return replace(Shard.of(batch, labels.classes), labels=IntLists(positions[truth.ids.items], truth.ids.offsets))


def validation_fold(training: TrainingSet, terms: FittedTerms, validation: Handle[Shard]) -> Fold:
    """Trains on every row, and tests the validation rows."""
    take = partial(_take_all, terms=terms, training_frequencies=document_frequencies(training))
    return Fold(training, training.workers.store(take, [validation]))


def _take_all(shard: Shard, terms: FittedTerms, training_frequencies: Ints) -> HeldOutRows:
    frequencies = shard.rows.document_frequencies(len(training_frequencies))
    rarity = TermRarity.of(frequencies, len(shard), terms.words)
    every_row = np.ones(len(shard), bool)
    split = Split(~every_row, every_row, find_groups(RowKeys.of(shard, rarity), rarity))
    return take_held_out((shard, split), terms, terms.known_without(frequencies, frequencies + training_frequencies))


def without_training_copies(training: TrainingSet, terms: FittedTerms, validation: Handle[Shard]) -> Handle[Shard]:
    workers = training.workers
    both = replace(training, shards=[*training.shards, validation])
    rarity = TermRarity.of(document_frequencies(both), sum(both.map(len)), terms.words)
    pairs = [Pair(shard, validation) for shard in training.shards]
    is_copy = reduce(np.logical_or, workers.map(partial(_find_copies, rarity=rarity), pairs))
    require_new_rows(is_copy)
    if is_copy.any():
        note(f"Left out {plural(int(is_copy.sum()), 'validation row')} that repeat or nearly repeat a training row.")
    return workers.store(itemgetter(~is_copy), [validation])[0]


def _find_copies(shards: tuple[Shard, Shard], rarity: TermRarity) -> Mask:
    """Which rows of the second shard are copies of one in the first. Rows without terms are not."""
    keys = RowKeys.concatenate(
        [RowKeys.of(replace(shard, origins=Origins(details=shard.origins.details)), rarity) for shard in shards]
    )
    first, second = shards
    return (keys.copies(rarity).first_copies()[len(first) :] < len(first)) & (second.rows.lengths > 0)


def require_new_rows(is_copy: Mask) -> None:
    if is_copy.all():
        raise DataError("Every --validation row repeats a training row. Give rows that are not trained on.")
