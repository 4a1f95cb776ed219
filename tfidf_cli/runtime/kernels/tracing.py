"""Sharing out each term's contribution to a score among the places where it occurs."""

from __future__ import annotations

from tfidf_cli.runtime.array_types import Doubles
from tfidf_cli.runtime.kernels.layouts import ListArrays
from tfidf_cli.runtime.native import kernel


@kernel
def share_among_units(
    documents: ListArrays, units: ListArrays, terms: ListArrays, contributions: Doubles, shares: Doubles, out: Doubles
) -> None:
    """Give each item of `documents`, which is a unit, the sum of the shares of the terms in that unit.

    `terms` has each document's distinct terms, and `contributions` one number for each. A term's contribution is
    split equally among its occurrences. `shares` is scratch space of zeros, with one for each term of the vocabulary.
    """
    for i in range(len(documents.offsets) - 1):
        for u in range(documents.offsets[i], documents.offsets[i + 1]):
            for k in range(units.offsets[documents.items[u]], units.offsets[documents.items[u] + 1]):
                shares[units.items[k]] += 1
        for k in range(terms.offsets[i], terms.offsets[i + 1]):
            shares[terms.items[k]] = contributions[k] / shares[terms.items[k]]
        for u in range(documents.offsets[i], documents.offsets[i + 1]):
            total = 0.0
            for k in range(units.offsets[documents.items[u]], units.offsets[documents.items[u] + 1]):
                total += shares[units.items[k]]
            out[u] = total
        for k in range(terms.offsets[i], terms.offsets[i + 1]):
            shares[terms.items[k]] = 0
