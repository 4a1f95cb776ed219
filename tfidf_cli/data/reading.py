"""From a source to batches: open its table, choose the columns, and leave the parsing to workers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.data.cells import number_text
from tfidf_cli.data.columns.choice import ColumnChoice, choose_columns
from tfidf_cli.data.dates import parse_times
from tfidf_cli.data.formats import open_table
from tfidf_cli.data.origins import Origins
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources import Source
from tfidf_cli.data.table import DOCUMENT_TOO_LONG, MAX_DOCUMENT_BYTES, ChunkParser, ParsedChunk
from tfidf_cli.data.texts import NumberColumn, Texts, keys_of_text
from tfidf_cli.errors import DataError
from tfidf_cli.runtime.array_types import Floats
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings import values


def text_batches(source: Source, request: ReadRequest) -> Iterator[LazyBatch[Texts]]:
    table, choice = open_table(source, request), None
    if not table.names:
        return
    for parse in table.chunks:
        choice = choice or choose_columns(table, request, source.name)  # a table without rows needs no columns
        yield partial(_parse_batch, parse, choice, request, source.name)


def _only_data_rows(parsed: ParsedChunk, wanted: Sequence[int], source: str) -> ParsedChunk:
    non_data_rows = {
        f"{source}: skipped {{rows}} {reason}.": rows for reason, rows in parsed.non_data_rows.items() if rows.any()
    }
    if not non_data_rows:
        return parsed
    is_data = ~np.any(list(non_data_rows.values()), axis=0)
    notes = BatchNotes({message: int(rows.sum()) for message, rows in non_data_rows.items()})
    columns, typed = {position: parsed.columns[position][is_data] for position in wanted}, parsed.typed
    return ParsedChunk(columns, parsed.notes + notes, typed=(lambda at: typed(at)[is_data]) if typed else None)


def _parse_batch(parse: ChunkParser, choice: ColumnChoice, request: ReadRequest, source: str) -> Batch[Texts]:
    parsed = parse(choice.wanted)
    will_be_answered = request.answers_each_row or (request.labels == "optional" and not choice.labels)
    if not will_be_answered:
        parsed = _only_data_rows(parsed, choice.wanted, source)
    columns = parsed.columns
    texts = {
        key: Strings.join([columns[position].text() for position in positions], " ")
        for key, positions in choice.texts.items()
    }
    for key, positions in choice.texts.items():
        if isinstance(key, NumberColumn) and parsed.typed:
            texts[key] = Strings.of(map(number_text, parsed.typed(positions[0]).tolist()))
    if any(column.lengths.max(initial=0) > MAX_DOCUMENT_BYTES for column in texts.values()):
        raise DataError(f"{source}: {DOCUMENT_TOO_LONG}. Split it into shorter ones.")
    labels = None
    if choice.labels:
        labels = choice.label_rule.parse([columns[position] for position in choice.labels])
        labels = replace(labels, is_guessed=choice.labels_are_guessed, columns=choice.label_names).of_type(
            choice.label_type
        )
    batch = Batch(
        Texts(texts),
        labels=labels,
        ids=None if choice.id is None else columns[choice.id].text().compact(),
        weights=None if choice.weight is None else _parse_weights(columns[choice.weight].text(), source),
        origins=Origins(
            groups=None if choice.group is None else columns[choice.group].text().strip().signatures(),
            times=None if choice.time is None else parse_times(columns[choice.time].text(), source),
        ),
        kept={name: parsed.to_keep(position) for name, position in choice.kept.items()},
        notes=BatchNotes(choice.notes) + parsed.notes,
        remembered_columns=choice.to_remember,
        errors=parsed.errors,
    )
    is_empty = np.all([texts[key].strip().lengths == 0 for key in keys_of_text(texts) or texts], axis=0)
    is_empty &= True if parsed.errors is None else parsed.errors.lengths == 0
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
