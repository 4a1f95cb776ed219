"""Reading amounts as banks and spreadsheets write them, such as 1,234.50, 1.234,50 €, (12.50) and 12,50-."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.array_types import Doubles
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.strings import Strings

DECIMAL_MARKS = ("point", "comma")
MISSING = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}  # the last is SQL's \N
LONGEST_NUMBER = 100  # characters
NO_READING = (math.nan, math.nan)

_is_plain = re.compile(r"-?\d{1,15}(\.\d\d?)?", re.ASCII).fullmatch  # -12.50
_is_accounting_zero = re.compile(r"\$\s*-|-\s*\$").fullmatch  # $ -
_without_dash_for_cents = re.compile(r"(?<=\d)[.,]--?").sub  # 500,-
# "Rs. 1,200 DR" has the three parts "Rs. ", "1,200" and " DR".
_split_off_digits = re.compile(r"([^\d.,]*(?:(?<=[a-zA-Z])\.\s?)?)([\d.,].*\d|\d)(\D*)", re.DOTALL).fullmatch
_DEBIT, _CREDIT = re.compile(r"\b(DR|DB|OUT)\b", re.IGNORECASE), re.compile(r"\b(CR|IN)\b", re.IGNORECASE)
_is_currency_or_sign = re.compile(r"[\s'(+-]*([A-Z]{3}|[A-Z]{0,2}\$|kr|zł|Kč|Fr|Rs)?[\s.,()%+-]*").fullmatch
# 1234, 1,234, 1 234 or 1'234. In India, 12,34,567.
_WHOLE_PART = r"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{2,3}})*[{thousands} '’]\d{{3}})"
_allows_point = re.compile(_WHOLE_PART.format(thousands=",") + r"(\.\d+)?([eE][-+]?\d+)?").fullmatch
_allows_comma = re.compile(_WHOLE_PART.format(thousands=".") + r"(,\d+)?([eE][-+]?\d+)?").fullmatch
_FROM_POINT, _FROM_COMMA = str.maketrans("", "", ", '’"), str.maketrans(",", ".", ". '’")


@frozen
class Numbers:
    """A column's cells, each read both ways, since 1,234 may be about one or about a thousand."""

    values: dict[str, Doubles]  # by decimal mark; NaN for a missing number
    marks_seen: frozenset[str]  # the decimal marks of the cells that can be read in only one way
    ambiguous_cell: str | None  # one whose readings differ

    @classmethod
    def parse(cls, cells: Strings, column: str) -> Numbers:
        index = HashIndex(cells)
        distinct = index.distinct.tolist()
        point, comma = np.array([_checked_readings(cell, column) for cell in distinct], np.float64).reshape(-1, 2).T
        needs = {"point": np.isnan(comma) & ~np.isnan(point), "comma": np.isnan(point) & ~np.isnan(comma)}
        point, comma = np.where(needs["comma"], comma, point), np.where(needs["point"], point, comma)
        ambiguous = np.flatnonzero(np.abs(point - comma) > 0)
        return cls(
            {"point": point[index.ids], "comma": comma[index.ids]},
            frozenset(mark for mark in DECIMAL_MARKS if needs[mark].any()),
            distinct[ambiguous[0]] if len(ambiguous) else None,
        )


def only_mark(marks_seen: Iterable[str]) -> str | None:
    return marks.pop() if len(marks := set(marks_seen)) == 1 else None


def ambiguity_error(cell: str, column: str | None) -> DataError:
    return DataError(
        f"In the column {column!r}, it is not clear whether {cell!r} has decimals or thousands. Write numbers "
        "without thousands marks, or train with `decimal: point` or `decimal: comma` in that column's block."
    )


def _checked_readings(cell: str, column: str) -> tuple[float, float]:
    readings = readings_of(cell)
    if not any(map(math.isfinite, readings)) and cell.strip().lower() not in MISSING:
        raise DataError(f"In the column {column!r}, {quoted_list([cell])} is not a number. Correct it, or empty it.")
    return readings


def readings_of(cell: str) -> tuple[float, float]:
    """With a decimal point and with a decimal comma. NaN stands for a reading that the cell does not allow."""
    if _is_plain(cell):
        return float(cell), math.nan if "." in cell else float(cell)
    if len(cell) > LONGEST_NUMBER:
        return NO_READING
    tidy = _without_dash_for_cents("", _with_plain_signs(cell)).strip()
    if _is_accounting_zero(tidy):
        return 0.0, 0.0
    if not (parts := _split_off_digits(tidy)):
        return NO_READING
    before, digits, after = parts.groups()
    around = f"{before} {after}"
    if not _is_currency_or_sign(_DEBIT.sub("", _CREDIT.sub("", around))):
        return NO_READING
    sign = -1 if "-" in around or "(" in before or _DEBIT.search(around) else 1
    point = sign * float(digits.translate(_FROM_POINT)) if _allows_point(digits) else math.nan
    comma = sign * float(digits.translate(_FROM_COMMA)) if _allows_comma(digits) else math.nan
    return point, comma


def _with_plain_signs(text: str) -> str:
    """With - for a minus or a dash, and $ for €, £ and every other currency sign."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    return "".join("$" if unicodedata.category(character) == "Sc" else character for character in text)
