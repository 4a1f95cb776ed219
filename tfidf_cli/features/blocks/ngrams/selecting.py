"""Choosing a vocabulary by `min_df`, `max_df` and `max_features`.

An n-gram is in no more documents than either of its (n-1)-grams, so each length counts only the n-grams whose two
parts passed `min_df`. In the same way, `max_features` sets a floor under the counts that can still matter. Both
shortcuts are exact.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tfidf_cli.errors import DataError
from tfidf_cli.features.blocks.ngrams.counting import Bucket, Corpus, Counts, count_longer_ngrams, count_tokens
from tfidf_cli.features.blocks.ngrams.trie import Trie
from tfidf_cli.features.blocks.ngrams.vocabulary import Vocabulary
from tfidf_cli.notes import note, warn
from tfidf_cli.phrases import plural
from tfidf_cli.runtime.array_types import Ints, Longs, Mask
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import NgramSettings
from tfidf_cli.settings.config import flag_of
from tfidf_cli.settings.declaration import non_default

WORD_ONLY_SETTINGS = ("tokens", "token_pattern", "stop_words", "stem")


def select_vocabulary(corpus: Corpus, settings: NgramSettings) -> Vocabulary:
    _point_out_surprises(settings, corpus.rows)
    min_df, max_df = _as_count(settings.min_df, corpus.rows), _as_count(settings.max_df, corpus.rows)
    floor = CountFloor(settings, max_df)

    tokens, distinct_tokens = floor.keep_above(count_tokens(corpus, min_df), n=1)
    trie = Trie(tokens.keys)
    frequencies_by_level, counts_by_level = [tokens.document_frequencies], [floor.ranked_count(tokens)]
    for n in range(2, settings.ngram_range[1] + 1):
        ngrams, _ = floor.keep_above(count_longer_ngrams(corpus, trie, min_df), n)
        trie = Trie(trie.tokens, (*trie.levels, ngrams.keys))
        frequencies_by_level.append(ngrams.document_frequencies)
        counts_by_level.append(floor.ranked_count(ngrams))

    frequencies = np.concatenate(frequencies_by_level)
    has_wanted_length = _in_ngram_range(trie, settings)
    is_term = has_wanted_length & (frequencies <= max_df)
    if not is_term.any():
        raise _no_terms_error(settings, corpus.rows, distinct_tokens, int(has_wanted_length.sum()))
    column_of_node = _alphabetical_columns(trie, is_term, settings)
    node_of_column = np.empty(is_term.sum(), np.int64)
    node_of_column[column_of_node[is_term]] = np.flatnonzero(is_term)

    kept = np.ones(len(node_of_column), bool)
    if settings.max_features:
        counts = np.concatenate(counts_by_level)[node_of_column]
        kept[np.argsort(-counts, kind="stable")[settings.max_features :]] = False  # ties go to the earlier term
    return Vocabulary(trie, column_of_node, frequencies[node_of_column]).subset(kept)


class CountFloor:
    """The count that a term needs in order to be among the `max_features` most frequent seen so far."""

    def __init__(self, settings: NgramSettings, max_df: float) -> None:
        self._settings, self._max_df = settings, max_df
        self._highest_counts = np.empty(0, np.int64)
        self._floor = 0

    def ranked_count[Keys: (Strings, Longs)](self, counts: Counts[Keys]) -> Longs:
        """What `max_features` ranks by."""
        return counts.document_frequencies if self._settings.tf == "binary" else counts.occurrences

    def keep_above[Keys: (Strings, Longs)](self, buckets: Iterable[Bucket[Keys]], n: int) -> tuple[Counts[Keys], int]:
        """The n-grams that can still matter, sorted, and how many distinct ones there were."""
        kept: list[Counts[Keys]] = []
        distinct = 0
        for bucket in buckets:
            if n >= self._settings.ngram_range[0]:
                self._raise_floor(bucket.frequent)
            kept.append(bucket.frequent)
            if self._floor:
                kept = [counts[self.ranked_count(counts) >= self._floor] for counts in kept]
            distinct += bucket.distinct_keys
        return Counts.concatenate(kept).sorted(), distinct

    def _raise_floor[Keys: (Strings, Longs)](self, counts: Counts[Keys]) -> None:
        max_features = self._settings.max_features
        if not max_features:
            return
        eligible = self.ranked_count(counts)[counts.document_frequencies <= self._max_df]
        self._highest_counts = np.concatenate([self._highest_counts, eligible[eligible > self._floor]])
        if len(self._highest_counts) >= max_features:
            self._highest_counts = np.partition(self._highest_counts, -max_features)[-max_features:]
            self._floor = int(self._highest_counts[0])


def _as_count(count_or_share: float, rows: int) -> float:
    return count_or_share if isinstance(count_or_share, int) else count_or_share * rows


def _in_ngram_range(trie: Trie, settings: NgramSettings) -> Mask:
    lengths = np.repeat(np.arange(1, len(trie.sizes) + 1), trie.sizes)
    in_range = lengths >= settings.ngram_range[0]
    # As in scikit-learn, a word shorter than the shortest n-gram counts whole.
    return in_range | trie.whole_words() if settings.analyzer == "char_wb" else in_range


def _alphabetical_columns(trie: Trie, is_term: Mask, settings: NgramSettings) -> Ints:
    columns = trie.alphabetical_ranks(is_term)
    if settings.analyzer == "word" and trie.levels and settings.token_pattern:
        # A token may itself hold a space, and then the order of tokens is not that of the joined text.
        nodes_in_order = np.flatnonzero(is_term)[trie.strings(" ")[is_term].sort_order()]
        columns[nodes_in_order] = np.arange(len(nodes_in_order))
    return columns


def _point_out_surprises(settings: NgramSettings, rows: int) -> None:
    given = non_default(settings)
    if settings.analyzer != "word":
        for name in filter(given.__contains__, WORD_ONLY_SETTINGS):
            warn(f"{flag_of(name)} has no effect with --analyzer {settings.analyzer}.")
    elif settings.token_pattern and "tokens" in given:
        warn("--tokens has no effect with --token-pattern.")
    if settings.max_df == 1 and isinstance(settings.max_df, int):
        note("max_df 1 is a count: it keeps only terms in at most 1 document. For no limit, write 1.0.")
    if settings.min_df == 1 and isinstance(settings.min_df, float):
        note(f"min_df 1.0 is a share: it keeps only terms in all {rows:,} documents. For no limit, write 1.")


def _no_terms_error(settings: NgramSettings, rows: int, tokens: int, frequent_terms: int) -> DataError:
    start = f"No terms are left: {plural(rows, 'document')} held {plural(tokens, 'distinct token')}"
    if not tokens:
        if settings.stop_words or settings.token_pattern:
            return DataError(f"{start}. Check {'--stop-words' if settings.stop_words else '--token-pattern'}.")
        return DataError(f"{start}. Check --text-column, or keep single characters with --tokens all.")
    if frequent_terms:
        advice = "Raise --max-df"
    else:
        advice = "Lower --min-df or --ngram-range" if settings.ngram_range[0] > 1 else "Lower --min-df"
    filters = f"min_df {settings.min_df} left {plural(frequent_terms, 'term')}, and max_df {settings.max_df} left 0"
    return DataError(f"{start}; {filters}. {advice}.")
