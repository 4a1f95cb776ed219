"""From a data argument to batches: open its table, choose the columns, and leave the parsing to workers."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.data.columns.choice import ColumnChoice, choose_columns
from tfidf_cli.data.dates import parse_times
from tfidf_cli.data.formats import folders, open_table
from tfidf_cli.data.labels import Labels
from tfidf_cli.data.origins import Origins
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import source_name
from tfidf_cli.data.table import DOCUMENT_TOO_LONG, MAX_DOCUMENT_BYTES, ChunkParser
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError
from tfidf_cli.runtime.array_types import Floats
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings import values


def expand_folders(sources: Sequence[str]) -> list[str]:
    """Replace each folder of data files by those files."""
    expanded = []
    for source in sources:
        files = folders.data_files(source) if os.path.isdir(source) else []
        expanded += files or [source]
    return expanded


def text_batches(source: str, request: ReadRequest) -> Iterator[LazyBatch[Texts]]:
    table, name = open_table(source, request), source_name(source)
    if not table.names:
        return
    choice = None
    for parse in table.chunks:
        choice = choice or choose_columns(table, request, name)  # a table without rows needs no columns
        yield partial(_parse_batch, parse, choice, request, name)


def _parse_batch(parse: ChunkParser, choice: ColumnChoice, request: ReadRequest, source: str) -> Batch[Texts]:
    parsed = parse(choice.wanted)
    columns = parsed.columns
    texts = {
        key: Strings.join([columns[position].text() for position in positions], " ")
        for key, positions in choice.texts.items()
    }
    if any(column.lengths.max(initial=0) > MAX_DOCUMENT_BYTES for column in texts.values()):
        raise DataError(f"{source}: {DOCUMENT_TOO_LONG}. Split it into shorter ones.")
    separator = request.settings.label_separator
    if separator is None:
        separator = request.remembered_columns.label_separator
    batch = Batch(
        Texts(texts),
        labels=None if choice.label is None else Labels.parse(columns[choice.label], separator),
        ids=None if choice.id is None else columns[choice.id].text().compact(),
        weights=None if choice.weight is None else _parse_weights(columns[choice.weight].text(), source),
        origins=Origins(
            groups=None if choice.group is None else columns[choice.group].text().strip().signatures(),
            times=None if choice.time is None else parse_times(columns[choice.time].text(), source),
        ),
        kept={name: columns[position].text() for name, position in choice.kept.items()},
        notes=BatchNotes(choice.notes) + parsed.notes,
        remembered_columns=choice.to_remember,
    )
    is_empty = np.all([column.strip().lengths == 0 for column in texts.values()], axis=0)
    return batch.with_note(f"{source}: {{rows}} with empty text, read as empty documents.", is_empty.sum())


def _parse_weights(cells: Strings, source: str) -> Floats:
    index, weights = HashIndex(cells), []
    for cell in index.distinct.tolist():
        try:
            weights.append(0.0 if values.number(cell) == 0 else values.positive(cell))
        except ValueError:
            raise DataError(
                f"{source}: the weight {cell[:40]!r} is not a number from 0 up, such as 1.5. "
                "Correct it, or check --weight-column."
            ) from None
    return np.array(weights, np.float32)[index.ids]
