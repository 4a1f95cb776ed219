"""Normalising text, and classing characters for the tokeniser. Python's Unicode data decides both."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.ragged import unpack
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.kernels.text import ALONE, GAP, MARK, SPACELESS, WORD, pair_characters
from tfidf_cli.native import Bytes, Flags, Longs

SPACELESS_SCRIPTS = re.compile(
    "[\u0e00-\u0eff"  # Thai, Lao
    "\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # kana
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]"  # Han
)
STAYS, CHANGES, ATTACHES = 1, 2, 3  # what normalising does to a character; the last may join the one before
_is_word = re.compile(r"\w").match
_compose_word = functools.partial(unicodedata.normalize, "NFC")


class _Combining(dict[int, int | None]):
    """A table for `str.translate` that deletes combining characters."""

    def __missing__(self, code: int) -> int | None:
        return self.setdefault(code, None if unicodedata.combining(chr(code)) else code)


_COMBINING = _Combining()


def fold(text: str, lowercase: bool, strip_accents: str | None) -> str:
    """What scikit-learn does to a text before it looks for tokens."""
    if lowercase:
        text = text.lower()
    if strip_accents:
        text = unicodedata.normalize("NFKD", text)
        text = text.encode("ascii", "ignore").decode() if strip_accents == "ascii" else text.translate(_COMBINING)
    return text


def compose(text: str) -> str:
    """NFC. Word by word is quicker, as most words pass Python's first check and whole texts do not."""
    return " ".join(map(_compose_word, text.split(" ")))


def _plain_kind(character: str) -> int:
    return WORD if _is_word(character) else GAP


def _word_kind(character: str) -> int:
    if unicodedata.category(character).startswith("M"):
        return MARK
    is_spaceless = SPACELESS_SCRIPTS.match(character) and _is_word(character) and not character.isdecimal()
    return SPACELESS if is_spaceless else _plain_kind(character)


def _any_kind(character: str) -> int:
    kind = _word_kind(character)
    return ALONE if kind == GAP and not character.isspace() else kind


class Table:
    """A small number above 0 for each code point, worked out as characters turn up."""

    def __init__(self, rule: Callable[[str], int]) -> None:
        self._rule, self.values = rule, np.zeros(0x110000, np.uint8)
        self.values[:128] = [rule(chr(code)) for code in range(128)]

    def look_up(self, codes: Longs) -> Bytes:
        found = self.values.take(codes)
        if found.all():
            return found
        for code in np.flatnonzero(np.bincount(codes[found == 0])).tolist():
            self.values[code] = self._rule(chr(code))
        return self.values.take(codes)


# Made on import, because a thread that filled in one table must not then be handed another.
KINDS = {
    "plain": Table(_plain_kind),  # scikit-learn's default pattern
    "words": Table(_word_kind),
    "all": Table(_any_kind),
    "spaces": Table(lambda character: GAP if character.isspace() else WORD),
    "characters": Table(lambda character: ALONE),
}
KINDS["characters"].values[:] = ALONE  # `char_wb` scans words whose characters were looked up under another rule


@functools.cache
def _effects_table(lowercase: bool, strip_accents: str | None) -> Table:
    def effect(character: str) -> int:
        forms = {fold(character, lowercase, strip_accents), unicodedata.normalize("NFC", character)}
        if not character.isascii() and forms != {character}:
            return CHANGES
        return ATTACHES if unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff" else STAYS

    return Table(effect)


class Neighbours:
    """The distinct pairs of a character beyond ASCII and the one before it. They are few, and decide for any text."""

    def __init__(self, texts: Strings) -> None:
        pairs, offsets = np.empty(texts.lengths.sum() // 2 + 1, np.int64), np.zeros(len(texts) + 1, np.int64)
        pair_characters(texts, pairs, offsets)
        index = Index(pairs[: offsets[-1]], 0.1)
        self._befores, self._codes = unpack(index.distinct)
        self._pairs_of_texts = Lists(index.ids, offsets)

    def unsettled(self, lowercase: bool, strip_accents: str | None) -> Flags:
        """The texts that folding or composing could change."""
        effects = _effects_table(lowercase, strip_accents).look_up(self._codes)
        changes, attached = effects == CHANGES, effects == ATTACHES
        changes[attached] = list(map(_may_compose, self._befores[attached].tolist(), self._codes[attached].tolist()))
        return self._texts_with(changes)

    def mended(self, rule: str) -> Flags:
        """The texts in which the rule finds other tokens than scikit-learn. Also fills in the rule's table."""
        kinds, before = map(KINDS[rule].look_up, (self._codes, self._befores))
        return self._texts_with((kinds == SPACELESS) | ((kinds == MARK) & ((before == WORD) | (rule == "all"))))

    def _texts_with(self, pairs: Flags) -> Flags:
        return self._pairs_of_texts.renumbered(np.where(pairs, 0, -1)).lengths > 0


def _may_compose(before: int, code: int) -> bool:
    text = chr(before) + chr(code)
    # The second of two combining characters may compose with the letter before both.
    return not unicodedata.is_normalized("NFC", text) or all(map(unicodedata.combining, text))
