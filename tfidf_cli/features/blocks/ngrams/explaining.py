"""Tracing the contributions of n-grams back to the words of their texts, for a whole batch at once."""

from __future__ import annotations

import numpy as np

from tfidf_cli.features.blocks.ngrams.tokens import Tokens, tokenize
from tfidf_cli.features.blocks.ngrams.vocabulary import Vocabulary
from tfidf_cli.features.blocks.protocol import Contributions, SpanContributions, Words
from tfidf_cli.runtime.array_types import Doubles, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.kernels.tracing import share_among_units
from tfidf_cli.settings.blocks import NgramSettings


def trace_to_words(
    vocabulary: Vocabulary, settings: NgramSettings, tokens: Tokens, words: Words, contributions: Contributions
) -> SpanContributions:
    """A word n-gram counts for the words that it spans. A character n-gram counts for the word that it starts in."""
    if settings.analyzer == "word":
        return _trace_word_ngrams(vocabulary, settings, tokens, words, contributions)
    if settings.analyzer == "char_wb":
        documents, units = tokens.documents, vocabulary.columns_of_units(tokens)
    else:
        documents, units = _grouped_by_word(vocabulary, tokens)
    is_traced, rows = documents.lengths == words.ids_by_row.lengths, documents.row_of_each_item()
    # Where the counts agree, unit k of a row is its word k.
    word_of_unit = np.arange(len(rows)) + (words.ids_by_row.offsets - documents.offsets)[rows]
    totals = _shared_out(documents, units, contributions, vocabulary.width)
    return SpanContributions(rows, word_of_unit, word_of_unit, totals, is_traced).only_rows(is_traced)


def _trace_word_ngrams(
    vocabulary: Vocabulary, settings: NgramSettings, tokens: Tokens, words: Words, contributions: Contributions
) -> SpanContributions:
    columns = vocabulary.columns_at(tokens)
    first_tokens, extra_tokens = np.nonzero(columns >= 0)
    offsets = np.searchsorted(first_tokens, tokens.units.offsets)
    occurrences = IntLists(np.arange(len(first_tokens), dtype=np.int32), offsets)
    terms = IntLists.singletons(columns[first_tokens, extra_tokens])
    totals, rows = _shared_out(occurrences, terms, contributions, vocabulary.width), occurrences.row_of_each_item()
    word_of_token, is_traced = _words_of_tokens(tokens, settings, words)
    first_words, last_words = word_of_token[first_tokens], word_of_token[first_tokens + extra_tokens]
    return SpanContributions(rows, first_words, last_words, totals, is_traced).only_rows(is_traced)


def _words_of_tokens(tokens: Tokens, settings: NgramSettings, words: Words) -> tuple[Longs, Mask]:
    """The word that each token is in, and the rows for which that is known.

    It is found by tokenising each word alone, which fails only if a custom pattern looks beyond a word.
    """
    tokens_in_word = tokenize(words.distinct, settings).units.lengths[words.ids_by_row.items]
    is_traced = np.diff(offsets_of(tokens_in_word)[words.ids_by_row.offsets]) == tokens.units.lengths
    tokens_in_word *= np.repeat(is_traced, words.ids_by_row.lengths)
    word_of_token = np.zeros(len(tokens.units.items), np.int64)
    word_of_token[np.repeat(is_traced, tokens.units.lengths)] = np.repeat(
        np.arange(len(tokens_in_word)), tokens_in_word
    )
    return word_of_token, is_traced


def _grouped_by_word(vocabulary: Vocabulary, tokens: Tokens) -> tuple[IntLists, IntLists]:
    """Character n-grams that may cross spaces, as units for each row and columns for each unit.

    A unit is a word with the space before it. A space at the end of a text joins the last word.
    """
    is_space = np.array([token.isspace() for token in tokens.distinct.tolist()], bool)[tokens.units.items]
    starts_unit, bounds, has_text = is_space.copy(), tokens.units.offsets, tokens.units.lengths > 0
    starts_unit[bounds[1:][has_text] - 1] = False
    starts_unit[bounds[:-1][has_text]] = True
    columns = vocabulary.columns_at(tokens)
    unit_bounds = np.append(np.flatnonzero(starts_unit), len(starts_unit))
    units = IntLists(columns.ravel(), unit_bounds * columns.shape[1]).renumbered(np.arange(vocabulary.width))
    return IntLists(np.arange(len(units), dtype=np.int32), offsets_of(starts_unit)[bounds]), units


def _shared_out(documents: IntLists, units: IntLists, contributions: Contributions, width: int) -> Doubles:
    totals = np.empty(len(documents.items))
    share_among_units(documents, units, contributions.columns, contributions.values, np.zeros(width), totals)
    return totals


def unknown_tokens(vocabulary: Vocabulary, tokens: Tokens) -> list[str]:
    """The tokens that are in no known term."""
    columns = vocabulary.columns_at(tokens)
    is_covered = np.zeros(len(columns), bool)
    for n in range(1, columns.shape[1] + 1):
        starts = np.flatnonzero(columns[:, n - 1] >= 0)
        for offset in range(n):
            is_covered[starts + offset] = True
    return tokens.distinct[tokens.units.items[~is_covered]].tolist()
