"""Many strings in one buffer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from tfidf_cli.runtime.array_types import Bytes, Longs, Selection
from tfidf_cli.runtime.arrays.ragged import copy_pieces, gather, offsets_of, pack_pairs
from tfidf_cli.runtime.kernels.hashing import string_signatures
from tfidf_cli.runtime.kernels.layouts import StringArrays
from tfidf_cli.runtime.kernels.ragged import copy_spans
from tfidf_cli.runtime.kernels.text import fold_ascii, strip_spaces

if TYPE_CHECKING:
    import pyarrow

SORT_KEY_BYTES = 16  # two 64-bit integers


class Strings(StringArrays):
    """A sequence of strings, as slices of one UTF-8 buffer."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> Strings:
        # Half a surrogate pair, as left by a cut-off emoji in JSON, has no UTF-8 form.
        encoded = [str.encode(text, "utf-8", "replace") for text in texts]
        offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64, len(encoded) + 1)
        return cls.from_buffer(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @classmethod
    def from_buffer(cls, data: Bytes, offsets: Longs) -> Strings:
        return cls(data, offsets[:-1], offsets[1:])

    @classmethod
    def from_arrow(cls, array: pyarrow.Array) -> Strings:
        """View a pyarrow string array. Its own conversions would import pandas."""
        _, offsets, data = array.buffers()
        bounds = np.frombuffer(offsets, np.int64 if str(array.type) == "large_string" else np.int32)
        bounds = bounds[array.offset : array.offset + len(array) + 1].astype(np.int64)
        return cls.from_buffer(np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0])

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
        return cls.from_buffer(data, offsets)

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
        strip_spaces(StringArrays(self.data, starts, ends))
        return Strings(self.data, starts, ends)

    def with_ascii_folded(self, lowercase: bool) -> tuple[Strings, Longs]:
        """A compact copy, with ASCII in lower case if asked, and the rows that have other characters."""
        offsets, non_ascii_rows = offsets_of(self.lengths), np.empty(len(self.starts), np.int64)
        folded = Strings.from_buffer(np.empty(offsets[-1], np.uint8), offsets)
        return folded, non_ascii_rows[: fold_ascii(self, lowercase, folded, non_ascii_rows)]

    def between_spaces(self) -> Strings:
        """With a space before and after each string."""
        offsets = offsets_of(self.lengths + 2)
        data = np.frombuffer(bytearray(b" ") * int(offsets[-1]), np.uint8)
        copy_spans(self, data, offsets[:-1] + 1)
        return Strings.from_buffer(data, offsets)

    def truncated(self, limit: int) -> Strings:
        """Each string cut to at most this many bytes, between two characters."""
        ends = self.ends.copy()
        for row in np.flatnonzero(self.lengths > limit):
            ends[row] = self.starts[row] + limit
            while self.data[ends[row]] & 0xC0 == 0x80:  # a later byte of a character
                ends[row] -= 1
        return Strings(self.data, self.starts, ends)

    def to_buffer(self) -> tuple[Bytes, Longs]:
        """The strings laid end to end, and their offsets."""
        return gather(self.data, self.starts, self.ends)

    def compact(self) -> Strings:
        """A copy that holds no other bytes."""
        return Strings.from_buffer(*self.to_buffer())

    def tolist(self) -> list[str]:
        data = self.data.data
        return [
            str(data[start:end], "utf-8") for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]

    def signatures(self) -> Longs:
        """A 64-bit number for each string: equal for equal strings, and almost never otherwise."""
        signatures = np.empty(len(self), np.int64)
        string_signatures(self, signatures)
        return signatures

    def sort_order(self) -> Longs:
        """Like `argsort`: the positions in code point order, which is byte order in UTF-8."""
        ranks = self._ranks_by_first_bytes()
        order = np.argsort(ranks)
        # The few strings that agree in their first bytes are left to Python.
        equals_next = np.diff(ranks[order]) == 0
        tied = np.flatnonzero(np.r_[equals_next, False] | np.r_[False, equals_next])
        rows = np.sort(order[tied])
        texts = self[rows].tolist()
        order[tied] = rows[sorted(range(len(texts)), key=texts.__getitem__)]
        return order

    def _ranks_by_first_bytes(self) -> Longs:
        """Integers that sort as the strings' first bytes do. Sorting these is up to 3 times as quick as `lexsort`."""
        heads = np.zeros(len(self) * SORT_KEY_BYTES, np.uint8)
        ends = np.minimum(self.ends, self.starts + SORT_KEY_BYTES)
        copy_pieces(self.data, self.starts, ends, heads, np.arange(len(self)) * SORT_KEY_BYTES)
        first, second = heads.view(">u8").astype(np.uint64).reshape(-1, 2).T
        return pack_pairs(np.unique(first, return_inverse=True)[1], np.unique(second, return_inverse=True)[1])

    def is_valid_utf8(self) -> bool:
        """Whether the buffer is UTF-8, and no string starts in the middle of a character."""
        try:
            str(self.data.data, "utf-8")
        except UnicodeDecodeError:
            return False
        first_bytes = self.data[self.starts[self.starts < len(self.data)]]
        return not (first_bytes & 0xC0 == 0x80).any()
