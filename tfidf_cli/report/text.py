"""Keeping users' text from acting as anything but text."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def printable(text: str, keep: str = "") -> str:
    """With control characters other than `keep` spelt out, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else _escaped(found), text)


def one_line(text: str) -> str:
    """With line breaks spelt out."""
    return _LINE_BREAK.sub(_escaped, text)


def shown_term(term: str, analyzer: str) -> str:
    """Brackets mark character n-grams, and show their spaces."""
    return f"[{term}]" if analyzer in ("char", "char_wb") else term


def _escaped(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()
