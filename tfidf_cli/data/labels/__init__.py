"""The labels of a batch. `parsing` makes them from columns, and `checks` turns them into a model's classes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from tfidf_cli.artifacts.reader import known_kind
from tfidf_cli.data.labels.spellings import matching_classes
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import JsonObject
from tfidf_cli.runtime.array_types import Mask, Selection
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of

LabelType = Literal["str", "int", "bool"]  # what the labels were in Python; here they are always strings
Label = str | int | bool


def read_label_type(header: JsonObject) -> LabelType:
    """From an artifact. Format 1 has none."""
    types: dict[str, LabelType] = {"str": "str", "int": "int", "bool": "bool"}
    return known_kind(types, header.get("label_type", "str"), "label")


def typed_labels(names: Sequence[str], label_type: LabelType) -> list[Label]:
    if label_type == "bool":
        return [name == "True" for name in names]
    return list(map(int, names)) if label_type == "int" else list(names)


def common_type(types: Iterable[LabelType]) -> LabelType:
    return distinct.pop() if len(distinct := set(types)) == 1 else "str"


@frozen
class Labels:
    names: list[str]
    ids: IntLists  # for each row, positions in `names`
    given_as_lists: bool = False  # so an empty one means "none of the labels", and not "unknown"
    is_missing: Mask | None = None  # among lists, the rows that have no list at all
    is_guessed: bool = False  # nothing said that their column holds labels
    type: LabelType = "str"
    columns: tuple[str, ...] = ()  # the names of those that they were read from

    @classmethod
    def concatenate(cls, parts: Sequence[Labels]) -> Labels:
        names = sorted({name for part in parts for name in part.names})
        return cls(
            names,
            IntLists.concatenate([part.positions_in(names) for part in parts]),
            any(part.given_as_lists for part in parts),
            np.concatenate([part.is_unlabelled for part in parts]),
            any(part.is_guessed for part in parts),
            common_type(part.type for part in parts),
            parts[0].columns,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Selection) -> Labels:
        return replace(self, ids=self.ids[rows], is_missing=None if self.is_missing is None else self.is_missing[rows])

    @property
    def is_unlabelled(self) -> Mask:
        if not self.given_as_lists:
            return self.ids.lengths == 0
        return np.zeros(len(self), bool) if self.is_missing is None else self.is_missing

    @property
    def is_multi_label(self) -> bool:
        """Whether any row has several labels or none. Leave out unlabelled rows first."""
        return bool((self.ids.lengths != 1).any())

    def positions_in(self, classes: Sequence[str]) -> IntLists:
        """Each row's labels as positions in `classes`. Labels that are not there are dropped."""
        position_of = {name: position for position, name in enumerate(classes)}
        return self.ids.renumbered(np.array([position_of.get(name, -1) for name in self.names], np.int32))

    def spelled_like(self, classes: Sequence[str]) -> Labels:
        """With each label that is another spelling of one of these classes replaced by that class."""
        if not (class_of := matching_classes(self.names, classes)):
            return self
        renamed = [class_of.get(name, name) for name in self.names]
        names = list(dict.fromkeys(renamed))
        return replace(self, names=names, ids=replace(self, names=renamed).positions_in(names)).without_repeats()

    def of_type(self, label_type: LabelType) -> Labels:
        """Marked as having had this type in Python, provided that every name spells such a value."""
        pattern = {"int": r"-?\d+", "bool": "True|False"}.get(label_type)
        return replace(self, type=label_type) if pattern and all(re.fullmatch(pattern, n) for n in self.names) else self

    def without_repeats(self) -> Labels:
        """With each label at most once in a row."""
        if self.ids.lengths.max(initial=0) <= 1:
            return self
        pairs = np.unique(self.ids.row_of_each_item() * len(self.names) + self.ids.items)
        rows, items = np.divmod(pairs, len(self.names))
        return replace(self, ids=IntLists(items.astype(np.int32), offsets_of(np.bincount(rows, minlength=len(self)))))

    def counts(self) -> dict[str, int]:
        """The number of rows with each label that is in use."""
        counts = np.bincount(self.ids.items, minlength=len(self.names)).tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}

    def summary(self) -> LabelSummary:
        return LabelSummary(len(self), Counter(self.counts()), self.is_multi_label, self.is_guessed, self.type)

    def tolist(self) -> list[list[str]]:
        return [[self.names[position] for position in row] for row in self.ids.tolist()]


@frozen
class LabelSummary:
    """All that is needed of some labelled rows to choose and check the classes."""

    rows: int
    counts: Counter[str]
    multi_label: bool
    is_guessed: bool = False
    type: LabelType = "str"

    @classmethod
    def merge(cls, parts: Sequence[LabelSummary]) -> LabelSummary:
        counts: Counter[str] = Counter()
        for part in parts:
            counts.update(part.counts)
        return cls(
            sum(part.rows for part in parts),
            counts,
            any(part.multi_label for part in parts),
            any(part.is_guessed for part in parts),
            common_type(part.type for part in parts),
        )
