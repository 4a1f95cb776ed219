"""Choosing the columns to read: by flag, as in training, by usual name, or by content where that is clear."""

from __future__ import annotations

from tfidf_cli.data.columns.finder import ColumnFinder
from tfidf_cli.data.columns.guessing import guess_labels, refuse_rejected_labels, text_by_content, text_by_name
from tfidf_cli.data.columns.names import TEXT_NAMES, simplified
from tfidf_cli.data.columns.split_hints import group_hint
from tfidf_cli.data.labels import LabelType
from tfidf_cli.data.labels.parsing import LabelRule
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.table import Table
from tfidf_cli.data.texts import JOINED_TEXT, ValueColumn
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.settings.schema import DataSettings


@frozen
class ColumnChoice:
    """Positions of columns, from 0."""

    texts: dict[str, list[int]]  # for each key of `Texts`, the columns to join
    labels: list[int]  # none if they are absent or unused
    label_names: tuple[str, ...]
    labels_are_guessed: bool
    label_rule: LabelRule
    label_type: LabelType
    id: int | None
    weight: int | None
    group: int | None
    time: int | None
    kept: dict[str, int]
    to_remember: DataSettings  # what a vectorizer should look for first in later files
    notes: list[str]  # what was guessed, unless it goes without saying, and any hint

    @property
    def wanted(self) -> list[int]:
        """The columns whose text is needed."""
        text = [position for positions in self.texts.values() for position in positions]
        others = [position for position in (self.id, self.weight, self.group, self.time) if position is not None]
        return sorted({*text, *self.labels, *others})


def choose_columns(table: Table, request: ReadRequest, source: str) -> ColumnChoice:
    finder, settings = ColumnFinder(table, source), request.settings
    uses_labels = request.labels != "unused"

    block_positions = _columns_of_blocks(finder, request)
    text = [finder.locate(name, "--text-column") for name in settings.text_column]
    text = text or finder.locate_remembered_text(request.remembered_columns.text_column)
    # One config serves all stages, but new data has no label.
    named = [finder.locate(name, "--label-column") for name in settings.label_column if uses_labels or finder.has(name)]
    for_training = {"weight": settings.weight_column, "group": settings.group_column, "time": settings.time_column}
    weight, group, time = (
        finder.locate_if_given(reference, f"--{role}-column") if uses_labels else None
        for role, reference in for_training.items()
    )
    row_id = finder.locate_if_given(settings.id_column, "--id-column")
    finder.taken = {
        at for at in (*text, *block_positions.values(), *named, weight, group, time, row_id) if at is not None
    }

    if row_id is None:
        row_id = next(iter(finder.take_if_only(finder.free_columns_called(["id"]))), None)
    known_labels = named or _labels_known_otherwise(finder, request)
    text, labels = _guess_text_and_labels(finder, request, text, known_labels)
    labels = labels if uses_labels else []
    if labels and not known_labels:
        refuse_rejected_labels(finder)
    texts = {name: [position] for name, position in block_positions.items()}
    if JOINED_TEXT in request.block_columns:
        texts[JOINED_TEXT] = text
    samples = [[row[position] for row in table.sample] for position in labels]
    rule = LabelRule.infer(samples, list(map(finder.reference, labels)), request.label_separator, source)
    notes = [_note(finder, request, text, labels), rule.description and f"{source}: {rule.description}."]
    if request.may_hold_out and group is None and time is None:
        notes.append(group_hint(finder, used={*text, *block_positions.values(), *labels, weight}))
    return ColumnChoice(
        texts,
        labels,
        label_names=tuple(table.names[position] for position in labels),
        labels_are_guessed=not known_labels and not table.has_fixed_columns,
        label_rule=rule,
        label_type=table.python_types[labels[0]] if labels and table.python_types else "str",
        id=None if request.keep.all and request.answers_each_row else row_id,
        weight=weight,
        group=group,
        time=time,
        kept=_kept_columns(finder, request),
        to_remember=_to_remember(finder, settings, text, named),
        notes=list(filter(None, notes)),
    )


def _has_one_text(table: Table) -> bool:
    return table.has_fixed_columns or len(table.names) == 1


def _columns_of_blocks(finder: ColumnFinder, request: ReadRequest) -> dict[str, int]:
    """Where a row is one text, every block reads that, unless it is just one of the columns that they name."""
    names = [name for name in request.block_columns if name != JOINED_TEXT]
    table = finder.table
    if missing := [name for name in names if isinstance(name, ValueColumn) and not finder.has(name)]:
        raise finder.error(f"a block reads the column {missing[0]!r}", "Add it. Its cells may be empty.")
    if table.has_fixed_columns or (len(table.names) == 1 and not any(map(finder.has, set(names) - {"text"}))):
        return dict.fromkeys(names, 0)
    return {name: finder.locate(name, "a block's column") for name in names}


def _labels_known_otherwise(finder: ColumnFinder, request: ReadRequest) -> list[int]:
    """Those that the format marks, or that were named in training."""
    position = finder.table.label_position
    known = finder.locate_remembered(request.remembered_columns.label_column) if position is None else [position]
    if not finder.taken.isdisjoint(known):
        return []
    finder.taken.update(known)
    return known


def _guess_text_and_labels(
    finder: ColumnFinder, request: ReadRequest, text: list[int], labels: list[int]
) -> tuple[list[int], list[int]]:
    """Fill in what was not given. Labels are sought even where unused, so that they are not taken for text."""
    lacks_text = JOINED_TEXT in request.block_columns and not text
    if lacks_text:
        text = text_by_name(finder)
    labels = labels or guess_labels(finder, text_is_known=bool(text) or JOINED_TEXT not in request.block_columns)
    if lacks_text:
        text = text or text_by_content(finder)
        _check_text_matches_training(finder, text, request.remembered_columns.text_column)
    if not labels and request.labels == "required":
        raise finder.no_labels_error()
    if set(labels) & set(text):
        raise finder.error("the text and the labels are the same column", "Positions count from 1.")
    return text, labels


def _check_text_matches_training(finder: ColumnFinder, text: list[int], remembered: tuple[str, ...]) -> None:
    """Refuse text that was guessed for lack of training's columns, unless it is clearly the same kind of text."""
    names = [finder.simple_names[position] for position in text]
    if not remembered or _has_one_text(finder.table) or names == ["text"]:
        return
    are_synonyms = all(name in TEXT_NAMES for name in (*names, *map(simplified, remembered)))
    one_side_has_no_names = not any(names) or all(map(str.isdecimal, remembered))
    if len(text) < len(remembered) or not (are_synonyms or one_side_has_no_names):
        raise finder.error(
            f"training read the text from {quoted_list(remembered)}", "Add what is missing, or pass --text-column."
        )


def _kept_columns(finder: ColumnFinder, request: ReadRequest) -> dict[str, int]:
    table = finder.table
    positions = [finder.locate(name, "--keep") for name in request.keep.columns]
    if request.keep.all:
        positions = [*(table.top_level_columns or range(finder.width)), *positions]
    kept: dict[str, int] = {}
    for position in dict.fromkeys(positions):
        number, name = position + table.first_number, table.names[position]
        kept[f"{name or 'column'}_{number}" if not name or name in kept else name] = position
    return kept


def _to_remember(finder: ColumnFinder, settings: DataSettings, text: list[int], named: list[int]) -> DataSettings:
    goes_without_saying = len(text) == 1 and finder.simple_names[text[0]] in ("", "text")
    return DataSettings(
        text_column=tuple(map(finder.reference_to_remember, text))
        if settings.text_column or not goes_without_saying
        else (),
        label_column=tuple(map(finder.reference_to_remember, named)),
        label_separator=settings.label_separator,
        exact_labels=settings.exact_labels,
    )


def _note(finder: ColumnFinder, request: ReadRequest, text: list[int], labels: list[int]) -> str:
    table, source, settings = finder.table, finder.source, request.settings
    if _has_one_text(table) and any(name != JOINED_TEXT for name in request.block_columns):
        return f"{source} has one text for each row, so every block of the vectorizer reads that text."
    if table.has_fixed_columns:
        return f"{source}: {table.description}." if table.description else ""
    nothing_guessed = (settings.text_column or not text) and (settings.label_column or not labels)
    is_obvious = set(finder.simple_names) <= {"text", "label", "id"}
    if not table.is_uncertain and (nothing_guessed or is_obvious):
        return ""
    chosen = f"text from {' + '.join(map(finder.describe, text))}" if text else "text from the blocks' columns"
    if labels:
        chosen += f", labels from {finder.describe(labels[0]) if len(labels) == 1 else f'{len(labels)} columns'}"
    return f"{source} ({table.description}): {chosen}." if table.description else f"{source}: {chosen}."
