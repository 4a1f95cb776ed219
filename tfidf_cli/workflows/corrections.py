"""Replacing labels with those of --corrections, before anything is learnt from them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy
from tfidf_cli.data.correction_sheets import Correction, DataLayout, read_corrections
from tfidf_cli.data.labels import Labels
from tfidf_cli.data.matching import NO_HASH, RowIdentities
from tfidf_cli.data.sources.arguments import find_sources
from tfidf_cli.data.texts import DetailColumn, Texts, keys_of_text
from tfidf_cli.errors import DataError, no_rows_error
from tfidf_cli.frozen import frozen
from tfidf_cli.notes import note, warn
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.handles import InMemory, Pair
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.schema import DataSettings
from tfidf_cli.workflows.inputs import LazyBatches, StoredBatches


@frozen
class CorrectionReport:
    rows: int  # of the sheets, with a label
    changed: int  # rows of the data
    unmatched: list[str]  # the id or text of each correction that matched no row


@frozen
class _KnownRows:
    identities: RowIdentities
    labels: Labels
    text_columns: Sequence[str]
    detail_columns: Sequence[str]


def apply_corrections(
    workers: Workers, batches: LazyBatches, settings: DataSettings
) -> tuple[StoredBatches, CorrectionReport]:
    """Where sheets disagree about a row, the later one holds."""
    stored, parts = workers.store_with_summaries(_read, batches, "Reading")
    if not parts:
        raise no_rows_error(labelled=True)
    identities = RowIdentities.concatenate([part.identities for part in parts])
    labels = Labels.concatenate([part.labels for part in parts])
    layout = DataLayout(settings, parts[0].text_columns, parts[0].detail_columns, labels)
    changes: dict[int, list[str]] = {}
    unmatched: list[str] = []
    read = 0
    for source in find_sources(settings.corrections, DataSettings(), str):
        corrections, columns = read_corrections(source, layout)
        of_sheet, missed = _match(corrections, identities, source.name)
        changed = _differing(of_sheet, _with_changes(labels, changes))
        _report(source.name, columns, changed, missed, labels)
        changes |= changed
        read, unmatched = read + len(corrections), unmatched + missed
    corrected, bounds = _with_changes(labels, changes), offsets_of([len(part.labels) for part in parts])
    of_batches = [InMemory(corrected[start:end]) for start, end in pairwise(bounds)]
    relabelled = workers.store(_relabel, list(map(Pair, stored, of_batches, strict=True)))
    return StoredBatches(relabelled), CorrectionReport(read, len(_differing(changes, labels)), unmatched)


def _read(lazy: LazyBatch[Any]) -> tuple[Batch[Any], _KnownRows]:
    batch = lazy()
    keys = list(batch.content.columns) if isinstance(batch.content, Texts) else []
    text_columns = batch.remembered_columns.text_column or keys_of_text(keys)
    detail_columns = [key for key in keys if isinstance(key, DetailColumn)]
    return batch, _KnownRows(RowIdentities.of(batch), batch.true_labels, text_columns, detail_columns)


def _relabel(batch_and_labels: tuple[Batch[Any], Labels]) -> LazyBatch[Any]:
    batch, labels = batch_and_labels
    return as_lazy(replace(batch, labels=labels))


def _match(corrections: list[Correction], data: RowIdentities, sheet: str) -> tuple[dict[int, list[str]], list[str]]:
    """The new labels by row, and the corrections that matched no row."""
    rows_with_id = _rows_by_key(data.ids, [correction.id_hash for correction in corrections])
    rows_with_text = _rows_by_key(data.texts, [correction.text_hash for correction in corrections])
    _require_same_data(corrections, rows_with_id, data, sheet)
    labels_of_row: dict[int, list[str]] = {}
    unmatched = []
    for correction in corrections:
        with_text = rows_with_text[correction.text_hash]
        rows = rows_with_id[correction.id_hash] or [
            row for row in with_text if NO_HASH in (correction.id_hash, data.ids[row]) and _fits(correction, data, row)
        ]
        rows = _rows_meant(correction, rows, data, sheet)
        if not rows:
            unmatched.append(correction.shown)
        for row in rows:
            if set(earlier := labels_of_row.setdefault(row, correction.labels)) != set(correction.labels):
                raise DataError(
                    f"{sheet} gives {quoted_list([correction.shown])} two labels: {quoted_list(earlier)} and "
                    f"{quoted_list(correction.labels)}. Keep one."
                )
    return labels_of_row, unmatched


def _rows_by_key(keys: Longs, wanted: Sequence[int]) -> dict[int, list[int]]:
    rows_by_key = defaultdict(list)
    rows = np.flatnonzero(np.isin(keys, np.array(wanted, np.int64)) & (keys != NO_HASH))
    for row, key in zip(rows.tolist(), keys[rows].tolist(), strict=True):
        rows_by_key[key].append(row)
    return rows_by_key


def _fits(correction: Correction, data: RowIdentities, row: int) -> bool:
    return correction.text_hash == data.texts[row] and correction.detail_hash in (None, data.details[row])


def _require_same_data(
    corrections: list[Correction], rows_with_id: dict[int, list[int]], data: RowIdentities, sheet: str
) -> None:
    """A few texts may have been edited. If most differ, the ids are another file's."""
    compared = [own for own in corrections if own.text_hash != NO_HASH and data.texts[rows_with_id[own.id_hash]].any()]
    differing = [own.shown for own in compared if own.text_hash not in data.texts[rows_with_id[own.id_hash]]]
    if len(differing) > max(len(compared) / 2, 1):
        raise DataError(
            f"{sheet} seems to be about other data, in which the ids {quoted_list(differing)} have other texts. "
            "Delete its id column to match by text, or its text column to match by id."
        )


def _rows_meant(correction: Correction, rows: list[int], data: RowIdentities, sheet: str) -> list[int]:
    """Of the rows that have the correction's id or text."""
    rows = [row for row in rows if _fits(correction, data, row)] or rows  # two files may both count ids from 1
    if correction.row in rows:  # its copies may be rightly labelled, and are then not in the sheet
        return [correction.row]
    if len({(data.texts[row], data.details[row]) for row in rows}) > 1:
        raise DataError(
            f"{sheet}: {quoted_list([correction.shown])} stands for different rows of the data. Add all the columns "
            "that the model reads to the sheet, or give each row an id of its own."
        )
    return rows


def _differing(labels_of_row: dict[int, list[str]], labels: Labels) -> dict[int, list[str]]:
    present = labels[np.array(list(labels_of_row), np.int64)]
    compared = zip(labels_of_row.items(), present.tolist(), present.is_unlabelled, strict=True)
    return {row: new for (row, new), old, is_unlabelled in compared if is_unlabelled or set(new) != set(old)}


def _with_changes(labels: Labels, changes: dict[int, list[str]]) -> Labels:
    names = sorted({name for own in changes.values() for name in own})
    position_of = {name: position for position, name in enumerate(names)}
    ids = IntLists.of([[position_of[name] for name in own] for own in changes.values()])
    new = Labels(names, ids, labels.given_as_lists).of_type(labels.type)
    source_of_row = np.arange(len(labels))
    source_of_row[list(changes)] = len(labels) + np.arange(len(changes))
    return Labels.concatenate([labels, new])[source_of_row]


def _report(sheet: str, columns: list[str], changed: dict[int, list[str]], missed: list[str], labels: Labels) -> None:
    origin = f", by its column {quoted_list(columns)}" if columns else ""
    note(f"{sheet} changed the labels of {plural(len(changed), 'row')}{origin}.")
    if missed:
        hint = " Has a spreadsheet dropped leading zeros?" if all(map(str.isdecimal, missed)) else ""
        warn(f"{sheet}: {plural(len(missed), 'correction')} matched no row: {quoted_list(missed)}.{hint}")
    if new := sorted({name for own in changed.values() for name in own} - set(labels.names)):
        warn(f"{sheet} brings in labels that the data lacks: {quoted_list(new)}. Check their spelling.")
