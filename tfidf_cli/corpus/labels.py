"""The labels of a batch: strings as written, without outer spaces and with accents composed."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import Selection, offsets_of
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.native import Longs


@dataclass(frozen=True)
class Labels:
    names: list[str]
    ids: Lists  # for each row, places in `names`
    listed: bool = False  # the source gave lists, so an empty one means "none of them" and not "unknown"

    @classmethod
    def parse(
        cls, cells: Strings, offsets: Longs | None = None, separator: str | None = None, listed: bool = False
    ) -> Labels:
        """Each row has one cell, or those between its `offsets`. A separator splits cells further."""
        index = Index(cells, 0.01)
        places: dict[str, int] = {}
        texts = (unicodedata.normalize("NFC", text) for text in index.distinct.tolist())
        parts = [text.split(separator) if separator else [text] for text in texts]
        meanings = [[places.setdefault(name, len(places)) for name in map(str.strip, each) if name] for each in parts]
        items = np.array([place for meaning in meanings for place in meaning], np.int32)
        ids = Lists(items, offsets_of([len(meaning) for meaning in meanings]))[index.ids]
        if offsets is not None:
            ids = Lists(ids.items, ids.offsets[offsets])
        return cls(list(places), _without_repeats(ids, len(places)), listed or bool(separator))

    @classmethod
    def concatenate(cls, parts: Sequence[Labels]) -> Labels:
        names = sorted({name for part in parts for name in part.names})
        return cls(names, Lists.concatenate([part.among(names) for part in parts]), any(part.listed for part in parts))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Selection) -> Labels:
        return Labels(self.names, self.ids[rows], self.listed)

    def among(self, classes: Sequence[str]) -> Lists:
        """The labels as places in `classes`, which must hold all that are in use."""
        places = {name: place for place, name in enumerate(classes)}
        return self.ids.renumbered(np.array([places.get(name, -1) for name in self.names], np.int32))

    def counts(self) -> dict[str, int]:
        """Rows for each label that is in use."""
        counts = np.bincount(self.ids.items, minlength=len(self.names)).tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}

    def tolist(self) -> list[list[str]]:
        return [[self.names[place] for place in row] for row in self.ids.tolist()]


def _without_repeats(ids: Lists, width: int) -> Lists:
    if ids.lengths.max(initial=0) <= 1:
        return ids
    rows, items = np.divmod(np.unique(ids.owners() * width + ids.items), width)
    return Lists(items.astype(np.int32), offsets_of(np.bincount(rows, minlength=len(ids))))
