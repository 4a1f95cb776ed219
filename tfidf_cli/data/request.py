"""What a stage needs from its data."""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from tfidf_cli.data.texts import JOINED_TEXT
from tfidf_cli.frozen import frozen
from tfidf_cli.settings.schema import DataSettings

LabelUse = Literal["required", "optional", "unused"]


@frozen
class Keep:
    """The input columns to copy to the output."""

    columns: tuple[str, ...] = ()
    all: bool = False

    def __bool__(self) -> bool:
        return self.all or bool(self.columns)


@frozen
class ReadRequest:
    settings: DataSettings = field(default_factory=DataSettings)
    labels: LabelUse = "required"
    block_columns: tuple[str, ...] = (JOINED_TEXT,)  # the keys that the `Texts` must have
    keep: Keep = field(default_factory=Keep)
    remembered_columns: DataSettings = field(default_factory=DataSettings)  # from training; used where they exist
    may_hold_out: bool = False  # so a column that looks like groups is worth a note
    answers_each_row: bool = False  # so no row may be skipped, and a pipe's lines are passed on as they arrive

    @property
    def label_separator(self) -> str | None:
        given = self.settings.label_separator
        return self.remembered_columns.label_separator if given is None else given


def keeps_spellings_apart(settings: DataSettings, remembered: DataSettings) -> bool:
    """Whether --exact-labels applies: as given now, or else as in training."""
    return bool(remembered.exact_labels if settings.exact_labels is None else settings.exact_labels)
