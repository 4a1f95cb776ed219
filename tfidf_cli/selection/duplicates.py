"""Finding repeated texts without comparing all pairs."""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Doubles, Longs
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import hash_integers, pack_pairs, unpack_pairs
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.workers import Workers

MIN_JACCARD = 0.8  # the share of their distinct words that near duplicates have in common
BANDS, HASHES_PER_BAND = 16, 5  # MinHash then finds a pair at MIN_JACCARD with probability 0.998
CANDIDATES_PER_BAND, PAIRS_PER_TASK = 3, 5000


def ignoring_case_and_spacing(texts: Strings) -> Strings:
    return Strings.of(" ".join(text.casefold().split()) for text in texts.tolist())


def text_hashes(texts: Strings) -> Longs:
    """Equal for texts that differ only in case and spacing."""
    return ignoring_case_and_spacing(texts).signatures()


def first_copies(texts: Strings) -> Longs:
    """For each text, the first row that holds it."""
    ids = HashIndex(texts).ids
    return np.unique(ids, return_index=True)[1][ids]


def nearest_rows(workers: Workers, known: IntLists, queries: IntLists, width: int) -> Longs:
    """For each query, a set of word ids, the known set that is most like it, or -1 if none is a near duplicate."""
    known_rows, query_rows = np.flatnonzero(known.lengths), np.flatnonzero(queries.lengths)
    nearest = np.full(len(queries), -1)
    if not len(known_rows) or not len(query_rows):
        return nearest

    def candidates(band: int) -> Longs:
        known_keys, query_keys = (
            _band_keys(known, known_rows, width, band),
            _band_keys(queries, query_rows, width, band),
        )
        order = np.argsort(known_keys, kind="stable")
        positions = np.searchsorted(known_keys[order], query_keys)[:, None] + np.arange(CANDIDATES_PER_BAND)
        matches = order[np.minimum(positions, len(known_keys) - 1)]
        return pack_pairs(query_rows[:, None], known_rows[matches])[known_keys[matches] == query_keys[:, None]]

    def similarities(pairs: Longs) -> Doubles:
        rows, matches = unpack_pairs(pairs)
        return _jaccard(queries[rows], known[matches], width)

    pairs = np.unique(np.concatenate(list(workers.map_locally(candidates, range(BANDS)))))
    tasks = np.array_split(pairs, len(pairs) // PAIRS_PER_TASK + 1)
    jaccard = np.concatenate(list(workers.map_locally(similarities, tasks)))
    rows, matches = unpack_pairs(pairs)
    for pair in sorted(np.flatnonzero(jaccard >= MIN_JACCARD), key=jaccard.__getitem__):  # so the best is written last
        nearest[rows[pair]] = matches[pair]
    return nearest


def _band_keys(sets: IntLists, filled_rows: Longs, width: int, band: int) -> Longs:
    keys, items = np.zeros(len(filled_rows), np.int64), sets.items.astype(np.intp)
    for seed in range(band * HASHES_PER_BAND, (band + 1) * HASHES_PER_BAND):
        word_hashes = np.random.default_rng(seed).integers(2**31, size=width, dtype=np.int32)
        keys = hash_integers(keys + np.minimum.reduceat(word_hashes.take(items), sets.offsets[filled_rows]))
    return keys


def _jaccard(left: IntLists, right: IntLists, width: int) -> Doubles:
    entries = np.sort(np.concatenate([sets.row_of_each_item() * width + sets.items for sets in (left, right)]))
    shared = np.bincount(entries[1:][np.diff(entries) == 0] // width, minlength=len(left))
    return shared / (left.lengths + right.lengths - shared)
