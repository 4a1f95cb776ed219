"""Hugging Face data sets, named `hf:OWNER/NAME[@REVISION][/CONFIG]:SPLIT`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfidf_cli.data.formats.arrow import ROWS_PER_READ, table_of_batches
from tfidf_cli.data.sources import HubDataset
from tfidf_cli.data.table import Table
from tfidf_cli.errors import DataError

if TYPE_CHECKING:
    import datasets
    from pyarrow import RecordBatch

NAME = (
    r"hf:(?P<repository>[^/:@]+/[^/:@]+)(@(?P<revision>[^/:]+))?"
    r"(/(?P<config>[^/:@]+))?(@(?P<last>[^:]+))?(:(?P<split>.+))?"
)


def read(source: HubDataset) -> Table:
    parts = re.fullmatch(NAME, source.name)
    if not parts or not (split := parts["split"] or source.split):
        raise DataError(
            f"{source.name}: write hf:OWNER/NAME:SPLIT or hf:OWNER/NAME/CONFIG:SPLIT. A name may end in @REVISION."
        )
    import datasets

    datasets.disable_progress_bars()
    revision = parts["revision"] or parts["last"]
    try:
        dataset = datasets.load_dataset(parts["repository"], parts["config"], split=split, revision=revision)
    except Exception as error:  # the library and its HTTP client raise many kinds
        raise DataError(
            f"{source.name} could not be loaded ({error}). Check its name and the network, or give a local copy."
        ) from None
    return table_of_batches(batches_of(dataset), source.name, "Arrow")


def batches_of(dataset: datasets.Dataset) -> Iterator[RecordBatch]:
    """With the metadata that names the classes."""
    metadata = dataset.features.arrow_schema.metadata if dataset.features else None
    for table in dataset.with_format("arrow").iter(ROWS_PER_READ):
        for batch in table.combine_chunks().to_batches():  # several, where a column has over 2 GiB
            yield batch.replace_schema_metadata(metadata)
