"""Many strings in one buffer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from tfidf_cli.arrays.ragged import Selection, copy_pieces, gather, offsets_of, pack
from tfidf_cli.kernels.hashing import sign_strings
from tfidf_cli.kernels.layouts import Spans
from tfidf_cli.kernels.text import strip_spaces
from tfidf_cli.native import Bytes, Longs


class Strings(Spans):
    @classmethod
    def of(cls, texts: Iterable[str]) -> Strings:
        # Half a surrogate pair, as left by a cut-off emoji in JSON, has no UTF-8 form.
        encoded = list(map(str.encode, texts, repeat("utf-8"), repeat("replace")))
        offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        return cls.packed(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @classmethod
    def packed(cls, data: Bytes, offsets: Longs) -> Strings:
        return cls(data, offsets[:-1], offsets[1:])

    @classmethod
    def from_arrow(cls, array: Any) -> Strings:
        """View a pyarrow string array. Its own conversions would import pandas."""
        _, offsets, data = array.buffers()
        bounds = np.frombuffer(offsets, np.int64 if str(array.type) == "large_string" else np.int32)
        bounds = bounds[array.offset : array.offset + len(array) + 1].astype(np.int64)
        return cls.packed(np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0])

    @classmethod
    def concatenate(cls, parts: Sequence[Strings]) -> Strings:
        shifts = offsets_of([len(part.data) for part in parts])
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.starts + shift for part, shift in zip(parts, shifts, strict=False)]),
            np.concatenate([part.ends + shift for part, shift in zip(parts, shifts, strict=False)]),
        )

    @classmethod
    def join(cls, columns: Sequence[Strings], separator: str) -> Strings:
        """Join the columns row by row, with a one-byte separator or none."""
        if len(columns) == 1:
            return columns[0]
        gap = len(separator)
        offsets = offsets_of(np.sum([column.lengths for column in columns], axis=0) + gap * (len(columns) - 1))
        data = np.full(offsets[-1], ord(separator or " "), np.uint8)
        places = offsets[:-1]
        for column in columns:
            copy_pieces(column.data, column.starts, column.ends, data, places)
            places = places + column.lengths + gap
        return cls.packed(data, offsets)

    @classmethod
    def repeat(cls, text: str, count: int) -> Strings:
        return cls.of([text])[np.zeros(count, np.intp)]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Selection) -> Strings:
        """The chosen strings, still in this buffer."""
        return Strings(self.data, self.starts[rows], self.ends[rows])

    @property
    def lengths(self) -> Longs:
        return self.ends - self.starts

    def strip(self) -> Strings:
        """Without outer ASCII spaces and control characters."""
        starts, ends = self.starts.copy(), self.ends.copy()
        strip_spaces(Spans(self.data, starts, ends))
        return Strings(self.data, starts, ends)

    def pack(self) -> tuple[Bytes, Longs]:
        return gather(self.data, self.starts, self.ends)

    def compact(self) -> Strings:
        """A copy that holds no other bytes."""
        return Strings.packed(*self.pack())

    def tolist(self) -> list[str]:
        data = self.data.data
        return [
            str(data[start:end], "utf-8") for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]

    def signatures(self) -> Longs:
        """A 64-bit number for each string: equal for equal strings, and almost never otherwise."""
        signatures = np.empty(len(self), np.int64)
        sign_strings(self, signatures)
        return signatures

    def sort_order(self) -> Longs:
        """Positions in code point order, which is byte order in UTF-8."""
        width = 16
        heads = np.zeros(len(self) * width, np.uint8)
        ends = np.minimum(self.ends, self.starts + width)
        copy_pieces(self.data, self.starts, ends, heads, np.arange(len(self)) * width)
        first, second = heads.view(">u8").astype(np.uint64).reshape(-1, 2).T
        # Sorting by ranks is up to three times as quick as `np.lexsort`.
        ranks = pack(np.unique(first, return_inverse=True)[1], np.unique(second, return_inverse=True)[1])
        order = np.argsort(ranks)
        # The few strings that agree in their first bytes are left to Python.
        equal = np.diff(ranks[order]) == 0
        tied = np.flatnonzero(np.r_[equal, False] | np.r_[False, equal])
        rows = np.sort(order[tied])
        texts = self[rows].tolist()
        order[tied] = rows[sorted(range(len(texts)), key=texts.__getitem__)]
        return order
