"""Moving and hashing the parts of ragged arrays."""

from __future__ import annotations

from tfidf_cli.kernels.hashing import mix
from tfidf_cli.kernels.layouts import Runs, Spans
from tfidf_cli.native import Bytes, Ints, Longs, kernel


@kernel
def copy_spans(spans: Spans, out: Bytes, places: Longs) -> None:
    for i in range(len(places)):
        start, place = spans.starts[i], places[i]
        for k in range(spans.ends[i] - start):
            out[place + k] = spans.data[start + k]


@kernel
def renumber(lists: Runs, new_ids: Ints, out: Runs) -> None:
    """Replace each item by its new id. Items that are negative, before or after, are dropped."""
    kept = 0
    for i in range(len(lists.offsets) - 1):
        for k in range(lists.offsets[i], lists.offsets[i + 1]):
            item = new_ids[lists.items[k] + 1]  # the table is shifted by one, so that -1 needs no branch
            out.items[kept] = item
            kept += item >= 0
        out.offsets[i + 1] = kept


@kernel
def hash_sets(lists: Runs, hashes: Longs) -> None:
    """Hash each list, whatever the order of its items."""
    for i in range(len(hashes)):
        total = 0
        for k in range(lists.offsets[i], lists.offsets[i + 1]):
            total += mix(mix(lists.items[k] + 1))
        hashes[i] = total
