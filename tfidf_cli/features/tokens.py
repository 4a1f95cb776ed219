"""From texts to token ids. What this gives for each setting is part of the artifact format."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import new_numbers, offsets_of
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.features.characters import KINDS, Neighbours, compose, fold
from tfidf_cli.kernels.text import find_tokens, fold_ascii
from tfidf_cli.settings.schema import VectorizerSettings

PLAIN_PATTERNS = {"words": r"(?u)\b\w\w+\b", "all": r"(?u)\w+|[^\w\s]"}  # what the tokens are before mending


@dataclass(frozen=True)
class Tokens:
    """A document is a list of units, and a unit a list of tokens. N-grams do not cross units.

    Each document is one unit, except under `char_wb`, where the units are the distinct words.
    """

    distinct: Strings
    units: Lists  # places in `distinct`
    documents: Lists  # places in `units`
    mended: bool  # whether scikit-learn would have found other tokens

    def __len__(self) -> int:
        return len(self.documents)

    def per_document(self) -> np.ndarray:
        return np.diff(offsets_of(self.units.lengths[self.documents.items])[self.documents.offsets])


def tokenize(texts: Strings, settings: VectorizerSettings) -> Tokens:
    rule = _rule(settings)
    texts, mended = _normalized(texts, settings, rule)
    if settings.analyzer == "char":
        texts = Strings.of(re.sub(r"\s\s+", " ", text) for text in texts.tolist())
    if settings.analyzer == "word" and settings.token_pattern not in (None, PLAIN_PATTERNS["words"]):
        distinct, units = _match(texts, settings.token_pattern)
    else:
        distinct, units = _scan(texts, rule)
    documents = Lists.singletons(np.arange(len(texts)))
    if settings.analyzer == "char_wb":
        space = Strings.repeat(" ", len(distinct))
        documents, (distinct, units) = units, _scan(Strings.join([space, distinct, space], ""), "characters")
    elif settings.analyzer == "word":
        distinct, units = _stopped_and_stemmed(distinct, units, settings)
    return Tokens(distinct, units, documents, mended)


def _rule(settings: VectorizerSettings) -> str:
    if settings.analyzer != "word":
        return "spaces" if settings.analyzer == "char_wb" else "characters"
    return "plain" if settings.token_pattern else settings.tokens


def _normalized(texts: Strings, settings: VectorizerSettings, rule: str) -> tuple[Strings, bool]:
    """A kernel lower-cases ASCII. Python gets only the documents in which something else may change."""
    offsets = offsets_of(texts.lengths)
    folded = Strings.packed(np.empty(offsets[-1], np.uint8), offsets)
    characters = np.empty(len(texts), np.int64)
    fold_ascii(texts, settings.lowercase, folded, characters)
    rows = np.flatnonzero(characters < texts.lengths)  # those that are not all ASCII
    if not len(rows):
        return folded, False
    neighbours = Neighbours(folded[rows])
    changing = neighbours.unsettled(settings.lowercase, settings.strip_accents)
    mended = bool(neighbours.mended(rule)[~changing].any())
    if not changing.any():
        return folded, mended
    plain = [fold(text, settings.lowercase, settings.strip_accents) for text in folded[rows[changing]].tolist()]
    composes = rule != "plain" and not settings.strip_accents
    composed = list(map(compose, plain)) if composes else plain
    changed, split = Strings.of(composed), re.compile(PLAIN_PATTERNS.get(rule, r"\S")).findall
    mended |= bool(Neighbours(changed).mended(rule).any())
    mended = mended or any(old != new and split(old) != split(new) for old, new in zip(plain, composed, strict=True))
    order = np.arange(len(texts))
    order[rows[changing]] = len(texts) + np.arange(len(changed))
    return Strings.concatenate([folded, changed])[order], mended


def _scan(texts: Strings, rule: str) -> tuple[Strings, Lists]:
    room = int(texts.lengths.sum()) + 1  # no text has more tokens than bytes
    starts, ends, offsets = (np.empty(room, np.int64), np.empty(room, np.int64), np.zeros(len(texts) + 1, np.int64))
    find_tokens(texts, KINDS[rule].values, 2 if rule in ("plain", "words") else 1, starts, ends, offsets)
    index = Index(Strings(texts.data, starts[: offsets[-1]], ends[: offsets[-1]]), 0.2)
    return index.distinct.compact(), Lists(index.ids, offsets)


def _match(texts: Strings, pattern: str) -> tuple[Strings, Lists]:
    found = list(map(re.compile(pattern).findall, texts.tolist()))
    places: dict[str, int] = {}
    ids = np.array([places.setdefault(token, len(places)) for tokens in found for token in tokens], np.int32)
    return Strings.of(places), Lists(ids, offsets_of(list(map(len, found))))


def _stopped_and_stemmed(distinct: Strings, units: Lists, settings: VectorizerSettings) -> tuple[Strings, Lists]:
    if settings.stop_words:
        stop_words, _ = _normalized(Strings.of(settings.stop_words), settings, _rule(settings))
        kept = Index(stop_words).find(distinct) < 0
        distinct, units = distinct[kept], units.renumbered(new_numbers(kept))
    if settings.stem:
        import Stemmer

        stems = Index(Strings.of(Stemmer.Stemmer(settings.stem, 0).stemWords(distinct.tolist())))
        distinct, units = stems.distinct, units.renumbered(stems.ids)
    return distinct, units
