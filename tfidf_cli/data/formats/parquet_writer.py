"""Writing Parquet."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import IO, TYPE_CHECKING

from tfidf_cli.data.cells import TypedCells, to_arrow
from tfidf_cli.data.records import Records, with_header
from tfidf_cli.runtime.spill import SpillFile, Store

if TYPE_CHECKING:
    import pyarrow


def write(stream: IO[bytes], batches: Iterable[Records]) -> None:
    """The batches wait, on disk if need be, until the last has shown which type suits each column."""
    import pyarrow
    from pyarrow import parquet

    remaining, store, file = iter(with_header(batches)), Store(None), SpillFile()
    names = [TypedCells.of(name).tolist()[0] for name in next(remaining)]
    waiting, types_of_batches = [], []
    for columns in remaining:
        arrays = [to_arrow(TypedCells.of(cells).values) for cells in columns]
        waiting.append(store.put(arrays, file, temporary=True))
        types_of_batches.append([array.type for array in arrays])
    types = list(map(_common_type, zip(*types_of_batches, strict=True)))
    schema = pyarrow.schema(zip(names, types, strict=True))
    with parquet.ParquetWriter(stream, schema) as writer:
        for handle in waiting:
            writer.write_batch(pyarrow.record_batch(list(map(_converted, handle.load(), types, strict=True)), schema))


def _common_type(types: Sequence[pyarrow.DataType]) -> pyarrow.DataType:
    """Such as floats for integers and floats, and text where nothing else holds them all."""
    import pyarrow

    try:
        schemas = [pyarrow.schema([("column", own)]) for own in set(types)]
        common = pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except pyarrow.ArrowException:
        return pyarrow.string()
    return pyarrow.string() if "struct<>" in str(common) else common  # Parquet has no empty object


def _converted(array: pyarrow.Array, wanted: pyarrow.DataType) -> pyarrow.Array:
    import pyarrow

    if array.type == wanted:
        return array
    if wanted == pyarrow.string():
        cells = TypedCells(array)
        return pyarrow.array(cells.texts(), wanted, mask=[value is None for value in cells.tolist()])
    return array.cast(wanted, safe=False)
