"""Ragged arrays in an artifact, written and read a batch of rows at a time."""

from __future__ import annotations

import numpy as np
from numpy.typing import DTypeLike

from tfidf_cli.artifacts.reader import Artifact, require
from tfidf_cli.artifacts.writer import GrowingArray
from tfidf_cli.runtime.array_types import Array, Longs
from tfidf_cli.runtime.arrays.ragged import are_valid_offsets


class RaggedWriter:
    """One array of row offsets, and the arrays of values that it divides into rows."""

    def __init__(self, offsets_name: str, value_types: dict[str, DTypeLike]) -> None:
        self._offsets = GrowingArray(np.int64)
        self._offsets.append(np.zeros(1))
        self._values = [GrowingArray(dtype) for dtype in value_types.values()]
        self.arrays = {offsets_name: self._offsets, **dict(zip(value_types, self._values, strict=True))}

    @property
    def rows(self) -> int:
        return self._offsets.size - 1

    @property
    def entries(self) -> int:
        return self._values[0].size

    def append(self, offsets: Longs, *values: Array) -> None:
        self._offsets.append(offsets[1:] + self.entries)
        for array, more in zip(self._values, values, strict=True):
            array.append(more)


class RaggedReader:
    """Reads what a `RaggedWriter` wrote."""

    def __init__(self, artifact: Artifact, offsets_name: str, value_types: dict[str, DTypeLike], rows: int) -> None:
        self._name = offsets_name
        self._offsets = artifact.stream(offsets_name)
        self._values = [(artifact.stream(name), dtype) for name, dtype in value_types.items()]
        require(self._offsets.shape == (rows + 1,), f"the length of {offsets_name}")
        self._upcoming = self._offsets.read(1, np.int64)  # offsets that were read, from the start of the next row
        require(self._upcoming[0] == 0, offsets_name)

    def rows_within(self, max_rows: int, max_entries: int) -> int:
        """How many of the next rows stay within both limits, but at least one."""
        self._read_offsets_of(max_rows)
        end = np.searchsorted(self._upcoming[: max_rows + 1], self._upcoming[0] + max_entries)
        return max(int(end) - 1, 1)

    def read(self, rows: int) -> tuple[list[Array], Longs]:
        """The values of the next rows, and their offsets."""
        self._read_offsets_of(rows)
        offsets, self._upcoming = self._upcoming[: rows + 1] - self._upcoming[0], self._upcoming[rows:]
        require(are_valid_offsets(offsets, offsets[-1]), self._name)
        return [stream.read(int(offsets[-1]), dtype) for stream, dtype in self._values], offsets

    def require_end(self) -> None:
        """Values that no row uses would go unread, and so would their checksum."""
        for stream, _ in self._values:
            require(stream.shape == (self._upcoming[0],), self._name)

    def _read_offsets_of(self, rows: int) -> None:
        missing = max(rows + 1 - len(self._upcoming), 0)
        self._upcoming = np.append(self._upcoming, self._offsets.read(missing, np.int64))
