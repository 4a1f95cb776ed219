"""The rows of --validation, in terms of the training set's classes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.errors import DataError
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.training_set import Shard
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix


def validation_shard(batch: Batch[SparseMatrix], labels: LabelSpace) -> Shard:
    """A label that training lacks gets the position after the last class, so that it counts as an error."""
    truth = batch.true_labels
    if truth.is_multi_label and not labels.multi_label:
        raise DataError("Some --validation rows have several labels or none, but each training row has one.")
    position_of = {name: position for position, name in enumerate(labels.classes)}
    positions = np.array([position_of.get(name, len(labels)) for name in truth.names], np.int32)
    return replace(Shard.of(batch, labels.classes), labels=IntLists(positions[truth.ids.items], truth.ids.offsets))
