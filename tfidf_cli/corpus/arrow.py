"""Parquet, Arrow and Hugging Face data sets: all arrive as Arrow record batches."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.batch import BATCH_BYTES
from tfidf_cli.corpus.stream import Stream
from tfidf_cli.corpus.table import SAMPLE_ROWS, Cells, Column, Table, cell_text
from tfidf_cli.errors import DataError

ROWS_PER_READ = 8192


def read_parquet(stream: Stream) -> Table:
    def batches() -> Iterator[Any]:
        from pyarrow import parquet

        file = parquet.ParquetFile(stream.seekable(), buffer_size=BATCH_BYTES, pre_buffer=False)
        yield from file.iter_batches(ROWS_PER_READ, use_threads=False)

    return _table(_explained(batches(), stream.name, "Parquet"))


def read_arrow(stream: Stream) -> Table:
    def batches() -> Iterator[Any]:
        if stream.start.startswith(b"ARROW1"):
            file = pa.ipc.open_file(stream.seekable())
            yield from map(file.get_batch, range(file.num_record_batches))
        else:
            yield from pa.ipc.open_stream(stream.seekable())

    return _table(_explained(batches(), stream.name, "Arrow"))


def read_hub(source: str) -> Table:
    """Read `hf:OWNER/NAME[/CONFIG]:SPLIT`."""
    path, _, split = source.removeprefix("hf:").partition(":")
    parts = path.split("/")
    if not split or len(parts) not in (2, 3) or not all(parts):
        raise DataError(f"{source}: write hf:OWNER/NAME:SPLIT or hf:OWNER/NAME/CONFIG:SPLIT.")
    import datasets

    datasets.disable_progress_bars()
    try:
        dataset = datasets.load_dataset("/".join(parts[:2]), *parts[2:], split=split)
    except Exception as error:  # the library and its HTTP client raise many kinds
        raise DataError(
            f"{source} could not be loaded ({error}). Check its name and the network, or give a local copy."
        ) from None
    tables = dataset.with_format("arrow").iter(ROWS_PER_READ)
    metadata = dataset.features.arrow_schema.metadata
    batches = (table.combine_chunks().to_batches()[0].replace_schema_metadata(metadata) for table in tables)
    return _table(_explained(batches, source, "Arrow"))


def _explained(batches: Iterator[Any], name: str, kind: str) -> Iterator[Any]:
    try:
        for batch in batches:
            batch.validate(full=True)  # the kernels trust offsets and UTF-8, and pyarrow reads both unchecked
            yield batch
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{name} cannot be read as {kind} ({error}). Copy it again, or set --input-format.") from None


def _table(batches: Iterable[Any]) -> Table:
    filled = (batch for batch in batches if batch.num_rows)
    if (first := next(filled, None)) is None:
        return Table([], [], [])
    head = _cells(first.slice(0, SAMPLE_ROWS), range(first.num_columns))
    sample = [list(row) for row in zip(*(column.text().tolist() for column in head.columns.values()), strict=True)]
    pieces = (partial(_cells, piece) for batch in chain([first], filled) for piece in _slices(batch))
    return Table(first.schema.names, sample, pieces)


def _slices(batch: Any) -> Iterator[Any]:
    step = max(batch.num_rows * BATCH_BYTES // max(batch.nbytes, 1), 1)
    return (batch.slice(start, step) for start in range(0, batch.num_rows, step))


def _cells(batch: Any, wanted: Sequence[int]) -> Cells:
    described = json.loads((batch.schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features", {})
    return Cells({at: _column(batch.column(at), features.get(batch.schema.names[at], {})) for at in wanted})


def _column(array: Any, feature: Any) -> Column:
    kind = array.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        lengths = [length or 0 for length in array.value_lengths().to_pylist()]
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", {})
        return Column(_column(array.flatten(), inner).text(), np.cumsum([0, *lengths]), listed=True)
    if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        names = dict(enumerate(feature["names"]))  # -1, which marks an unlabelled row, has no name
        return Column(Strings.of(names.get(number, "") for number in array.to_pylist()))
    if not array.null_count and (kind == pa.string() or kind == pa.large_string()):
        return Column(Strings.from_arrow(array))
    return Column(Strings.of(map(_text, array.to_pylist())))


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return cell_text(value)
