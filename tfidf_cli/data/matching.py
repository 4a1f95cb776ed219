"""Recognising a row again, even after it has been through a spreadsheet."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.records import FORMULA_GUARD
from tfidf_cli.data.texts import DetailColumn, Texts
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Longs, Mask, Selection
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.ragged import hash_integers
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import squeeze_spaces

NO_HASH = 0  # the signature of an empty string
IS_SPACE = np.array([chr(byte).isspace() for byte in range(256)])


def comparable(text: str) -> str:
    """Equal for texts that differ only in case, spacing and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).lstrip(FORMULA_GUARD).casefold().split())


def text_hashes(texts: Strings) -> Longs:
    """Of each `comparable` text. Python is slow, so a kernel takes those in ASCII."""
    folded, non_ascii_rows = texts.with_ascii_folded(lowercase=True)
    other_rows = np.append(non_ascii_rows, np.flatnonzero(_starts_with_guard(folded)))
    squeezed = Strings(folded.data, folded.starts, folded.ends.copy())
    squeeze_spaces(squeezed, IS_SPACE)
    hashes = squeezed.signatures()
    hashes[other_rows] = Strings.of(map(comparable, texts[other_rows].tolist())).signatures()
    return hashes


def id_hashes(ids: Strings) -> Longs:
    ids = ids.strip()
    return Strings(ids.data, ids.starts + _starts_with_guard(ids), ids.ends).signatures()


def _starts_with_guard(cells: Strings) -> Mask:
    is_guarded = cells.lengths > 0
    is_guarded[is_guarded] = cells.data[cells.starts[is_guarded]] == ord(FORMULA_GUARD)
    return is_guarded


def detail_hashes(columns: Mapping[str, Strings]) -> Longs | None:
    """Equal for rows with the same numbers and categories, however those are written. None if there are none."""
    hashes = None
    for name in sorted(name for name in columns if isinstance(name, DetailColumn)):
        index = HashIndex(columns[name])
        own = Strings.of(map(_comparable_detail, index.distinct.tolist())).signatures()[index.ids]
        hashes = combined(own, hashes)
    return hashes


def _comparable_detail(cell: str) -> str:
    from tfidf_cli.data.numbers import readings_of  # its patterns are slow to compile, and seldom needed

    return next((repr(number) for number in readings_of(cell) if not math.isnan(number)), comparable(cell))


def combined(hashes: Longs, others: Longs | None) -> Longs:
    """Equal where both are."""
    return hashes if others is None else hashes + hash_integers(others)


@frozen
class RowIdentities:
    """A hash of each row's id and of its text, or NO_HASH where it has none."""

    ids: Longs
    texts: Longs
    details: Longs  # see `detail_hashes`

    @classmethod
    def of(cls, batch: Batch[object]) -> RowIdentities:
        nothing = np.full(len(batch), NO_HASH)
        ids = nothing if batch.ids is None else id_hashes(batch.ids)
        if not isinstance(batch.content, Texts):
            return cls(ids, nothing, nothing)
        details = detail_hashes(batch.content.columns)
        return cls(ids, text_hashes(batch.content.joined()), nothing if details is None else details)

    @classmethod
    def concatenate(cls, parts: Sequence[RowIdentities]) -> RowIdentities:
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.texts for part in parts]),
            np.concatenate([part.details for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Selection) -> RowIdentities:
        return RowIdentities(self.ids[rows], self.texts[rows], self.details[rows])
