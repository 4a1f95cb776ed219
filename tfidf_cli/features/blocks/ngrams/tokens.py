"""From texts to token ids. What this gives for each setting is part of the artifact format."""

from __future__ import annotations

import re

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


@frozen
class Tokens:
    """A document is a list of units, and a unit is a list of tokens. N-grams do not cross units.

    Each document is one unit, except under `char_wb`. There the units are the distinct words, and the tokens their
    characters, so that a word's n-grams are found only once.
    """

    distinct: Strings
    units: IntLists  # positions in `distinct`
    documents: IntLists  # positions in `units`
    differs_from_sklearn: bool  # scikit-learn would have found other tokens

    def __len__(self) -> int:
        return len(self.documents)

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
    one_unit_each = IntLists.singletons(np.arange(len(texts)))
    if settings.analyzer == "char":
        single_spaced = Strings.of(re.sub(r"\s\s+", " ", text) for text in texts.tolist())
        return Tokens(*_scan(single_spaced, rule), one_unit_each, differs)
    if settings.analyzer == "char_wb":
        words, words_of_documents = _scan(texts, rule)
        space = Strings.repeat(" ", len(words))
        return Tokens(*_scan(Strings.join([space, words, space], ""), "characters"), words_of_documents, differs)

    if settings.token_pattern in (None, SKLEARN_PATTERNS["words"]):
        distinct, units = _scan(texts, rule)
    else:
        distinct, units = _match(texts, settings.token_pattern or "")
    if settings.stop_words:
        stop_words, _ = normalize(Strings.of(settings.stop_words), settings, rule)
        kept = HashIndex(stop_words).find(distinct) < 0
        distinct, units = distinct[kept], units.renumbered(positions_after_dropping(kept))
    if settings.stem:
        stems = HashIndex(stem(distinct, settings.stem))
        distinct, units = stems.distinct, units.renumbered(stems.ids)
    return Tokens(distinct, units, one_unit_each, differs)


def _rule_for(settings: NgramSettings) -> Rule:
    if settings.analyzer != "word":
        return "spaces" if settings.analyzer == "char_wb" else "characters"
    if settings.token_pattern:
        return "sklearn"
    return "all" if settings.tokens == "all" else "words"


def _scan(texts: Strings, rule: Rule) -> tuple[Strings, IntLists]:
    """The distinct tokens, and those of each text, found by the kernel."""
    capacity = int(texts.lengths.sum()) + 1  # no text has more tokens than bytes
    starts, ends = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    offsets = np.zeros(len(texts) + 1, np.int64)
    shortest_word = 2 if rule in ("sklearn", "words") else 1
    find_tokens(texts, CHARACTER_KINDS[rule].values, shortest_word, starts, ends, offsets)
    index = HashIndex(Strings(texts.data, starts[: offsets[-1]], ends[: offsets[-1]]), distinct_share=0.2)
    return index.distinct.compact(), IntLists(index.ids, offsets)


def _match(texts: Strings, pattern: str) -> tuple[Strings, IntLists]:
    """Like `_scan`, by a regular expression."""
    find_all = re.compile(pattern).findall
    id_of_token: dict[str, int] = {}
    ids = [[id_of_token.setdefault(token, len(id_of_token)) for token in find_all(text)] for text in texts.tolist()]
    return Strings.of(id_of_token), IntLists.of(ids)
