"""Recognising a row that has been through a spreadsheet, by its id or its text."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.texts import Texts
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Longs, Selection
from tfidf_cli.runtime.arrays.strings import Strings

NO_KEY = 0  # the signature of an empty string
FORMULA_GUARD = "'"  # which our CSV files put before a cell that looks like a formula


def id_keys(ids: Strings) -> Longs:
    ids = ids.strip()
    is_guarded = ids.lengths > 0
    is_guarded[is_guarded] = ids.data[ids.starts[is_guarded]] == ord(FORMULA_GUARD)
    return Strings(ids.data, ids.starts + is_guarded, ids.ends).signatures()


def text_keys(texts: Strings) -> Longs:
    """Equal for texts that differ only in case, spacing and how accents are stored."""
    composed = (unicodedata.normalize("NFC", text) for text in texts.tolist())
    return Strings.of(" ".join(text.lstrip(FORMULA_GUARD).casefold().split()) for text in composed).signatures()


@frozen
class RowIdentities:
    """A number for each row's id and for its text, or NO_KEY where it has none."""

    ids: Longs
    texts: Longs

    @classmethod
    def of(cls, batch: Batch[object]) -> RowIdentities:
        nothing = np.full(len(batch), NO_KEY)
        return cls(
            nothing if batch.ids is None else id_keys(batch.ids),
            text_keys(batch.content.joined()) if isinstance(batch.content, Texts) else nothing,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[RowIdentities]) -> RowIdentities:
        return cls(np.concatenate([part.ids for part in parts]), np.concatenate([part.texts for part in parts]))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Selection) -> RowIdentities:
        return RowIdentities(self.ids[rows], self.texts[rows])
