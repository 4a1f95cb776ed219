"""Hugging Face data sets, named `hf:OWNER/NAME[/CONFIG]:SPLIT`."""

from __future__ import annotations

from tfidf_cli.data.formats.arrow import ROWS_PER_READ, table_of_batches
from tfidf_cli.data.table import Table
from tfidf_cli.errors import DataError

PREFIX = "hf:"


def read(source: str) -> Table:
    path, _, split = source.removeprefix(PREFIX).partition(":")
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
    batches = (
        batch.replace_schema_metadata(metadata) for table in tables for batch in table.combine_chunks().to_batches()
    )
    return table_of_batches(batches, source, "Arrow")
