"""Counting the n-grams of one length over a corpus: each batch alone, then one merge for each bucket of keys."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfidf_cli.features.blocks.ngrams.tokens import Tokens, TokenSummary
from tfidf_cli.features.blocks.ngrams.trie import Trie
from tfidf_cli.features.blocks.protocol import PreparedCorpus
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Array, Ints, Longs, Selection
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import hash_integers, split_positions
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.handles import consume
from tfidf_cli.runtime.kernels.counting import add_at, count_ids

KEYS_PER_BUCKET = 1_500_000  # before merging; bounds the memory that one merge needs
KEYS_PER_TOKEN = 2  # a string takes about as much memory as this many packed n-grams
DISTINCT_NGRAM_SHARE = 0.6  # about this share of a batch's n-grams are distinct
Corpus = PreparedCorpus[Tokens, TokenSummary]


@frozen
class Counts[Keys: (Strings, Longs)]:
    """The keys are tokens, or for longer n-grams packed pairs (see `Trie`)."""

    keys: Keys
    document_frequencies: Array
    occurrences: Array

    def __getitem__(self, rows: Selection) -> Counts[Keys]:
        keys = self.keys[rows]
        keys = keys.compact() if isinstance(keys, Strings) else keys
        return Counts(keys, self.document_frequencies[rows], self.occurrences[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[Counts[Keys]]) -> Counts[Keys]:
        keys = [part.keys for part in parts]
        return cls(
            Strings.concatenate(keys) if isinstance(keys[0], Strings) else np.concatenate(keys),
            np.concatenate([part.document_frequencies for part in parts]),
            np.concatenate([part.occurrences for part in parts]),
        )

    def sorted(self) -> Counts[Keys]:
        return self[self.keys.sort_order() if isinstance(self.keys, Strings) else np.argsort(self.keys)]


@frozen
class Bucket[Keys: (Strings, Longs)]:
    frequent: Counts[Keys]  # the keys that reach min_df
    distinct_keys: int  # including those that do not


def count_tokens(corpus: Corpus, min_df: float) -> Iterator[Bucket[Strings]]:
    buckets = _bucket_count(corpus, sum(KEYS_PER_TOKEN * summary.distinct_tokens for summary in corpus.summaries))
    pieces = corpus.shuffle(partial(_count_tokens_in_batch, buckets=buckets), buckets, "Counting tokens")
    return corpus.workers.map(partial(_merge, min_df=min_df), consume(pieces))


def count_longer_ngrams(corpus: Corpus, trie: Trie, min_df: float) -> Iterator[Bucket[Longs]]:
    """Count the n-grams that are one token longer than the trie's longest, and whose two (n-1)-grams are in it."""
    buckets = _bucket_count(corpus, sum(int(summary.tokens * DISTINCT_NGRAM_SHARE) for summary in corpus.summaries))
    count = partial(_count_ngrams_in_batch, trie=trie, buckets=buckets)
    pieces = corpus.shuffle(count, buckets, f"Counting {len(trie.sizes) + 1}-grams")
    return corpus.workers.map(partial(_merge, min_df=min_df), consume(pieces))


def _bucket_count(corpus: Corpus, expected_keys: int) -> int:
    """Enough that each merge fits in memory and each thread has one. The number changes no count."""
    return max(math.ceil(expected_keys / KEYS_PER_BUCKET), min(corpus.workers.jobs, len(corpus.batches)))


def _count_tokens_in_batch(tokens: Tokens, buckets: int) -> list[Counts[Strings]]:
    tokens = tokens.without_repeats()
    counts = _count(tokens, tokens.distinct, tokens.units.items)
    return _split_into_buckets(counts, tokens.distinct.signatures(), buckets)


def _count_ngrams_in_batch(tokens: Tokens, trie: Trie, buckets: int) -> list[Counts[Longs]]:
    index = HashIndex(trie.next_level_keys(tokens), distinct_share=DISTINCT_NGRAM_SHARE)
    return _split_into_buckets(_count(tokens, index.distinct, index.ids), index.distinct, buckets)


def _count[Keys: (Strings, Longs)](tokens: Tokens, keys: Keys, id_at_each_token: Ints) -> Counts[Keys]:
    last_seen, frequencies, occurrences = np.zeros((3, len(keys) + 1), np.int32)
    count_ids(tokens.documents, IntLists(id_at_each_token, tokens.units.offsets), last_seen, frequencies, occurrences)
    return Counts(keys, frequencies[1:], occurrences[1:])  # the first slot counts the id -1


def _split_into_buckets[Keys: (Strings, Longs)](
    counts: Counts[Keys], signatures: Longs, buckets: int
) -> list[Counts[Keys]]:
    return [counts[rows] for rows in split_positions(hash_integers(signatures) % buckets, buckets)]


def _merge[Keys: (Strings, Longs)](pieces: Sequence[Counts[Keys]], min_df: float) -> Bucket[Keys]:
    joined = Counts.concatenate(pieces)
    index = HashIndex(joined.keys)
    frequencies, occurrences = np.zeros((2, len(index.distinct)), np.int64)
    add_at(index.ids, joined.document_frequencies, frequencies)
    add_at(index.ids, joined.occurrences, occurrences)
    return Bucket(Counts(index.distinct, frequencies, occurrences)[frequencies >= min_df], len(frequencies))
