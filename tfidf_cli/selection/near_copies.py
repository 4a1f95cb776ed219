"""Finding rows that repeat another with something added: a reply, a forward, a ticket number or a signature.

A term's information is ln(rows / rows with the term), so stock phrases count for little. One row is a near copy of
another if it holds most of the other's information, and that is too much to be chance. Rows are compared by
sketches of their rarest terms, and only if one has two of the other's three rarest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfidf_cli.features.blocks.ngrams.block import NgramBlock
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Floats, Ints, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of, pack_pairs, unpack_pairs
from tfidf_cli.runtime.kernels.copies import link_near_copies
from tfidf_cli.runtime.kernels.sketching import IGNORED, UNIQUE, sketch_rows

SKETCH_TERMS = 32
# A row is recognisable inside any other if it has the information of this many unique words. Less would turn up
# by chance among the rows² pairs.
RECOGNISABLE_WORDS = 2
MAX_MISSING = 0.05  # information that a row may have outside its copy, over the information inside it
MIN_SHARE_OF_COPY = 0.5  # of the copy's information, for a row that has too little to be recognised by itself
CHARACTER_NGRAMS_PER_WORD = 4
# A very short row, such as a shop's name and a number, recurs in new text. So only a slight addition makes it a copy.
SHORT_ROW_WORDS, MIN_SHARE_IF_SHORT = 4, 0.75
FREE_UNIQUE_WORDS = 1  # such as a ticket number, which says nothing about whether two rows are the same


@frozen
class WordColumns:
    """The columns that rows are compared by: single words, or the nearest thing that the vectorizer has."""

    is_compared: Mask
    terms_per_word: int = 1

    @classmethod
    def of(cls, vectorizer: Vectorizer) -> WordColumns:
        ngrams = [block for block in vectorizer.blocks if isinstance(block, NgramBlock)]
        has_words = any(block.settings.analyzer == "word" for block in ngrams)
        masks = []
        for block in vectorizer.blocks:
            if isinstance(block, NgramBlock) and (block.settings.analyzer == "word") == has_words:
                shortest, longest = block.settings.ngram_range
                masks.append(block.vocabulary.has_length(shortest if has_words else longest))
            else:
                masks.append(np.zeros(block.width, bool))
        return cls(np.concatenate(masks), 1 if has_words else CHARACTER_NGRAMS_PER_WORD)


@frozen
class Sketches:
    ranks: Ints  # shaped (row, SKETCH_TERMS): the rarest terms that other rows have too, rarest first
    unique_terms: Ints  # how many terms of each row no other row has

    @classmethod
    def concatenate(cls, parts: Sequence[Sketches]) -> Sketches:
        return cls(np.concatenate([own.ranks for own in parts]), np.concatenate([own.unique_terms for own in parts]))


@frozen
class TermRarity:
    rank_of_column: Ints  # from 0 for the rarest term that several rows have, or else UNIQUE or IGNORED
    information: Floats  # by rank, and then a 0 for the rank that pads a short sketch
    unique_information: float
    terms_per_word: int

    @classmethod
    def of(cls, document_frequencies: Ints, rows: int, words: WordColumns) -> TermRarity:
        is_compared = words.is_compared
        shared = np.flatnonzero(is_compared & (document_frequencies > 1))
        shared = shared[np.argsort(document_frequencies[shared], kind="stable")]
        rank_of_column = np.where(is_compared, UNIQUE, IGNORED).astype(np.int32)
        rank_of_column[shared] = np.arange(len(shared))
        information = np.append(np.log(rows / document_frequencies[shared]), 0)
        return cls(rank_of_column, information.astype(np.float32), math.log(rows), words.terms_per_word)

    @property
    def padding(self) -> int:
        return len(self.information) - 1

    def sketch(self, columns_of_rows: IntLists) -> Sketches:
        ranks = np.full((len(columns_of_rows), SKETCH_TERMS), self.padding, np.int32)
        unique_terms = np.zeros(len(columns_of_rows), np.int32)
        sketch_rows(columns_of_rows, self.rank_of_column, SKETCH_TERMS, ranks.ravel(), unique_terms)
        ranks.sort(axis=1)
        return Sketches(ranks, unique_terms)


def first_near_copies(sketches: Sketches, rarity: TermRarity) -> Ints:
    """For each row, the first that a chain of near copies links it to. That may be the row itself."""
    is_short = sketches.ranks[:, SHORT_ROW_WORDS * rarity.terms_per_word] == rarity.padding
    free_terms = np.where(is_short, 0, FREE_UNIQUE_WORDS * rarity.terms_per_word)
    unique_terms = np.maximum(sketches.unique_terms - free_terms, 0)
    unique_information = (unique_terms * rarity.unique_information).astype(np.float32)
    parents = np.arange(len(unique_terms), dtype=np.int32)
    could_be_contained = np.flatnonzero(unique_terms < MAX_MISSING * SKETCH_TERMS)
    link_near_copies(
        SKETCH_TERMS,
        sketches.ranks.ravel(),
        rarity.information,
        unique_information,
        np.where(is_short, MIN_SHARE_IF_SHORT, MIN_SHARE_OF_COPY).astype(np.float32),
        RECOGNISABLE_WORDS * rarity.terms_per_word * rarity.unique_information,
        MAX_MISSING,
        *_candidates(sketches, rarity, could_be_contained),
        np.full(len(rarity.information), -1, np.int32),
        parents,
    )
    return first_linked_rows(parents)


def _candidates(sketches: Sketches, rarity: TermRarity, rows: Longs) -> tuple[IntLists, Ints]:
    """These rows under each pair of their three rarest terms: lists by the first term, and each item's second."""
    first_places, second_places = [0, 0, 1], [1, 2, 2]
    first_terms, second_terms = (sketches.ranks[:, places][rows].ravel() for places in (first_places, second_places))
    second_terms = np.where(second_terms == rarity.padding, first_terms, second_terms)
    pairs = np.flatnonzero(first_terms != rarity.padding)
    terms, pairs = unpack_pairs(np.sort(pack_pairs(first_terms[pairs].astype(np.int64), pairs)))
    offsets = offsets_of(np.bincount(terms, minlength=len(rarity.information)))
    return IntLists(np.repeat(rows, len(first_places))[pairs].astype(np.int32), offsets), second_terms[pairs]


def first_linked_rows(*links: Ints) -> Ints:
    """Each argument links every row to another. Gives, for each row, the first that any chain of links reaches."""
    # Each round hangs every tree that has a link to a lower one under that, and then flattens the trees.
    rows = np.arange(len(links[0]), dtype=np.int32)
    starts, ends = np.tile(rows, len(links)), np.concatenate(links)
    first = rows.copy()
    while (is_apart := first[starts] != first[ends]).any():
        starts, ends = starts[is_apart], ends[is_apart]
        np.minimum.at(first, np.maximum(first[starts], first[ends]), np.minimum(first[starts], first[ends]))
        while not np.array_equal(further := first[first], first):
            first = further
    return first
