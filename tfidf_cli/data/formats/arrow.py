"""Parquet and Arrow files, which both arrive as Arrow record batches."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from tfidf_cli.data.batch import BATCH_BYTES
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, Column, ParsedChunk, Table, cell_text
from tfidf_cli.errors import DataError
from tfidf_cli.json_form import Json
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings

if TYPE_CHECKING:
    from pyarrow import Array, RecordBatch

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
    filled = (batch for batch in _validated(batches, source, format_name) if batch.num_rows)
    if (first := next(filled, None)) is None:
        return Table.empty()
    sampled = _parse(first.slice(0, SAMPLE_ROWS), range(first.num_columns)).columns.values()
    sample = [list(row) for row in zip(*(column.text().tolist() for column in sampled), strict=True)]
    parsers = (partial(_parse, piece) for batch in chain([first], filled) for piece in _batch_sized_slices(batch))
    return Table(first.schema.names, sample, parsers)


def _validated(batches: Iterator[RecordBatch], source: str, format_name: str) -> Iterator[RecordBatch]:
    from pyarrow import ArrowException

    try:
        for batch in batches:
            batch.validate(full=True)  # the kernels trust offsets and UTF-8, and pyarrow reads both unchecked
            yield batch
    except (ArrowException, OSError) as error:
        raise DataError(
            f"{source} cannot be read as {format_name} ({error}). Copy it again, or set --input-format."
        ) from None


def _batch_sized_slices(batch: RecordBatch) -> Iterator[RecordBatch]:
    rows = max(batch.num_rows * BATCH_BYTES // max(batch.nbytes, 1), 1)
    return (batch.slice(start, rows) for start in range(0, batch.num_rows, rows))


def _parse(batch: RecordBatch, wanted: Sequence[int]) -> ParsedChunk:
    hugging_face = json.loads((batch.schema.metadata or {}).get(b"huggingface", "{}"))
    features, names = hugging_face.get("info", {}).get("features", {}), batch.schema.names
    return ParsedChunk({at: _column(batch.column(at), features.get(names[at], {})) for at in wanted})


def _column(array: Array, feature: Json) -> Column:
    """`feature` is what Hugging Face's metadata says of the column, which may give the names of classes."""
    from pyarrow import types

    kind = array.type
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        lengths = [length or 0 for length in array.value_lengths().to_pylist()]
        item_feature = feature[0] if isinstance(feature, list) else feature.get("feature", {})
        return Column(_column(array.flatten(), item_feature).text(), offsets_of(lengths), holds_lists=True)
    if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        names = dict(enumerate(feature["names"]))  # -1, which marks an unlabelled row, has no name
        return Column(Strings.of(names.get(number, "") for number in array.to_pylist()))
    if not array.null_count and (types.is_string(kind) or types.is_large_string(kind)):
        return Column(Strings.from_arrow(array))
    return Column(Strings.of(map(_text, array.to_pylist())))


def _text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else cell_text(value)
