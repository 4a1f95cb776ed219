"""Moving and hashing the parts of ragged arrays."""

from __future__ import annotations

from tfidf_cli.runtime.array_types import Bytes, Ints, Longs
from tfidf_cli.runtime.kernels.hashing import mix
from tfidf_cli.runtime.kernels.layouts import CsrArrays, ListArrays, StringArrays
from tfidf_cli.runtime.native import kernel


@kernel
def copy_spans(spans: StringArrays, out: Bytes, places: Longs) -> None:
    """Copy string i to `out`, starting at `places[i]`."""
    for i in range(len(places)):
        start, place = spans.starts[i], places[i]
        for k in range(spans.ends[i] - start):
            out[place + k] = spans.data[start + k]


@kernel
def renumber(lists: ListArrays, new_ids: Ints, out: ListArrays) -> int:
    """Replace each item by `new_ids[item]`, drop those that are negative before or after, and count the rest."""
    kept = 0
    for i in range(len(lists.offsets) - 1):
        for k in range(lists.offsets[i], lists.offsets[i + 1]):
            old = lists.items[k]
            new = new_ids[max(old, 0)]
            out.items[kept] = new  # always written, so that there is no branch
            kept += (old | new) >= 0
        out.offsets[i + 1] = kept
    return kept


@kernel
def append_to_rows(rows: CsrArrays, first_column: int, out: CsrArrays, places: Longs) -> None:
    """Copy row i to `places[i]` in `out`, with its columns shifted, and move that place past it."""
    for i in range(len(places)):
        start, place = rows.offsets[i], places[i]
        length = rows.offsets[i + 1] - start
        for k in range(length):
            out.values[place + k] = rows.values[start + k]
            out.columns[place + k] = rows.columns[start + k] + first_column
        places[i] = place + length


@kernel
def hash_sets(lists: ListArrays, hashes: Longs) -> None:
    """Hash each list, whatever the order of its items."""
    for i in range(len(hashes)):
        total = 0
        for k in range(lists.offsets[i], lists.offsets[i + 1]):
            total += mix(mix(lists.items[k] + 1))
        hashes[i] = total
