"""The one kind of batch that every reader gives and every stage passes on."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from itertools import pairwise
from typing import Any, SupportsInt, cast

import numpy as np

from tfidf_cli.data.batch_notes import BatchNotes, NoteCollector, note_for_rows
from tfidf_cli.data.cells import TypedCells
from tfidf_cli.data.labels import Labels
from tfidf_cli.data.origins import Origins
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Floats, Selection
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.handles import Item, is_remote, load
from tfidf_cli.settings.schema import DataSettings

BATCH_BYTES = 2_000_000  # of text; small enough that a batch's hash tables stay in the processor's cache
SHARING_FACTOR = 4  # text that is this many times smaller is still worth sharing between two threads


@frozen
class Batch[Content]:
    """Some rows and what is known of them. As they pass through the stages, only `content` changes.

    It is first `Texts`, then tokens, then a `SparseMatrix`, then `Predictions`.
    """

    content: Content
    labels: Labels | None = None
    ids: Strings | None = None
    weights: Floats | None = None
    origins: Origins = field(default_factory=Origins)
    kept: Mapping[str, Strings | TypedCells] = field(default_factory=dict)  # the columns of --keep
    notes: BatchNotes = field(default_factory=BatchNotes)
    remembered_columns: DataSettings = field(default_factory=DataSettings)  # see `ColumnChoice`
    errors: Strings | None = None  # for each row, why its line could not be read, or ""; see `ParsedChunk.errors`

    def __len__(self) -> int:
        return len(cast(Any, self.content))

    def __getitem__(self, rows: Selection) -> Batch[Content]:
        return replace(
            self,
            content=cast(Any, self.content)[rows],
            labels=None if self.labels is None else self.labels[rows],
            ids=None if self.ids is None else self.ids[rows],
            weights=None if self.weights is None else self.weights[rows],
            origins=self.origins[rows],
            kept={name: column[rows] for name, column in self.kept.items()},
            errors=None if self.errors is None else self.errors[rows],
        )

    @property
    def true_labels(self) -> Labels:
        """The labels of a batch that was read with labels required."""
        if self.labels is None:
            raise DataError("The data has no labels. Give them along with the texts.")
        return self.labels

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self), np.float32) if self.weights is None else self.weights

    def with_content[T](self, content: T) -> Batch[T]:
        return replace(cast(Batch[T], self), content=content)

    def with_note(self, message: str, rows: SupportsInt) -> Batch[Content]:
        """With a note about this many rows, unless there are none."""
        return replace(self, notes=self.notes + note_for_rows(message, rows)) if rows else self

    def labelled_rows(self) -> Batch[Content]:
        """The rows that can be learnt from or scored."""
        labelled, is_unlabelled = self, self.true_labels.is_unlabelled
        if is_unlabelled.any():
            labelled = self[~is_unlabelled].with_note("Left out {rows} with an empty label.", is_unlabelled.sum())
        with_none = np.sum(labelled.true_labels.ids.lengths == 0)
        return labelled.with_note("{rows} with an empty list of labels, taken to have none.", with_none)

    def spelled_like(self, classes: Sequence[str]) -> Batch[Content]:
        """See `Labels.spelled_like`."""
        return replace(self, labels=self.true_labels.spelled_like(classes))


type LazyBatch[T] = Callable[[], Batch[T]]  # calling it parses the batch, so that a worker can do that


def as_lazy[T](batch: Batch[T]) -> LazyBatch[T]:
    """A batch that is parsed already, for a function that takes lazy ones."""
    return partial(_identity, batch)


def _identity[T](batch: Batch[T]) -> Batch[T]:
    return batch


def read_batch[T](lazy: LazyBatch[T], labelled_only: bool = False) -> Batch[T]:
    return lazy().labelled_rows() if labelled_only else lazy()


def is_worth_splitting(texts: Texts, max_rows: int | None) -> bool:
    """A quick test, by the size of their buffers."""
    size = sum([len(column.data) for column in texts.columns.values()])
    return size >= BATCH_BYTES // SHARING_FACTOR or (max_rows is not None and len(texts) > max_rows)


def split_into_batches(whole: Batch[Texts]) -> list[LazyBatch[Texts]]:
    """Cut texts that are in memory into batches of about equal size."""
    bytes_so_far = np.cumsum(whole.content.row_bytes() + len(whole.content.columns))
    total = int(bytes_so_far.max(initial=1))
    is_worth_sharing = total >= BATCH_BYTES // SHARING_FACTOR
    count = 2 * math.ceil(total / (2 * BATCH_BYTES)) if is_worth_sharing else 1  # even, to suit two cores
    batch_of_row = (bytes_so_far - 1) * count // total
    bounds = [0, *(np.flatnonzero(np.diff(batch_of_row)) + 1).tolist(), len(whole)]
    return [as_lazy(whole[start:end]) for start, end in pairwise(bounds)]


def cut_into_smaller_batches[T](
    rows: int | None, batches: Iterable[Item[LazyBatch[T]]]
) -> Iterable[Item[LazyBatch[T]]]:
    """With a limit, batches are parsed here in order to cut them. Those on a cluster stay there, whole."""
    if rows is None:
        return batches
    return (
        part for item in batches for part in ([item] if is_remote(item) else map(as_lazy, _parts(load(item)(), rows)))
    )


def _parts[T](batch: Batch[T], rows: int) -> Iterator[Batch[T]]:
    yield batch[:rows]
    for start in range(rows, len(batch), rows):
        yield replace(batch[start : start + rows], notes=BatchNotes())


def concatenate(batches: Sequence[Batch[Texts]]) -> Batch[Texts]:
    """One batch, without the notes or kept columns. It has labels or ids only if all the batches do."""
    labels = [batch.labels for batch in batches if batch.labels is not None]
    ids = [batch.ids for batch in batches if batch.ids is not None]
    return Batch(
        Texts.concatenate([batch.content for batch in batches]),
        labels=Labels.concatenate(labels) if len(labels) == len(batches) else None,
        ids=Strings.concatenate(ids) if len(ids) == len(batches) else None,
        weights=np.concatenate([batch.row_weights for batch in batches]),
        origins=Origins.concatenate([batch.origins for batch in batches]),
        remembered_columns=batches[0].remembered_columns,
    )


def showing_notes[T](batches: Iterable[Batch[T]]) -> Iterator[Batch[T]]:
    """Yield the batches, and show their notes."""
    collector = NoteCollector()
    for batch in batches:
        collector.add(batch.notes)
        yield batch
    collector.finish()
