"""Choosing the text and label columns: by flag, by usual name, or by shape where only one reading is sensible."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

from tfidf_cli.corpus.batch import JOINED
from tfidf_cli.corpus.finder import Finder
from tfidf_cli.corpus.header import LABEL_NAMES
from tfidf_cli.corpus.request import Request
from tfidf_cli.corpus.table import Table
from tfidf_cli.settings.schema import DataSettings


@dataclass(frozen=True)
class Choice:
    """Positions of columns, from 0."""

    texts: dict[str, list[int]]  # for each key of `Texts`, the columns to join
    label: int | None
    id: int | None
    weight: int | None
    kept: dict[str, int]
    habit: DataSettings  # what is worth remembering for later files
    remark: str

    @property
    def wanted(self) -> list[int]:
        others = [at for at in (self.label, self.id, self.weight) if at is not None]
        return sorted({*(at for columns in self.texts.values() for at in columns), *others, *self.kept.values()})


def choose_columns(table: Table, request: Request, source: str) -> Choice:
    finder, settings = Finder(table, source), request.settings
    texts = {
        name: [0 if _has_one_text(table) else finder.locate(name, "a block's column")]
        for name in request.columns
        if name
    }
    text = [finder.locate(name, "--text-column") for name in settings.text_column]
    text = text or finder.habitual(request.habit.text_column)
    # One config serves every stage, so it may name a label column that new data lacks.
    lacks_label = request.labels == "unused" and not finder.has(settings.label_column or "")
    given_label = None if lacks_label else finder.optional(settings.label_column, "--label-column")
    weight = None if request.labels == "unused" else finder.optional(settings.weight_column, "--weight-column")
    row_id = finder.optional(settings.id_column, "--id-column")
    finder.taken = {at for at in (*text, *chain(*texts.values()), given_label, weight, row_id) if at is not None}
    if row_id is None:
        row_id = finder.take(finder.named(["id"]))

    text, label = _text_and_label(finder, request, text, given_label)
    habit = DataSettings(
        text_column=finder.references(text) if settings.text_column or not finder.are_usual(text) else (),
        label_column=None if given_label is None else finder.references([given_label])[0],
        label_separator=settings.label_separator,
    )
    label = None if request.labels == "unused" else label
    kept = (finder.locate(name, "--keep") for name in request.keep)
    return Choice(
        texts | ({JOINED: text} if JOINED in request.columns else {}),
        label,
        row_id,
        weight,
        {table.names[at] or f"column_{at + 1}": at for at in kept},
        habit,
        _remark(finder, request, text, label),
    )


def _has_one_text(table: Table) -> bool:
    return table.plain or len(table.names) == 1


def _text_and_label(
    finder: Finder, request: Request, text: list[int], label: int | None
) -> tuple[list[int], int | None]:
    """Fill in what was not given. Labels are sought even where unused, so that they are not taken for text."""
    needs_text = JOINED in request.columns
    if label is None and request.habit.label_column:
        label = finder.take([at for at in finder.habitual([request.habit.label_column]) if at not in text])
    if needs_text and not text:
        text = finder.text_by_name()
    if label is None:
        named = finder.named(["label", "labels"]) or finder.named(LABEL_NAMES)
        label = finder.take(named or finder.labels_by_shape(text))
    if needs_text and not text:
        text = finder.text_by_shape()
    if label is None and request.labels == "required":
        raise finder.no_labels()
    if label in text:
        raise finder.refuse("the text and the labels are the same column", "Positions count from 1.")
    return text, label


def _remark(finder: Finder, request: Request, text: list[int], label: int | None) -> str:
    """What was chosen, unless it goes without saying."""
    table, source, settings = finder.table, finder.source, request.settings
    if _has_one_text(table) and any(request.columns):
        return f"{source} has one text for each row, so every block of the vectorizer reads that text."
    if table.plain:
        return f"{source}: {table.form}." if table.form else ""
    was_told = (settings.text_column or not text) and (settings.label_column or label is None)
    if not table.doubtful and (was_told or set(finder.names) <= {"text", "label", "id"}):
        return ""
    chosen = f"text from {' + '.join(map(finder.describe, text))}" if text else "text from the blocks' columns"
    chosen += "" if label is None else f", labels from {finder.describe(label)}"
    return f"{source}{f' ({table.form})' if table.form else ''}: {chosen}."
