"""Moving and hashing the parts of ragged arrays."""

from __future__ import annotations

from tfidf_cli.runtime.array_types import Bytes, Ints, Longs
from tfidf_cli.runtime.kernels.hashing import mix
from tfidf_cli.runtime.kernels.layouts import ListArrays, StringArrays
from tfidf_cli.runtime.native import kernel


@kernel
def copy_spans(spans: StringArrays, out: Bytes, places: Longs) -> None:
    """Copy string i to `out`, starting at `places[i]`."""
    for i in range(len(places)):
        start, place = spans.starts[i], places[i]
        for k in range(spans.ends[i] - start):
            out[place + k] = spans.data[start + k]


@kernel
def renumber(lists: ListArrays, new_ids: Ints, out: ListArrays) -> None:
    """Replace each item by `new_ids[item + 1]`. Items that are negative, before or after, are dropped."""
    kept = 0
    for i in range(len(lists.offsets) - 1):
        for k in range(lists.offsets[i], lists.offsets[i + 1]):
            item = new_ids[lists.items[k] + 1]  # the table is shifted by one, so that -1 needs no branch
            out.items[kept] = item
            kept += item >= 0
        out.offsets[i + 1] = kept


@kernel
def hash_sets(lists: ListArrays, hashes: Longs) -> None:
    """Hash each list, whatever the order of its items."""
    for i in range(len(hashes)):
        total = 0
        for k in range(lists.offsets[i], lists.offsets[i + 1]):
            total += mix(mix(lists.items[k] + 1))
        hashes[i] = total
