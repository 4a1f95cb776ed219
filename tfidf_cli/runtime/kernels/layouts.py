"""The ragged arrays that kernels take. `runtime.arrays` adds the methods."""

from __future__ import annotations

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Bytes, Floats, Ints, Longs


@frozen
class StringArrays:
    """String i is `data[starts[i]:ends[i]]`, in UTF-8."""

    data: Bytes
    starts: Longs
    ends: Longs


@frozen
class ListArrays:
    """List i is `items[offsets[i]:offsets[i + 1]]`."""

    items: Ints
    offsets: Longs


@frozen
class CsrArrays:
    """Compressed sparse rows. Within a row, columns are distinct and in no particular order."""

    values: Floats
    columns: Ints
    offsets: Longs
