"""Parquet and Arrow files, which both arrive as Arrow record batches."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from tfidf_cli.data.batch import BATCH_BYTES
from tfidf_cli.data.cells import TypedCells, cell_text, python_values
from tfidf_cli.data.labels import LabelType
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources import TableInMemory
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, Column, ParsedChunk, Table
from tfidf_cli.errors import DataError
from tfidf_cli.json_form import Json
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings

if TYPE_CHECKING:
    from pyarrow import Array, DataType, RecordBatch

PARQUET_SIGNATURES = (b"PAR1\x15",)
ARROW_FILE_SIGNATURE, ARROW_STREAM_SIGNATURE = ARROW_SIGNATURES = b"ARROW1\0", b"\xff\xff\xff\xff"
ROWS_PER_READ = 8192


def read_parquet(stream: Stream, request: ReadRequest) -> Table:
    def batches() -> Iterator[RecordBatch]:
        from pyarrow import parquet

        file = parquet.ParquetFile(stream.seekable(), buffer_size=BATCH_BYTES, pre_buffer=False)
        yield from file.iter_batches(ROWS_PER_READ, use_threads=False)

    return table_of_batches(batches(), stream.name, "Parquet")


def read_arrow(stream: Stream, request: ReadRequest) -> Table:
    def batches() -> Iterator[RecordBatch]:
        from pyarrow import ipc

        if stream.first_bytes.startswith(ARROW_FILE_SIGNATURE):
            file = ipc.open_file(stream.seekable())
            yield from map(file.get_batch, range(file.num_record_batches))
        else:
            yield from ipc.open_stream(stream.seekable())

    return table_of_batches(batches(), stream.name, "Arrow")


def table_of_batches(batches: Iterator[RecordBatch], source: str, format_name: str) -> Table:
    filled = (batch for batch in _explaining_damage(batches, source, format_name) if batch.num_rows)
    if (first := next(filled, None)) is None:
        return Table.empty()
    sampled = [_sample_of(first.slice(0, SAMPLE_ROWS), position) for position in range(first.num_columns)]
    pieces = (piece for batch in chain([first], filled) for piece in _batch_sized_slices(batch))
    parsers = (partial(_parse, piece, source) for piece in pieces)
    return Table(first.schema.names, [list(row) for row in zip(*sampled, strict=True)], parsers)


def table_in_memory(source: TableInMemory) -> Table:
    batches = source.batches()
    first = list(islice(batches, 1))
    table = table_of_batches(chain(first, batches), source.name, "a table")
    python_types = [_python_type(kind) for batch in first for kind in batch.schema.types]
    return replace(table, python_types=python_types, first_number=source.first_number)


def _python_type(kind: DataType) -> LabelType:
    """Floats count as integers, since pandas turns a column with a gap into floats."""
    from pyarrow import types

    kind = getattr(kind, "value_type", kind)  # of a list or a categorical column
    return "bool" if types.is_boolean(kind) else "int" if types.is_integer(kind) or types.is_floating(kind) else "str"


def _explaining_damage(batches: Iterator[RecordBatch], source: str, format_name: str) -> Iterator[RecordBatch]:
    from pyarrow import ArrowException

    try:
        for batch in batches:
            batch.validate()
            yield batch
    except (ArrowException, OSError) as error:
        raise DataError(
            f"{source} cannot be read as {format_name} ({error}). Copy it again, or set --input-format."
        ) from None


def _sample_of(batch: RecordBatch, position: int) -> list[str]:
    try:
        return _parse(batch, "", [position]).columns[position].sample()
    except DataError:  # it matters only if the column is used
        return [""] * batch.num_rows


def _batch_sized_slices(batch: RecordBatch) -> Iterator[RecordBatch]:
    rows = max(batch.num_rows * BATCH_BYTES // max(batch.nbytes, 1), 1)
    return (batch.slice(start, rows) for start in range(0, batch.num_rows, rows))


def _parse(batch: RecordBatch, source: str, wanted: Sequence[int]) -> ParsedChunk:
    hugging_face = json.loads((batch.schema.metadata or {}).get(b"huggingface", "{}"))
    features, names = hugging_face.get("info", {}).get("features", {}), batch.schema.names

    def column(position: int) -> Column:
        try:
            batch.column(position).validate(
                full=True
            )  # the kernels trust offsets and UTF-8, and pyarrow does not check
            return _column(batch.column(position), features.get(names[position], {}))
        except ValueError as error:
            raise DataError(f"{source}: the column {names[position]!r} cannot be read. {error}") from None

    def typed(position: int) -> TypedCells:
        has_class_names = _is_class_label(features.get(names[position]))
        return TypedCells(column(position).text().tolist() if has_class_names else batch.column(position))

    return ParsedChunk({position: column(position) for position in wanted}, typed=typed)


def _is_class_label(feature: Json) -> bool:
    return isinstance(feature, dict) and feature.get("_type") == "ClassLabel"


def _column(array: Array, feature: Json) -> Column:
    """`feature` is what Hugging Face's metadata says of the column, which may give the names of classes."""
    from pyarrow import types

    kind = array.type
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        item_feature = feature[0] if isinstance(feature, list) else feature.get("feature", {})
        items = _column(array.flatten(), item_feature)
        cells = items.cells if items.offsets is None else Strings.of(map(cell_text, python_values(array.flatten())))
        return _lists(cells, array.value_lengths().to_pylist())
    if _is_class_label(feature):
        names = dict(enumerate(feature["names"]))  # -1, which marks an unlabelled row, has no name
        return Column(Strings.of(names.get(number, "") for number in array.to_pylist()))
    if not array.null_count and (types.is_string(kind) or types.is_large_string(kind)):
        return Column(Strings.from_arrow(array))
    return Column(Strings.of(map(cell_text, python_values(array))))


def _lists(cells: Strings, lengths: list[int | None]) -> Column:
    """A row whose length is None has no list, and gets one empty cell."""
    gaps = offsets_of([length or 0 for length in lengths])[:-1][[length is None for length in lengths]]
    with_gaps = Strings(cells.data, np.insert(cells.starts, gaps, 0), np.insert(cells.ends, gaps, 0))
    return Column(with_gaps, offsets_of([1 if length is None else length for length in lengths]), holds_lists=True)
