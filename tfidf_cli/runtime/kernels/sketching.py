"""Reducing each row to its rarest terms, for `kernels.copies`."""

from __future__ import annotations

from tfidf_cli.runtime.array_types import Ints
from tfidf_cli.runtime.kernels.layouts import ListArrays
from tfidf_cli.runtime.native import kernel

UNIQUE, IGNORED = -1, -2  # in place of a rank: a term of only one row, and a column that is not compared


@kernel
def sketch_rows(rows: ListArrays, ranks: Ints, size: int, sketches: Ints, unique_terms: Ints) -> None:
    """Keep the `size` lowest ranks of each row, in no order, and count its UNIQUE terms."""
    for row in range(len(unique_terms)):
        start, kept, highest = row * size, 0, 0
        for k in range(rows.offsets[row], rows.offsets[row + 1]):
            rank = ranks[rows.items[k]]
            if rank < 0:
                unique_terms[row] += rank == UNIQUE
            elif kept < size:
                sketches[start + kept] = rank
                highest = max(highest, rank)
                kept += 1
            elif rank < highest:
                evicted, highest = highest, 0
                for slot in range(start, start + size):
                    sketches[slot] = rank if sketches[slot] == evicted else sketches[slot]
                    highest = max(highest, sketches[slot])
