"""Finding repeated texts without comparing all pairs."""

from __future__ import annotations

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import pack, scramble, unpack
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.native import Doubles, Ints, Longs
from tfidf_cli.parallel.workers import Workers

NEAR = 0.8  # the share of their distinct words that two texts have in common (Jaccard)
BANDS, HASHES_PER_BAND = 16, 5  # finds a pair at NEAR with probability 0.998
CANDIDATES_PER_BAND, PAIRS_AT_ONCE = 3, 5000


def canonical(texts: Strings) -> Strings:
    """Texts that differ only in case and spacing are duplicates."""
    return Strings.of(" ".join(text.casefold().split()) for text in texts.tolist())


def first_copies(texts: Strings) -> Longs:
    """For each text, the first row that holds it."""
    ids = Index(texts).ids
    return np.unique(ids, return_index=True)[1][ids]


def nearest_rows(workers: Workers, known: Lists, wanted: Lists, width: int) -> tuple[Longs, Doubles]:
    """For each wanted set of words, a known one that is NEAR it (or -1), and their similarity. Uses MinHash."""
    known_rows, wanted_rows = np.flatnonzero(known.lengths), np.flatnonzero(wanted.lengths)
    nearest, similarity = np.full(len(wanted), -1), np.zeros(len(wanted))
    if not len(known_rows) or not len(wanted_rows):
        return nearest, similarity

    def candidates(band: int) -> Longs:
        keys, sought = (
            _band_keys(sets, rows, width, band) for sets, rows in ((known, known_rows), (wanted, wanted_rows))
        )
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(keys[order], sought)[:, None] + np.arange(CANDIDATES_PER_BAND)
        matches = order[np.minimum(places, len(keys) - 1)]
        return pack(wanted_rows[:, None], known_rows[matches])[keys[matches] == sought[:, None]]

    def overlaps(pairs: Longs) -> Doubles:
        rows, twins = unpack(pairs)
        return _jaccard(wanted[rows], known[twins], width)

    pairs = np.unique(np.concatenate(list(workers.drive(candidates, range(BANDS)))))
    scores = np.concatenate(list(workers.drive(overlaps, np.array_split(pairs, len(pairs) // PAIRS_AT_ONCE + 1))))
    rows, twins = unpack(pairs)
    for at in sorted(np.flatnonzero(scores >= NEAR), key=scores.__getitem__):
        nearest[rows[at]], similarity[rows[at]] = twins[at], scores[at]
    return nearest, similarity


def _band_keys(sets: Lists, filled_rows: Longs, width: int, band: int) -> Longs:
    keys, items = np.zeros(len(filled_rows), np.int64), sets.items.astype(np.intp)
    for number in range(band * HASHES_PER_BAND, (band + 1) * HASHES_PER_BAND):
        hashes: Ints = np.random.default_rng(number).integers(2**31, size=width, dtype=np.int32)
        keys = scramble(keys + np.minimum.reduceat(hashes.take(items), sets.offsets[filled_rows]))
    return keys


def _jaccard(left: Lists, right: Lists, width: int) -> Doubles:
    entries = np.sort(np.concatenate([sets.owners() * width + sets.items for sets in (left, right)]))
    shared = np.bincount(entries[1:][np.diff(entries) == 0] // width, minlength=len(left))
    return shared / (left.lengths + right.lengths - shared)
