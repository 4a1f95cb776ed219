"""Telling quickly which texts normalising may change, and in which scikit-learn would find other tokens."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Callable

import numpy as np

from tfidf_cli.features.blocks.ngrams.characters import CHARACTER_KINDS, CodePointTable, Rule
from tfidf_cli.runtime.array_types import Bytes, Longs
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels import text as kernels

PAGE_SIZE = 256  # code points. Two characters compose only within one page, unless the second is in these ranges:
GENERAL_MARKS, HANGUL_ENDINGS = range(0x300, 0x370), range(0x1160, 0x1200)
MARK_ORDERS = CodePointTable(lambda character: unicodedata.combining(character) + kernels.NEVER_REORDERED)


class Screen:
    """For one rule of the tokeniser, and one way to change case and accents."""

    def __init__(self, rule: Rule, preprocess: Callable[[str], str]) -> None:
        self._tables = CHARACTER_KINDS[rule], CodePointTable(functools.partial(_effect, preprocess)), MARK_ORDERS
        self._values = kernels.CharacterTables(*(table.values for table in self._tables))
        # The findings which mean that scikit-learn would find other tokens
        self.differences = kernels.HAS_SPACELESS | (kernels.HAS_MARK if rule == "all" else kernels.HAS_MARK_IN_WORD)

    def check(self, texts: Strings, rows: Longs) -> tuple[Bytes, int]:
        """The findings of `check_characters` for each of these texts, and for all of them together.

        It also fills in the rule's table for their characters, which the tokeniser relies on.
        """
        findings = np.empty(len(rows), np.uint8)
        while (all_found := kernels.check_characters(texts, rows, self._values, findings)) & kernels.UNCLASSIFIED:
            unclassified = "".join(texts[rows[findings & kernels.UNCLASSIFIED > 0]].tolist())
            codes = np.frombuffer(unclassified.encode("utf-32-le"), "<i4").astype(np.int64)
            for table in self._tables:
                table.look_up(codes)
        return findings, all_found


def _effect(preprocess: Callable[[str], str], character: str) -> int:
    code = ord(character)
    if character.isascii():
        return kernels.CLASSIFIED
    forms = {preprocess(character), unicodedata.normalize("NFC", character)}
    if forms != {character} or code in GENERAL_MARKS or code in HANGUL_ENDINGS:
        return kernels.CLASSIFIED | kernels.CHANGES
    firsts, seconds = _parts_of_composites(code // PAGE_SIZE)
    first_part = unicodedata.normalize("NFD", character)[0]
    # A later mark may also compose with the letter before a combining one.
    joins_next = first_part in firsts or unicodedata.combining(character) > 0
    return kernels.CLASSIFIED | kernels.JOINS_PREVIOUS * (first_part in seconds) | kernels.JOINS_NEXT * joins_next


@functools.cache
def _parts_of_composites(page: int) -> tuple[set[str], set[str]]:
    """The characters that start a composite character of this page, and those that continue one."""
    characters = map(chr, range(page * PAGE_SIZE, (page + 1) * PAGE_SIZE))
    composites = (own for own in characters if unicodedata.is_normalized("NFC", own))
    decomposed = [parts for own in composites if len(parts := unicodedata.normalize("NFD", own)) > 1]
    return {parts[0] for parts in decomposed}, {later for parts in decomposed for later in parts[1:]}
