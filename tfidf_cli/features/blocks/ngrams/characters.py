"""What each character does in the tokeniser, under each of its rules. Python's Unicode data decides."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Callable
from typing import Literal

import numpy as np

from tfidf_cli.runtime.array_types import Bytes, Longs
from tfidf_cli.runtime.kernels.text import ALONE, GAP, MARK, SPACELESS, WORD

# "sklearn" is scikit-learn's default pattern, and "words" and "all" are the values of --tokens. "spaces" splits at
# white space, and "characters" makes each character a token.
Rule = Literal["sklearn", "words", "all", "spaces", "characters"]

ASCII_CHARACTERS = 128
SPACELESS_SCRIPTS = (  # a pattern; it is slow to compile, so that waits for the first character outside ASCII
    "[\u0e00-\u0eff"  # Thai, Lao
    "\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # kana
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]"  # Han
)
_is_word_character = re.compile(r"\w").match


class CodePointTable:
    """A small number above 0 for each code point. Entries are filled in as their characters turn up."""

    def __init__(self, classify: Callable[[str], int]) -> None:
        self._classify = classify
        self.values = np.zeros(sys.maxunicode + 1, np.uint8)
        self.values[:ASCII_CHARACTERS] = [classify(chr(code)) for code in range(ASCII_CHARACTERS)]

    def look_up(self, codes: Longs) -> Bytes:
        found = self.values.take(codes)
        if np.count_nonzero(found) == len(found):  # quicker than `all` for a few
            return found
        for code in np.flatnonzero(np.bincount(codes[found == 0])).tolist():
            self.values[code] = self._classify(chr(code))
        return self.values.take(codes)


def _kind_in_sklearn(character: str) -> int:
    return WORD if _is_word_character(character) else GAP


def _kind_in_words(character: str) -> int:
    if unicodedata.category(character).startswith("M"):
        return MARK
    is_in_spaceless_script = not character.isascii() and re.match(SPACELESS_SCRIPTS, character)
    if is_in_spaceless_script and _is_word_character(character) and not character.isdecimal():
        return SPACELESS
    return _kind_in_sklearn(character)


def _kind_in_all(character: str) -> int:
    kind = _kind_in_words(character)
    return ALONE if kind == GAP and not character.isspace() else kind


# Made on import, because a thread that filled in one table must not then be handed another.
CHARACTER_KINDS: dict[Rule, CodePointTable] = {
    "sklearn": CodePointTable(_kind_in_sklearn),
    "words": CodePointTable(_kind_in_words),
    "all": CodePointTable(_kind_in_all),
    "spaces": CodePointTable(lambda character: GAP if character.isspace() else WORD),
    "characters": CodePointTable(lambda character: ALONE),
}
# Filled at once, as `char_wb` scans words whose characters were looked up under another rule.
CHARACTER_KINDS["characters"].values[:] = ALONE
