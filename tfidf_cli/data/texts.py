"""The text of a batch: one string for each row, in each column that a vectorizer reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from tfidf_cli.data.cells import cell_text, number_text, plain_value
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.array_types import Longs, Selection
from tfidf_cli.runtime.arrays.strings import Strings

if TYPE_CHECKING:
    import pandas

JOINED_TEXT = ""  # the key in `Texts` of all text columns joined by a space

type TextsLike = Iterable[str] | Mapping[str, Iterable[str]] | pandas.DataFrame


class ValueColumn(str):
    """A key in `Texts` for a column of numbers, categories or vectors. A row's text cannot stand in for it."""


class DetailColumn(ValueColumn):
    """Of numbers or categories. Rows with the same text are different rows if their details differ."""


class NumberColumn(DetailColumn):
    """Its typed cells are spelt by `number_text`."""


def keys_of_text(keys: Iterable[str]) -> list[str]:
    return [key for key in keys if not isinstance(key, ValueColumn)]


@frozen
class Texts:
    columns: Mapping[str, Strings]

    @classmethod
    def of(cls, texts: TextsLike, keys: Sequence[str] = (JOINED_TEXT,), joined: Sequence[str] = ()) -> Texts:
        """From Python: an iterable of texts, which serves for every key of text, or a table of columns.

        A table's JOINED_TEXT comes from the columns `joined` if it has any of them, and otherwise from `text`.
        """
        if type(texts) is list and keys == (JOINED_TEXT,):  # the usual case, and the one that must be quick
            return cls({JOINED_TEXT: _strings(texts)})
        if not is_table(texts):
            if needed := [key for key in keys if isinstance(key, ValueColumn)]:
                raise DataError(f"The blocks also read {quoted_list(needed)}. Give a data frame or a dict of columns.")
            return cls(dict.fromkeys(keys, _strings(texts)))
        table = cast(Any, texts)
        present = list(getattr(table, "column_names", getattr(table, "columns", table)))
        if not any(name in present for name in joined):
            joined = present if len(present) == 1 else ["text"]  # joining them all would feed in the labels
        names = {key: [key] if key else joined for key in keys}
        if missing := [name for own in names.values() for name in own if name not in present]:
            raise DataError(
                f"The texts have no column {quoted_list(missing)}. Add it, or pass the one column that holds the text."
            )
        if repeated := [name for own in names.values() for name in own if present.count(name) > 1]:
            raise DataError(f"The texts have several columns called {quoted_list(repeated)}. Drop all but one.")
        cells = (name for own in names.values() for name in own)
        columns = {
            name: _values(table[name], name) if isinstance(name, ValueColumn) else _strings(table[name])
            for name in cells
        }
        if len({len(column) for column in columns.values()}) != 1:
            raise DataError("The columns of text must all have the same length.")
        return cls({key: Strings.join([columns[name] for name in own], " ") for key, own in names.items()})

    @classmethod
    def concatenate(cls, parts: Sequence[Texts]) -> Texts:
        return cls({key: Strings.concatenate([part.columns[key] for part in parts]) for key in parts[0].columns})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: Selection) -> Texts:
        return Texts({name: column[rows] for name, column in self.columns.items()})

    def joined(self) -> Strings:
        """All of each row's text as one string."""
        if JOINED_TEXT in self.columns:
            return self.columns[JOINED_TEXT]
        return Strings.join([self.columns[key] for key in keys_of_text(self.columns) or self.columns], " ")

    def text_bytes(self) -> int:
        return sum(int(self.columns[key].lengths.sum()) for key in keys_of_text(self.columns))

    def row_bytes(self) -> Longs:
        first, *others = (column.lengths for column in self.columns.values())
        return sum(others, first)


def is_table(data: object) -> bool:
    """Whether it is a mapping of columns, a data frame, an Arrow table or a Hugging Face data set."""
    return isinstance(data, Mapping) or hasattr(type(data), "columns") or hasattr(type(data), "column_names")


def _values(cells: Any, key: str) -> Strings:
    if isinstance(cells, str | bytes) or not isinstance(cells, Iterable):
        raise DataError(f"Give each column as a list, not {type(cells).__name__}.")
    spell = number_text if isinstance(key, NumberColumn) else cell_text
    return Strings.of(spell(plain_value(cell)) for cell in cells)


def _strings(texts: Any) -> Strings:
    if isinstance(texts, (str, bytes)) or not hasattr(texts, "__iter__"):
        raise DataError(
            f"Give a list of texts, not {'a single text' if isinstance(texts, str) else type(texts).__name__}."
        )
    try:
        return Strings.of(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)
    except TypeError:
        raise DataError("Every text must be a str. Write a missing one as ''.") from None
