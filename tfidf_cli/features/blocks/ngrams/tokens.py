"""From texts to token ids. What this gives for each setting is part of the artifact format."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tfidf_cli.features.blocks.ngrams.characters import CHARACTER_KINDS, Rule
from tfidf_cli.features.blocks.ngrams.normalizing import SKLEARN_PATTERNS, normalize
from tfidf_cli.features.blocks.ngrams.stemming import stem
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of, positions_after_dropping
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import find_tokens
from tfidf_cli.settings.blocks import NgramSettings

KEPT_STOP_LISTS = 16
SMALL_BUFFER = 4000  # bytes; in less, finding repeated tokens takes longer than looking each one up again


@frozen
class Tokens:
    """A document is a list of units, and a unit is a list of tokens. N-grams do not cross units.

    Each document is one unit, except under `char_wb`. There the units are the distinct words, and the tokens their
    characters, so that a word's n-grams are found only once.
    """

    distinct: Strings  # of very little text, it still has repeats; see `without_repeats`
    units: IntLists  # positions in `distinct`
    documents: IntLists  # positions in `units`
    differs_from_sklearn: bool  # scikit-learn would have found other tokens
    units_are_documents: bool  # so each is used once. `Vocabulary.count` sizes its output by this

    def __len__(self) -> int:
        return len(self.documents)

    def without_repeats(self) -> Tokens:
        """With each token just once in `distinct`, as fitting needs."""
        if len(self.distinct) < len(self.units.items):
            return self
        index = HashIndex(self.distinct)
        return replace(self, distinct=index.distinct, units=self.units.renumbered(index.ids))

    def document_lengths(self) -> Longs:
        """The number of tokens in each document."""
        tokens_so_far = offsets_of(self.units.lengths[self.documents.items])
        return np.diff(tokens_so_far[self.documents.offsets])


@frozen
class TokenSummary:
    distinct_tokens: int
    tokens: int
    differs_from_sklearn: bool

    @classmethod
    def of(cls, tokens: Tokens) -> TokenSummary:
        return cls(len(tokens.distinct), len(tokens.units.items), tokens.differs_from_sklearn)


def tokenize(texts: Strings, settings: NgramSettings) -> Tokens:
    rule = _rule_for(settings)
    texts, differs = normalize(texts, settings, rule)
    one_unit_each = IntLists.own_positions(len(texts))
    if settings.analyzer == "char":
        single_spaced = Strings.of(re.sub(r"\s\s+", " ", text) for text in texts.tolist())
        return Tokens(*_scan(single_spaced, rule), one_unit_each, differs, units_are_documents=True)
    if settings.analyzer == "char_wb":
        words, words_of_documents = _scan(texts, rule)
        characters = _scan(words.between_spaces(), "characters")
        return Tokens(*characters, words_of_documents, differs, units_are_documents=False)

    if settings.token_pattern in (None, SKLEARN_PATTERNS["words"]):
        distinct, units = _scan(texts, rule)
    else:
        distinct, units = _match(texts, settings.token_pattern or "")
    if settings.stop_words:
        kept = _stop_word_index(settings).find(distinct) < 0
        distinct, units = distinct[kept], units.renumbered(positions_after_dropping(kept))
    if settings.stem:
        stems = HashIndex(stem(distinct, settings.stem))
        distinct, units = stems.distinct, units.renumbered(stems.ids)
    return Tokens(distinct, units, one_unit_each, differs, units_are_documents=True)


@lru_cache(KEPT_STOP_LISTS)
def _stop_word_index(settings: NgramSettings) -> HashIndex[Strings]:
    return HashIndex(normalize(Strings.of(settings.stop_words), settings, _rule_for(settings))[0])


def _rule_for(settings: NgramSettings) -> Rule:
    if settings.analyzer != "word":
        return "spaces" if settings.analyzer == "char_wb" else "characters"
    if settings.token_pattern:
        return "sklearn"
    return "all" if settings.tokens == "all" else "words"


def find_spans(texts: Strings, rule: Rule, shortest_word: int = 1) -> tuple[Strings, Longs]:
    """Every token, still in the texts' buffer, and the offsets of each text's. No two texts may overlap there."""
    capacity = len(texts.data) + 1  # no text has more tokens than bytes
    starts, ends = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    offsets = np.zeros(len(texts) + 1, np.int64)
    count = find_tokens(texts, CHARACTER_KINDS[rule].values, shortest_word, starts, ends, offsets)
    return Strings(texts.data, starts[:count], ends[:count]), offsets


def _scan(texts: Strings, rule: Rule) -> tuple[Strings, IntLists]:
    """`Tokens.distinct`, and the tokens of each text."""
    spans, offsets = find_spans(texts, rule, 2 if rule in ("sklearn", "words") else 1)
    if len(texts.data) < SMALL_BUFFER:
        return spans, IntLists(np.arange(len(spans.starts), dtype=np.int32), offsets)
    index = HashIndex(spans, distinct_share=0.2)
    return index.distinct.compact(), IntLists(index.ids, offsets)


def _match(texts: Strings, pattern: str) -> tuple[Strings, IntLists]:
    """Like `_scan`, by a regular expression."""
    find_all = re.compile(pattern).findall
    id_of_token: dict[str, int] = {}
    ids = [[id_of_token.setdefault(token, len(id_of_token)) for token in find_all(text)] for text in texts.tolist()]
    return Strings.of(id_of_token), IntLists.of(ids)
