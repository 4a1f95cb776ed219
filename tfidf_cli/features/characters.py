"""Normalising text, and classing characters for the tokeniser. Python's Unicode data decides both."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from tfidf_cli.kernels.text import ALONE, GAP, MARK, SPACELESS, WORD
from tfidf_cli.native import Bytes

SPACELESS_SCRIPTS = re.compile(
    "[\u0e00-\u0eff"  # Thai, Lao
    "\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # kana
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]"  # Han
)
_is_word = re.compile(r"\w").match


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


RULES: dict[str, Callable[[str], int]] = {
    "plain": _plain_kind,  # scikit-learn's default pattern
    "words": _word_kind,
    "all": _any_kind,
    "spaces": lambda character: GAP if character.isspace() else WORD,
    "characters": lambda character: ALONE,
}


@functools.cache
def kinds_table(rule: str) -> Bytes:
    """The kind of each code point. Beyond ASCII it is filled by `classify`, as characters turn up."""
    table = np.zeros(0x110000, np.uint8)
    table[:128] = [RULES[rule](chr(code)) for code in range(128)]
    return table


def classify(text: str, rule: str, table: Bytes) -> Bytes:
    """The kind of each character of the text."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    kinds = table.take(codes)
    if kinds.all():
        return kinds
    for code in np.flatnonzero(np.bincount(codes[kinds == 0])).tolist():
        table[code] = RULES[rule](chr(code))
    return table.take(codes)
