"""Counting one level of n-grams over a corpus: each batch alone, then one merge for each bucket of keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import Selection, scramble, split_positions
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.batch import Batch
from tfidf_cli.features.tokens import Tokens
from tfidf_cli.features.trie import Trie
from tfidf_cli.kernels.counting import add_at, tally
from tfidf_cli.parallel.workers import Handle, Workers, drain

KEYS_PER_BUCKET = 1_500_000  # before merging; bounds the memory that one merge needs


@dataclass(frozen=True)
class Tally:
    keys: Any  # Strings on level 1, packed pairs above it
    frequencies: np.ndarray  # documents that hold each key
    totals: np.ndarray  # occurrences

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: Selection) -> Tally:
        keys = self.keys[rows]
        return Tally(keys.compact() if isinstance(keys, Strings) else keys, self.frequencies[rows], self.totals[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[Tally]) -> Tally:
        join: Any = Strings.concatenate if isinstance(parts[0].keys, Strings) else np.concatenate
        return cls(
            join([part.keys for part in parts]),
            np.concatenate([part.frequencies for part in parts]),
            np.concatenate([part.totals for part in parts]),
        )

    def sorted(self) -> Tally:
        return self[self.keys.sort_order() if isinstance(self.keys, Strings) else np.argsort(self.keys)]


def count_level(
    workers: Workers, batches: Sequence[Handle], block: int, trie: Trie | None, expected_keys: int, min_df: float
) -> Iterator[tuple[Tally, int]]:
    """Count the level above the trie. For each bucket, yield the keys that reach `min_df` and how many there were."""
    buckets = max(-(-expected_keys // KEYS_PER_BUCKET), min(workers.jobs, len(batches)))
    activity = f"Counting {len(trie.sizes) + 1}-grams" if trie else "Counting tokens"
    pieces = workers.exchange(_count_batch, batches, buckets, block, trie, activity=activity)
    return workers.map(_merge, drain(pieces), min_df)


def _count_batch(batch: Batch[Sequence[Tokens]], buckets: int, block: int, trie: Trie | None) -> list[Tally]:
    tokens = batch.content[block]
    keys: Any
    if trie is None:
        keys, ids, hashes = tokens.distinct, tokens.units.items, tokens.distinct.signatures()
    else:
        *_, pairs = trie.walk(tokens, extend=True)
        index = Index(pairs, 0.6)
        keys, ids, hashes = index.distinct, index.ids, index.distinct
    last_seen, frequencies, totals = np.zeros((3, len(keys) + 1), np.int32)
    tally(tokens.documents, Lists(ids, tokens.units.offsets), last_seen, frequencies, totals)
    counted = Tally(keys, frequencies[1:], totals[1:])
    return [counted[rows] for rows in split_positions(scramble(hashes) % buckets, buckets)]


def _merge(pieces: Sequence[Tally], min_df: float) -> tuple[Tally, int]:
    joined = Tally.concatenate(pieces)
    index = Index(joined.keys)
    frequencies, totals = np.zeros((2, len(index.distinct)), np.int64)
    add_at(index.ids, joined.frequencies, frequencies)
    add_at(index.ids, joined.totals, totals)
    return Tally(index.distinct, frequencies, totals)[frequencies >= min_df], len(frequencies)
