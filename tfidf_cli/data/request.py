"""What a stage needs from its data."""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from tfidf_cli.data.texts import JOINED_TEXT
from tfidf_cli.frozen import frozen
from tfidf_cli.settings.schema import DataSettings

LabelUse = Literal["required", "optional", "unused"]


@frozen
class ReadRequest:
    settings: DataSettings = field(default_factory=DataSettings)
    labels: LabelUse = "required"
    block_columns: tuple[str, ...] = (JOINED_TEXT,)  # the keys that the `Texts` must have
    keep: tuple[str, ...] = ()  # columns to copy to the output
    remembered_columns: DataSettings = field(default_factory=DataSettings)  # from training; used where they exist
    may_hold_out: bool = False  # so a column that looks like groups is worth a note
    line_by_line: bool = False  # pass on a pipe's lines as they arrive
