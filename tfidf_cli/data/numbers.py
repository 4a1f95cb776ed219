"""Reading amounts as banks and spreadsheets write them, such as 1,234.50, 1.234,50 €, (12.50) and 12,50-."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.array_types import Doubles, Doubles2D
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.strings import Strings

DECIMAL_MARKS = ("point", "comma")  # in the order of a cell's two readings
MISSING = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
LONGEST_NUMBER = 100  # characters
NO_READING = (math.nan, math.nan)

_is_plain = re.compile(r"-?\d{1,15}(\.\d\d?)?", re.ASCII).fullmatch
_split_off_digits = re.compile(r"([^\d.,]*(?:(?<=[a-zA-Z])\.\s?)?)([\d.,].*\d|\d)(\D*)", re.DOTALL).fullmatch
# Thousands may also be set off by a space or an apostrophe. In India, later groups have two digits.
_WHOLE_PART = r"(?:\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}})*[{other} '’]\d{{3}})"
_has_decimal_point = re.compile(_WHOLE_PART.format(other=",") + r"(\.\d+)?([eE][-+]?\d+)?").fullmatch
_has_decimal_comma = re.compile(_WHOLE_PART.format(other=".") + r"(,\d+)?([eE][-+]?\d+)?").fullmatch
_is_currency_or_sign = re.compile(r"[\s'(+-]*([A-Z]{3}|[A-Z]{0,2}\$|kr|zł|Kč|Fr|Rs|CR|DR)?[\s.,)%+-]*").fullmatch
_WITH_DECIMAL_POINT = str.maketrans("", "", ", '’"), str.maketrans(",", ".", ". '’")


@frozen
class Numbers:
    """A column's cells, each read both ways, since 1,234 may be about one or about a thousand."""

    readings: Doubles2D  # (row, decimal mark); NaN for a missing number
    marks_seen: frozenset[str]  # the decimal marks of the cells that can be read in only one way
    ambiguous_cell: str | None  # one whose readings differ

    @classmethod
    def parse(cls, cells: Strings, column: str) -> Numbers:
        index = HashIndex(cells)
        distinct = index.distinct.tolist()
        readings = np.array([_readings(cell, column) for cell in distinct], np.float64).reshape(-1, 2)
        is_read = ~np.isnan(readings)
        has_only = is_read & ~is_read[:, ::-1]
        marks_seen = frozenset(mark for mark, rows in zip(DECIMAL_MARKS, has_only.T, strict=True) if rows.any())
        readings = np.where(is_read, readings, readings[:, ::-1])
        ambiguous = np.flatnonzero(np.abs(readings[:, 0] - readings[:, 1]) > 0)
        return cls(readings[index.ids], marks_seen, distinct[ambiguous[0]] if len(ambiguous) else None)

    def values(self, decimal_mark: str | None) -> Doubles:
        return self.readings[:, reading_of(decimal_mark)]


def reading_of(decimal_mark: str | None) -> int:
    return DECIMAL_MARKS.index(decimal_mark or DECIMAL_MARKS[0])


def only_mark(marks_seen: Iterable[str]) -> str | None:
    return marks.pop() if len(marks := set(marks_seen)) == 1 else None


def require_clear(ambiguous_cells: Sequence[str | None], decimal_mark: str | None, column: str) -> None:
    if decimal_mark is None and (cell := next(filter(None, ambiguous_cells), None)):
        raise DataError(
            f"In the column {column!r}, it is not clear whether {cell!r} has decimals or thousands. Write numbers "
            "without thousands marks, or train with `decimal: point` or `decimal: comma` in that column's block."
        )


def _readings(cell: str, column: str) -> tuple[float, float]:
    """With a decimal point and with a decimal comma. NaN stands for a reading that the cell does not allow."""
    if _is_plain(cell):
        return float(cell), math.nan if "." in cell else float(cell)
    if cell.strip().lower() in MISSING:
        return NO_READING
    readings = _readings_of_amount(cell) if len(cell) <= LONGEST_NUMBER else NO_READING
    if not any(map(math.isfinite, readings)):
        raise DataError(f"In the column {column!r}, {quoted_list([cell])} is not a number. Correct it, or empty it.")
    return readings


def _readings_of_amount(cell: str) -> tuple[float, float]:
    tidy = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
    if not (parts := _split_off_digits(tidy)):
        return NO_READING
    before, digits, after = parts.groups()
    if not _is_currency_or_sign(_with_one_currency_sign(before + after)):
        return NO_READING
    is_negative = "-" in before or "(" in before or after.strip().startswith("-") or "DR" in after
    point, comma = (
        (-1 if is_negative else 1) * float(digits.translate(table)) if allows(digits) else math.nan
        for allows, table in zip((_has_decimal_point, _has_decimal_comma), _WITH_DECIMAL_POINT, strict=True)
    )
    return point, comma


def _with_one_currency_sign(text: str) -> str:
    """With $ in place of €, £ and every other."""
    return "".join("$" if unicodedata.category(character) == "Sc" else character for character in text)
