"""Lower-casing text, and stripping or composing its accents.

A kernel lower-cases ASCII. Python is slow, so it gets only the documents in which something else may change.
"""

from __future__ import annotations

import functools
import re
import unicodedata

import numpy as np

from tfidf_cli.features.blocks.ngrams.characters import Rule
from tfidf_cli.features.blocks.ngrams.screening import Screen
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import MAY_CHANGE
from tfidf_cli.settings.blocks import NgramSettings

SKLEARN_PATTERNS = {"words": r"(?u)\b\w\w+\b", "all": r"(?u)\w+|[^\w\s]"}  # the nearest to each value of --tokens
_to_nfc = functools.partial(unicodedata.normalize, "NFC")


def normalize(texts: Strings, settings: NgramSettings, rule: Rule) -> tuple[Strings, bool]:
    """The normalised texts, and whether scikit-learn would find other tokens in them than this rule does.

    It also fills in the rule's table for every character in the result, which the tokeniser relies on.
    """
    folded, non_ascii_rows = texts.with_ascii_folded(settings.lowercase)
    if not len(non_ascii_rows):
        return folded, False

    screen = _screen_for(rule, settings.lowercase, settings.strip_accents)
    findings, all_found = screen.check(folded, non_ascii_rows)
    if not all_found & MAY_CHANGE:
        return folded, bool(all_found & screen.differences)

    may_change = (findings & MAY_CHANGE).astype(bool)
    changing_rows = non_ascii_rows[may_change]
    changed, differs = _normalize_in_python(folded[changing_rows].tolist(), settings, rule, screen)
    if len(changing_rows) == len(texts):
        return changed, differs
    order = np.arange(len(texts))
    order[changing_rows] = len(texts) + np.arange(len(changed))
    differs = differs or bool((findings[~may_change] & screen.differences).any())
    return Strings.concatenate([folded, changed])[order], differs


@functools.cache
def _screen_for(rule: Rule, lowercase: bool, strip_accents: str | None) -> Screen:
    return Screen(rule, functools.partial(preprocess_like_sklearn, lowercase=lowercase, strip_accents=strip_accents))


def _normalize_in_python(texts: list[str], settings: NgramSettings, rule: Rule, screen: Screen) -> tuple[Strings, bool]:
    preprocessed = [preprocess_like_sklearn(text, settings.lowercase, settings.strip_accents) for text in texts]
    composes = rule != "sklearn" and not settings.strip_accents
    composed = list(map(_compose, preprocessed)) if composes else preprocessed
    result = Strings.of(composed)
    _, all_found = screen.check(result, np.arange(len(texts)))
    if all_found & screen.differences:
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
