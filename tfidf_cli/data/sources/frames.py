"""Data frames, Arrow tables and Hugging Face data sets as sources. None of those libraries is imported to tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from tfidf_cli.data.cells import cell_text, plain_value, to_arrow
from tfidf_cli.data.sources import TableInMemory
from tfidf_cli.data.sources.selecting import no_such_split_error, pick_split
from tfidf_cli.data.texts import is_table
from tfidf_cli.errors import DataError

if TYPE_CHECKING:
    from pyarrow import Array, RecordBatch

NAME = "the table"


def table_source(table: Any, split: str | None) -> TableInMemory:
    if isinstance(table, Mapping) and table and all(map(is_table, table.values())):  # such as a DatasetDict
        table = pick_split(table, split, NAME, other_way="data[{!r}]")
    elif split is not None:
        raise no_such_split_error(NAME, split)
    if any(getattr(getattr(table, "index", None), "names", ())):  # a named index of pandas is a column too
        table = table.reset_index(allow_duplicates=True)
    return TableInMemory(NAME, partial(_batches, table), _first_number(table))


def _first_number(table: Any) -> int:
    """pandas numbers unnamed columns from 0, and then a number means the column that it names, not a position."""
    names = list(table.keys()) if hasattr(table, "items") else []
    if names and names == list(range(len(names))):
        return 0
    if any(isinstance(name, int) and name <= len(names) and name != at for at, name in enumerate(names, 1)):
        raise DataError("The table's column numbers could be taken for positions. Give the columns names.")
    return 1


def _batches(table: Any) -> Iterator[RecordBatch]:
    import pyarrow

    if hasattr(table, "with_format"):
        from tfidf_cli.data.formats.hub import batches_of

        return batches_of(table)
    if hasattr(table, "items"):  # pandas' own conversion fails on a column of mixed types, even an unused one
        names = ["" if name == position else str(name) for position, (name, _) in enumerate(table.items())]
        columns = [_as_array(column) for _, column in table.items()]
        if len(set(map(len, columns))) > 1:
            raise DataError("The columns must all have the same length.")
        table = pyarrow.table(columns, names)
    try:
        return iter(pyarrow.table(table).combine_chunks().to_batches())
    except TypeError:
        raise DataError(f"A {type(table).__name__} cannot be read. Collect it into a data frame first.") from None


def _as_array(column: Any) -> Array:
    import pyarrow

    if isinstance(column, str) or not isinstance(column, Iterable):
        raise DataError("Give a list of values for each column.")
    if isinstance(column, pyarrow.Array | pyarrow.ChunkedArray):
        return column
    try:
        return pyarrow.array(column, from_pandas=True)
    except pyarrow.ArrowException, OverflowError, UnicodeError, TypeError:
        return to_arrow([cell_text(plain_value(value)) for value in column])
