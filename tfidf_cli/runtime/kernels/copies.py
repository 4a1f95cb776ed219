"""Linking rows that are near copies. `selection.near_copies` explains the method.

A row's sketch is `size` consecutive items of `sketches`. Linked rows form trees through `parents`.
"""

from __future__ import annotations

from tfidf_cli.runtime.array_types import Floats, Ints
from tfidf_cli.runtime.kernels.layouts import ListArrays
from tfidf_cli.runtime.native import helper, kernel
from tfidf_cli.runtime.native.instructions import prefetch

MAX_CANDIDATES = 512  # for each term, so that a small vocabulary cannot make the work quadratic


@helper
def root_of(parents: Ints, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def link_near_copies(
    size: int,
    sketches: Ints,
    information: Floats,
    unique_information: Floats,
    min_shares: Floats,
    recognisable: float,
    max_missing: float,
    candidates: ListArrays,
    second_terms: Ints,
    last_seen_in: Ints,
    parents: Ints,
) -> None:
    """Link each row to the rows that it contains. Sketches are sorted, and padded with a rank of no information.

    `candidates` lists rows by one of their rarest terms, and `second_terms` holds another for each item.
    """
    for copy in range(len(parents)):
        start, end = copy * size, (copy + 1) * size
        copy_information = float(unique_information[copy])
        # Rare terms are scattered over the tables, so those of the next two rows are fetched ahead.
        for slot in range(min(end + size, len(sketches)), min(end + 2 * size, len(sketches))):
            prefetch(candidates.offsets, sketches[slot])
            prefetch(last_seen_in, sketches[slot])
            prefetch(information, sketches[slot])
            prefetch(second_terms, candidates.offsets[sketches[slot - size]])
        for slot in range(start, end):
            last_seen_in[sketches[slot]] = copy
            copy_information += information[sketches[slot]]
        last_comparable = sketches[end - 1]  # of commoner terms, the sketch cannot say whether the copy has them
        for slot in range(start, end):
            first = candidates.offsets[sketches[slot]]
            for k in range(first, min(candidates.offsets[sketches[slot] + 1], first + MAX_CANDIDATES)):
                row = candidates.items[k]
                if last_seen_in[second_terms[k]] != copy or row == copy:
                    continue
                shared, missing = 0.0, float(unique_information[row])
                for place in range(row * size, (row + 1) * size):
                    term = sketches[place]
                    if term > last_comparable or missing > max_missing * copy_information:
                        break
                    is_shared = last_seen_in[term] == copy
                    shared += information[term] * is_shared
                    missing += information[term] * (not is_shared)
                is_enough = shared > min(recognisable, min_shares[row] * copy_information)
                if is_enough and missing <= max_missing * shared:
                    parents[root_of(parents, row)] = root_of(parents, copy)
