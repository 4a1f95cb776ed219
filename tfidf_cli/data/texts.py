"""The text of a batch: one string for each row, in each column that a vectorizer reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias, cast

from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.array_types import Longs, Selection
from tfidf_cli.runtime.arrays.strings import Strings

if TYPE_CHECKING:
    import pandas

JOINED_TEXT = ""  # the key in `Texts` of all text columns joined by a space

TextsLike: TypeAlias = "Iterable[str] | Mapping[str, Iterable[str]] | pandas.DataFrame"


@frozen
class Texts:
    columns: Mapping[str, Strings]

    @classmethod
    def of(cls, texts: TextsLike, keys: Sequence[str] = (JOINED_TEXT,)) -> Texts:
        """From Python: an iterable of texts, which serves for every key, or a mapping or data frame of columns."""
        if hasattr(texts, "columns") or isinstance(texts, Mapping):
            return cls._from_table(cast(Mapping[str, Iterable[str]], texts), keys)
        return cls(dict.fromkeys(keys, _strings(texts)))

    @classmethod
    def _from_table(cls, table: Mapping[str, Iterable[str]], keys: Sequence[str]) -> Texts:
        present = list(table)
        main_column = present[0] if len(present) == 1 else "text"  # joining them all would feed in the labels
        names = {key: key or main_column for key in keys}
        if missing := [name for name in names.values() if name not in present]:
            raise DataError(
                f"The texts have no column {quoted_list(missing)}. Pass the one column that holds the text."
            )
        columns = {key: _strings(table[name]) for key, name in names.items()}
        if len({len(column) for column in columns.values()}) != 1:
            raise DataError("The columns of text must all have the same length.")
        return cls(columns)

    @classmethod
    def concatenate(cls, parts: Sequence[Texts]) -> Texts:
        return cls(concatenate_columns([part.columns for part in parts]))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: Selection) -> Texts:
        return Texts({name: column[rows] for name, column in self.columns.items()})

    def joined(self) -> Strings:
        """All of each row's text as one string."""
        if JOINED_TEXT in self.columns:
            return self.columns[JOINED_TEXT]
        return Strings.join(list(self.columns.values()), " ")

    def row_bytes(self) -> Longs:
        first, *others = (column.lengths for column in self.columns.values())
        return sum(others, first)


def concatenate_columns(parts: Sequence[Mapping[str, Strings]]) -> dict[str, Strings]:
    return {name: Strings.concatenate([part[name] for part in parts]) for name in parts[0]}


def _strings(texts: Iterable[str]) -> Strings:
    if isinstance(texts, str | bytes):
        raise DataError("Give a list of texts, not a single text.")
    try:
        return Strings.of(texts)
    except TypeError:
        raise DataError("Every text must be a str. Write a missing one as ''.") from None
