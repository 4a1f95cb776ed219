"""Reading a sheet of corrected labels: one that `audit` or `predict` wrote, or any with labels and ids or texts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, repeat

from tfidf_cli.data.columns.finder import ColumnFinder
from tfidf_cli.data.columns.names import LABEL_NAMES, TEXT_NAMES, simplified
from tfidf_cli.data.formats import open_table
from tfidf_cli.data.labels import Labels
from tfidf_cli.data.labels.parsing import LabelRule
from tfidf_cli.data.matching import detail_hashes, id_hashes, text_hashes
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources import Source
from tfidf_cli.data.sources.arguments import find_sources
from tfidf_cli.data.table import ParsedChunk
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.files import holds_anything
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.schema import DataSettings

CORRECTED_NAMES = ("corrected", "correction", "correctedlabel", "correctlabel", "newlabel")
OLD_LABEL = "old_label"  # the last column of a sheet from `audit`
DEFAULT_SEPARATOR = ","  # between the labels of one row, in the sheets that we write


@frozen
class Correction:
    labels: list[str]
    id_hash: int  # this and the next two are as in `RowIdentities`
    text_hash: int
    detail_hash: int | None  # None if the sheet lacks those columns
    row: int | None  # its position in the data that `audit` was given
    shown: str  # the id or the text, for messages


@frozen
class DataLayout:
    """What a sheet may have in common with the data that it corrects."""

    settings: DataSettings
    text_columns: Sequence[str]
    detail_columns: Sequence[str]
    labels: Labels


@frozen
class _SheetColumns:
    labels: list[int]
    id: list[int]  # this and the next two have at most one
    row: list[int]
    abstained: list[int]
    text: list[int]
    details: list[int]


def read_corrections(source: Source, layout: DataLayout) -> tuple[list[Correction], list[str]]:
    """The rows that have a label, and the names of the columns that the labels came from."""
    table = open_table(source, ReadRequest(DataSettings(), "required"))
    if not table.names or not table.sample:
        return [], []
    finder = ColumnFinder(table, source.name)
    columns, separator = _find_columns(finder, layout), layout.settings.label_separator
    labelled = layout.labels[~layout.labels.is_unlabelled]
    if separator is None and (labelled.is_multi_label or labelled.given_as_lists):
        separator = DEFAULT_SEPARATOR
    names = list(map(finder.reference, columns.labels))
    rule = LabelRule.infer([[row[at] for row in table.sample] for at in columns.labels], names, separator, source.name)
    wanted = sorted({*columns.labels, *columns.id, *columns.row, *columns.abstained, *columns.text, *columns.details})
    chunks = (parse(wanted) for parse in table.chunks)
    return [correction for chunk in chunks for correction in _corrections(chunk, columns, rule, layout)], names


def require_unedited(path: str) -> None:
    """Refuse to replace a sheet from `audit` that someone has worked on. It may be the only copy of that work."""
    if not holds_anything(path):
        return
    try:
        (source,) = find_sources([path], DataSettings(), str)
        table = open_table(source, ReadRequest(DataSettings(), "required"))
        names = list(map(simplified, table.names or ()))
        if simplified(OLD_LABEL) not in names:
            return
        old, new = (
            names.index(simplified(OLD_LABEL)),
            [names.index(own) for own in ("label", *CORRECTED_NAMES) if own in names],
        )
        chunks = [parse(sorted([old, *new])).columns for parse in table.chunks]
    except DataError:
        return
    for columns, position in product(chunks, new):
        labels = zip(columns[position].text().tolist(), columns[old].text().tolist(), strict=True)
        if any(label and label != old_label for label, old_label in labels):
            raise SettingError(f"{path} has edited labels, which would be lost. Choose another name, or delete it.")


def _find_columns(finder: ColumnFinder, layout: DataLayout) -> _SheetColumns:
    def all_called(names: Sequence[str]) -> list[int]:
        is_there = all(finder.has(name) and not name.isdecimal() for name in names)
        return [finder.locate(name, "--corrections") for name in names] if is_there else []

    def first_called(*names: str) -> list[int]:
        return [at for name in names for at in finder.free_columns_called([name])][:1]

    # `predicted` comes after the data's own labels, so that an unedited guess never replaces one of those.
    labels = (
        first_called(*CORRECTED_NAMES)
        or all_called(layout.labels.columns)
        or first_called("label", "labels", "predicted", *LABEL_NAMES)
    )
    if not labels:
        raise finder.error("no column holds corrected labels", "Call that column 'label'.")
    ids = all_called([layout.settings.id_column or "id"]) or first_called("id")
    text = all_called(layout.text_columns) or first_called(*TEXT_NAMES)
    if not ids and not text:
        raise finder.error(
            "no column says which rows are meant", "Add 'id' or 'text', as `tfidf predict --keep-all` does."
        )
    is_from_audit = finder.has("suggested")
    row = first_called("row") if is_from_audit else []
    return _SheetColumns(labels, ids, row, first_called("abstained"), text, all_called(layout.detail_columns))


def _corrections(chunk: ParsedChunk, at: _SheetColumns, rule: LabelRule, layout: DataLayout) -> Iterator[Correction]:
    label_cells = [chunk.columns[position] for position in at.labels]
    labels = rule.parse(label_cells)
    if not layout.settings.exact_labels:
        labels = labels.spelled_like(layout.labels.names)
    if not rule.indicator_names and not label_cells[0].holds_lists:  # here an empty cell is "leave it as it is"
        labels = replace(labels, is_missing=Strings.join([own.text() for own in label_cells], "").strip().lengths == 0)

    def cells(positions: list[int]) -> Strings:
        return Strings.join([chunk.columns[own].text() for own in positions] or [Strings.repeat("", len(labels))], " ")

    ids, texts, known = cells(at.id), cells(at.text), set(layout.labels.names)
    shown = [own_id or text for own_id, text in zip(ids.tolist(), texts.tolist(), strict=True)]
    rows = [int(cell) - 1 if cell.isdecimal() else None for cell in cells(at.row).tolist()]
    details = detail_hashes({name: cells([own]) for name, own in zip(layout.detail_columns, at.details, strict=False)})
    hashes = id_hashes(ids).tolist(), text_hashes(texts).tolist(), repeat(None) if details is None else details.tolist()
    corrections = map(Correction, labels.tolist(), *hashes, rows, shown, strict=False)
    for correction, is_unlabelled, abstained in zip(
        corrections, labels.is_unlabelled, cells(at.abstained).tolist(), strict=True
    ):
        is_abstain_label = abstained.lower() == "true" and not known.issuperset(correction.labels)
        if not is_unlabelled and not is_abstain_label:
            yield correction
