"""Cells that have types, as in JSON, Parquet and workbooks."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Selection

if TYPE_CHECKING:
    import pyarrow

DIGITS_IN_THOUSANDS = 3


class SpeltFloat(str):
    """A JSON number with decimals, as it was written."""


def number_text(value: object) -> str:
    """Like `cell_text`. A number that has a type is never ambiguous, so 1.125 gets a fourth decimal to show it."""
    text = cell_text(value)
    is_number = isinstance(value, SpeltFloat) or not isinstance(value, str)
    decimals = text.partition(".")[2]
    return f"{text}0" if is_number and len(decimals) == DIGITS_IN_THOUSANDS and decimals.isdecimal() else text


def cell_text(value: object) -> str:
    """A typed cell as a person sees it. Whole numbers are often stored as floats, and gaps as NaN."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def plain_value(value: object) -> object:
    """NumPy's and Arrow's values as Python's own, and any collection but a mapping as a list."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if hasattr(value, "as_py"):
        return value.as_py()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(map(plain_value, value))
    return value


@frozen
class TypedCells:
    """A column that is copied from the input to the output. Any cell may be None, and types may be mixed."""

    values: list[Any] | pyarrow.Array

    @classmethod
    def of(cls, cells: TypedCells | list[Any]) -> TypedCells:
        return cells if isinstance(cells, TypedCells) else cls(cells)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Selection) -> TypedCells:
        if isinstance(rows, slice):
            return TypedCells(self.values[rows])
        values = self.tolist()
        return TypedCells([values[row] for row in np.arange(len(self))[rows]])

    def tolist(self) -> list[Any]:
        return self.values if isinstance(self.values, list) else python_values(self.values)

    def texts(self) -> list[str]:
        return [str(value).lower() if isinstance(value, bool) else cell_text(value) for value in self.tolist()]


def to_arrow(values: list[Any] | pyarrow.Array) -> pyarrow.Array:
    """Values of mixed types become text."""
    import pyarrow

    try:
        return pyarrow.array(values, from_pandas=True) if isinstance(values, list) else values
    except pyarrow.ArrowException, OverflowError, UnicodeError:
        texts = TypedCells(values).texts()
        encoded = [
            None if value is None else text.encode(errors="replace") for value, text in zip(values, texts, strict=True)
        ]
        return pyarrow.array(encoded, pyarrow.string())


def python_values(array: pyarrow.Array) -> list[Any]:
    try:
        array.validate(full=True)
        values = array.to_pylist()
    except (ValueError, OverflowError, NotImplementedError) as error:
        raise DataError(
            f"A column of the type {array.type} cannot be converted ({error}). Leave it out, or write Parquet."
        ) from None
    if str(array.type) == "float":  # 32 bits; widened as it is, 0.1 would become 0.10000000149
        return [value and float(str(np.float32(value))) for value in values]
    return values
