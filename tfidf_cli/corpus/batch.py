"""The one kind of batch that every reader gives and every stage passes on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from tfidf_cli.arrays.ragged import Selection
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.errors import DataError, listing
from tfidf_cli.native import Floats
from tfidf_cli.notes import note, plural
from tfidf_cli.settings.schema import DataSettings

BATCH_BYTES = 2_000_000  # of text; small enough that a batch's tables stay in the processor's cache
JOINED = ""  # the key in `Texts` of all text columns joined by a space

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Texts:
    columns: Mapping[str, Strings]

    @classmethod
    def of(cls, texts: Any, columns: Sequence[str] = (JOINED,)) -> Texts:
        """From Python: an iterable of texts, or a mapping or data frame with one for each column."""
        if hasattr(texts, "columns") or isinstance(texts, Mapping):
            # Joining every column would feed the labels to the model.
            names = {name: name or (next(iter(texts)) if len(list(texts)) == 1 else "text") for name in columns}
            if missing := [name for name in names.values() if name not in texts]:
                raise DataError(
                    f"The texts have no column {listing(missing)}. Pass the one column that holds the text."
                )
            found = {key: cls.of(texts[name]).whole for key, name in names.items()}
            if len({len(column) for column in found.values()}) != 1:
                raise DataError("The columns of text must be of one length.")
            return cls(found)
        if isinstance(texts, str | bytes):
            raise DataError("Give a list of texts, not a single text.")
        try:
            return cls(dict.fromkeys(columns, Strings.of(texts)))
        except TypeError:
            raise DataError("Every text must be a str. Write a missing one as ''.") from None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: Selection) -> Texts:
        return Texts({name: column[rows] for name, column in self.columns.items()})

    @property
    def whole(self) -> Strings:
        return self.columns[JOINED] if JOINED in self.columns else Strings.join(list(self.columns.values()), " ")

    @classmethod
    def concatenate(cls, parts: Sequence[Texts]) -> Texts:
        return cls(_concatenate_columns([part.columns for part in parts]))


@dataclass(frozen=True)
class Batch(Generic[T]):
    """`content` is first texts, then tokens, then a matrix."""

    content: T
    labels: Labels | None = None
    ids: Strings | None = None
    weights: Floats | None = None
    kept: Mapping[str, Strings] = field(default_factory=dict)
    remarks: Counter[str] = field(default_factory=Counter)  # see `Remarks`
    habit: DataSettings = field(default_factory=DataSettings)  # see `Choice`

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.content), np.float32) if self.weights is None else self.weights  # type: ignore[arg-type]

    def holding(self, content: U) -> Batch[U]:
        return replace(self, content=content)  # type: ignore[arg-type, return-value]

    def __getitem__(self, rows: Selection) -> Batch[T]:
        def pick(column: Any) -> Any:
            return None if column is None else column[rows]

        kept = {name: column[rows] for name, column in self.kept.items()}
        return Batch(
            pick(self.content), pick(self.labels), pick(self.ids), pick(self.weights), kept, self.remarks, self.habit
        )

    def remarking(self, remark: str, count: int) -> Batch[T]:
        return replace(self, remarks=self.remarks + Counter({remark: int(count)})) if count else self

    def labelled(self) -> Batch[T]:
        """The rows that can be learnt from or scored."""
        assert self.labels is not None
        blank = self.labels.ids.lengths == 0
        if self.labels.listed:
            return self.remarking("{rows} with an empty list of labels, taken to have none.", blank.sum())
        return (self[~blank] if blank.any() else self).remarking("Left out {rows} with an empty label.", blank.sum())


Part = Callable[[], Batch[Any]]  # a batch that is not parsed yet, so that a worker can do it


def given(batch: Batch[T]) -> Batch[T]:
    """With `partial`, this makes a part of a batch that is at hand."""
    return batch


def in_batches(batch: Batch[Texts]) -> list[Part]:
    """Cut texts that are in memory into equal parts: an even number, unless the texts are too few to share out."""
    sizes = np.cumsum(sum(column.lengths + 1 for column in batch.content.columns.values()))
    total = int(sizes.max(initial=1))
    count = 1 if total < BATCH_BYTES // 4 else 2 * -(-total // (2 * BATCH_BYTES))
    bounds = [0, *(np.flatnonzero(np.diff((sizes - 1) * count // total)) + 1).tolist(), len(sizes)]
    return [partial(given, batch[start:end]) for start, end in pairwise(bounds)]


def concatenate(batches: Sequence[Batch[Texts]]) -> Batch[Texts]:
    def joined(name: str, join: Callable[[list[Any]], Any]) -> Any:
        columns = [getattr(batch, name) for batch in batches]
        return None if any(column is None for column in columns) else join(columns)

    return Batch(
        joined("content", Texts.concatenate),
        joined("labels", Labels.concatenate),
        joined("ids", Strings.concatenate),
        np.concatenate([batch.row_weights for batch in batches]),
        joined("kept", _concatenate_columns),
        habit=batches[0].habit,
    )


def _concatenate_columns(parts: Sequence[Mapping[str, Strings]]) -> dict[str, Strings]:
    return {name: Strings.concatenate([part[name] for part in parts]) for name in parts[0]}


class Remarks:
    """Turns what workers noticed into notes. One with `{rows}` is counted and said last; others at once."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, remarks: Counter[str]) -> None:
        for remark in remarks:
            if "{rows}" not in remark and remark not in self._counts:
                note(remark)
        self._counts.update(remarks)

    def finish(self) -> None:
        for remark, count in self._counts.items():
            if "{rows}" in remark:
                note(remark.replace("{rows}", plural(count, "row")))

    @classmethod
    def say(cls, all_remarks: Iterable[Counter[str]]) -> None:
        collected = cls()
        for remarks in all_remarks:
            collected.add(remarks)
        collected.finish()


def noting(batches: Iterable[Batch[T]]) -> Iterator[Batch[T]]:
    """Pass the batches on, and say what was remarked of them."""
    remarks = Remarks()
    for batch in batches:
        remarks.add(batch.remarks)
        yield batch
    remarks.finish()
