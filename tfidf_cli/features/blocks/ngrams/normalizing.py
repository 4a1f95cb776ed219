"""Lower-casing text, and stripping or composing its accents.

A kernel lower-cases ASCII. Python is slow, so it gets only the documents in which something else may change.
"""

from __future__ import annotations

import functools
import re
import unicodedata

import numpy as np

from tfidf_cli.features.blocks.ngrams.characters import CHARACTER_KINDS, CodePointTable, Rule, is_mark
from tfidf_cli.runtime.array_types import Longs, Mask
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of, unpack_pairs
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import MARK, SPACELESS, WORD, fold_ascii, pair_characters
from tfidf_cli.settings.blocks import NgramSettings

SKLEARN_PATTERNS = {"words": r"(?u)\b\w\w+\b", "all": r"(?u)\w+|[^\w\s]"}  # the nearest to each value of --tokens
STAYS, CHANGES, MAY_JOIN_PREVIOUS = 1, 2, 3  # what normalising does to a character
REMEMBERED_PAIRS = 20_000
_to_nfc = functools.partial(unicodedata.normalize, "NFC")


def normalize(texts: Strings, settings: NgramSettings, rule: Rule) -> tuple[Strings, bool]:
    """The normalised texts, and whether scikit-learn would find other tokens in them than this rule does.

    It also fills in the rule's table for every character in the result, which the tokeniser relies on.
    """
    folded, non_ascii_rows = fold_case_of_ascii(texts, settings.lowercase)
    if not len(non_ascii_rows):
        return folded, False

    pairs = CharacterPairs(folded[non_ascii_rows])
    changing, differing = pairs.may_change(settings.lowercase, settings.strip_accents), pairs.differ_from_sklearn(rule)
    if not np.count_nonzero(changing):
        return folded, bool(np.count_nonzero(differing))

    may_change = pairs.texts_with(changing)
    differs = bool(pairs.texts_with(differing)[~may_change].any())
    changing_rows = non_ascii_rows[may_change]
    changed, changed_differ = _normalize_in_python(folded[changing_rows].tolist(), settings, rule)
    order = np.arange(len(texts))
    order[changing_rows] = len(texts) + np.arange(len(changed))
    return Strings.concatenate([folded, changed])[order], differs or changed_differ


def fold_case_of_ascii(texts: Strings, lowercase: bool) -> tuple[Strings, Longs]:
    """A compact copy, with ASCII in lower case if asked, and the rows that have other characters."""
    offsets, non_ascii_rows = offsets_of(texts.lengths), np.empty(len(texts), np.int64)
    folded = Strings.from_buffer(np.empty(offsets[-1], np.uint8), offsets)
    return folded, non_ascii_rows[: fold_ascii(texts, lowercase, folded, non_ascii_rows)]


def _normalize_in_python(texts: list[str], settings: NgramSettings, rule: Rule) -> tuple[Strings, bool]:
    preprocessed = [preprocess_like_sklearn(text, settings.lowercase, settings.strip_accents) for text in texts]
    composes = rule != "sklearn" and not settings.strip_accents
    composed = list(map(_compose, preprocessed)) if composes else preprocessed
    result = Strings.of(composed)
    if CharacterPairs(result).differ_from_sklearn(rule).any():
        return result, True
    split = re.compile(SKLEARN_PATTERNS.get(rule, r"\S")).findall
    return result, any(old != new and split(old) != split(new) for old, new in zip(preprocessed, composed, strict=True))


class _WithoutCombining(dict[int, int | None]):
    """A table for `str.translate` that deletes combining characters."""

    def __missing__(self, code: int) -> int | None:
        return self.setdefault(code, None if unicodedata.combining(chr(code)) else code)


_WITHOUT_COMBINING = _WithoutCombining()


def preprocess_like_sklearn(text: str, lowercase: bool, strip_accents: str | None) -> str:
    if lowercase:
        text = text.lower()
    if not strip_accents:
        return text
    text = unicodedata.normalize("NFKD", text)
    return text.encode("ascii", "ignore").decode() if strip_accents == "ascii" else text.translate(_WITHOUT_COMBINING)


def _compose(text: str) -> str:
    """NFC. Word by word is quicker, as most words pass Python's first check and whole texts do not."""
    return " ".join(map(_to_nfc, text.split(" ")))


class CharacterPairs:
    """The distinct pairs of a non-ASCII character and the one before it.

    A batch has few of them, and they are enough to tell what will happen to each of its texts.
    """

    def __init__(self, texts: Strings) -> None:
        pairs = np.empty(len(texts.data) // 2 + 1, np.int64)  # such a character has at least 2 bytes
        offsets = np.zeros(len(texts) + 1, np.int64)
        pair_characters(texts, pairs, offsets)
        index = HashIndex(pairs[: offsets[-1]], distinct_share=0.1)
        self._previous, self._current = unpack_pairs(index.distinct)
        self._pairs_of_texts = IntLists(index.ids, offsets)

    def may_change(self, lowercase: bool, strip_accents: str | None) -> Mask:
        """Whether normalising may change each pair."""
        effects = _normalizing_effects(lowercase, strip_accents).look_up(self._current)
        changes, may_join = effects == CHANGES, effects == MAY_JOIN_PREVIOUS
        if np.count_nonzero(may_join):
            pairs = zip(self._previous[may_join].tolist(), self._current[may_join].tolist(), strict=True)
            changes[may_join] = [_may_compose(previous, current) for previous, current in pairs]
        return changes

    def differ_from_sklearn(self, rule: Rule) -> Mask:
        """The pairs at which the rule finds other tokens than scikit-learn. Looking them up fills in its table."""
        current, previous = CHARACTER_KINDS[rule].look_up(self._current), CHARACTER_KINDS[rule].look_up(self._previous)
        mark_matters = (previous == WORD) | (rule == "all")
        return (current == SPACELESS) | ((current == MARK) & mark_matters)

    def texts_with(self, chosen_pairs: Mask) -> Mask:
        return self._pairs_of_texts.renumbered(np.where(chosen_pairs, 0, -1)).lengths > 0


@functools.cache
def _normalizing_effects(lowercase: bool, strip_accents: str | None) -> CodePointTable:
    def effect(character: str) -> int:
        forms = {preprocess_like_sklearn(character, lowercase, strip_accents), _to_nfc(character)}
        if not character.isascii() and forms != {character}:
            return CHANGES
        is_hangul_vowel_or_final = "\u1160" <= character <= "\u11ff"
        return MAY_JOIN_PREVIOUS if is_mark(character) or is_hangul_vowel_or_final else STAYS

    return CodePointTable(effect)


@functools.lru_cache(REMEMBERED_PAIRS)
def _may_compose(previous: int, current: int) -> bool:
    text = chr(previous) + chr(current)
    # The second of two combining characters may compose with the letter before both.
    return not unicodedata.is_normalized("NFC", text) or all(map(unicodedata.combining, text))
