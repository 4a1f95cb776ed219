"""Choosing the columns to read: by flag, as in training, by usual name, or by content where that is clear."""

from __future__ import annotations

from tfidf_cli.data.columns.finder import ColumnFinder
from tfidf_cli.data.columns.names import LABEL_NAMES, TEXT_NAMES, TITLE_NAMES
from tfidf_cli.data.columns.split_hints import group_hint
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.table import Table
from tfidf_cli.data.texts import JOINED_TEXT
from tfidf_cli.frozen import frozen
from tfidf_cli.settings.schema import DataSettings


@frozen
class ColumnChoice:
    """Positions of columns, from 0."""

    texts: dict[str, list[int]]  # for each key of `Texts`, the columns to join
    label: int | None
    id: int | None
    weight: int | None
    group: int | None
    time: int | None
    kept: dict[str, int]
    to_remember: DataSettings  # what a vectorizer should look for first in later files
    notes: list[str]  # what was guessed, unless it goes without saying, and any hint

    @property
    def wanted(self) -> list[int]:
        text = [position for positions in self.texts.values() for position in positions]
        others = [
            position for position in (self.label, self.id, self.weight, self.group, self.time) if position is not None
        ]
        return sorted({*text, *others, *self.kept.values()})


def choose_columns(table: Table, request: ReadRequest, source: str) -> ColumnChoice:
    finder, settings = ColumnFinder(table, source), request.settings
    uses_labels = request.labels != "unused"

    own_columns = {
        name: 0 if _has_one_text(table) else finder.locate(name, "a block's column")
        for name in request.block_columns
        if name != JOINED_TEXT
    }
    text = [finder.locate(name, "--text-column") for name in settings.text_column]
    text = text or finder.locate_remembered(request.remembered_columns.text_column)
    given_label = None
    # One config serves all stages, but new data has no label.
    if uses_labels or finder.has(settings.label_column or ""):
        given_label = finder.locate_if_given(settings.label_column, "--label-column")
    for_training = {"weight": settings.weight_column, "group": settings.group_column, "time": settings.time_column}
    weight, group, time = (
        finder.locate_if_given(reference, f"--{role}-column") if uses_labels else None
        for role, reference in for_training.items()
    )
    row_id = finder.locate_if_given(settings.id_column, "--id-column")
    finder.taken = {
        at for at in (*text, *own_columns.values(), given_label, weight, group, time, row_id) if at is not None
    }

    if row_id is None:
        row_id = finder.take_if_only(finder.free_columns_called(["id"]))
    text, label = _guess_text_and_label(finder, request, text, given_label)
    label = label if uses_labels else None
    texts = {name: [position] for name, position in own_columns.items()}
    if JOINED_TEXT in request.block_columns:
        texts[JOINED_TEXT] = text
    kept = [finder.locate(name, "--keep") for name in request.keep]
    notes = [_note(finder, request, text, label)]
    if request.may_hold_out and group is None and time is None:
        notes.append(group_hint(finder, used={*text, *own_columns.values(), label, weight}))
    return ColumnChoice(
        texts,
        label,
        row_id,
        weight,
        group,
        time,
        kept={table.names[position] or f"column_{position + 1}": position for position in kept},
        to_remember=_to_remember(finder, settings, text, given_label),
        notes=list(filter(None, notes)),
    )


def _has_one_text(table: Table) -> bool:
    return table.has_fixed_columns or len(table.names) == 1


def _guess_text_and_label(
    finder: ColumnFinder, request: ReadRequest, text: list[int], label: int | None
) -> tuple[list[int], int | None]:
    """Fill in what was not given. Labels are sought even where unused, so that they are not taken for text."""
    needs_text = JOINED_TEXT in request.block_columns
    if label is None and (remembered := request.remembered_columns.label_column):
        label = finder.take_if_only([at for at in finder.locate_remembered([remembered]) if at not in text])
    if needs_text and not text:
        text = finder.text_by_name()
    if label is None:
        by_name = finder.free_columns_called(["label", "labels"]) or finder.free_columns_called(LABEL_NAMES)
        label = finder.take_if_only(by_name or finder.labels_by_content(text_is_known=bool(text)))
    if needs_text and not text:
        text = finder.text_by_content()
    if label is None and request.labels == "required":
        raise finder.no_labels_error()
    if label in text:
        raise finder.error("the text and the labels are the same column", "Positions count from 1.")
    return text, label


def _to_remember(
    finder: ColumnFinder, settings: DataSettings, text: list[int], given_label: int | None
) -> DataSettings:
    would_be_found_again = all(finder.simple_names[at] in ("", *TEXT_NAMES, *TITLE_NAMES) for at in text)
    return DataSettings(
        text_column=tuple(map(finder.reference, text)) if settings.text_column or not would_be_found_again else (),
        label_column=None if given_label is None else finder.reference(given_label),
        label_separator=settings.label_separator,
    )


def _note(finder: ColumnFinder, request: ReadRequest, text: list[int], label: int | None) -> str:
    table, source, settings = finder.table, finder.source, request.settings
    if _has_one_text(table) and any(name != JOINED_TEXT for name in request.block_columns):
        return f"{source} has one text for each row, so every block of the vectorizer reads that text."
    if table.has_fixed_columns:
        return f"{source}: {table.description}." if table.description else ""
    nothing_guessed = (settings.text_column or not text) and (settings.label_column or label is None)
    is_obvious = set(finder.simple_names) <= {"text", "label", "id"}
    if not table.is_uncertain and (nothing_guessed or is_obvious):
        return ""
    chosen = f"text from {' + '.join(map(finder.describe, text))}" if text else "text from the blocks' columns"
    if label is not None:
        chosen += f", labels from {finder.describe(label)}"
    return f"{source} ({table.description}): {chosen}." if table.description else f"{source}: {chosen}."
