"""The ragged arrays that kernels take. `runtime.arrays` adds the methods."""

from __future__ import annotations

from dataclasses import dataclass

from tfidf_cli.runtime.array_types import Bytes, Floats, Ints, Longs


@dataclass(frozen=True, eq=False)
class StringArrays:
    """String i is `data[starts[i]:ends[i]]`, in UTF-8."""

    data: Bytes
    starts: Longs
    ends: Longs


@dataclass(frozen=True, eq=False)
class ListArrays:
    """List i is `items[offsets[i]:offsets[i + 1]]`."""

    items: Ints
    offsets: Longs


@dataclass(frozen=True, eq=False)
class CsrArrays:
    """Compressed sparse rows. Within a row, columns are distinct and in no particular order."""

    values: Floats
    columns: Ints
    offsets: Longs
