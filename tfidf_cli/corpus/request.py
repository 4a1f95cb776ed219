"""What a stage wants from its data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from tfidf_cli.settings.schema import DataSettings

Need = Literal["required", "optional", "unused"]


@dataclass(frozen=True)
class Request:
    settings: DataSettings = field(default_factory=DataSettings)
    labels: Need = "required"
    columns: tuple[str, ...] = ("",)  # the text of each block: a column, or "" for the joined text
    keep: tuple[str, ...] = ()
    habit: DataSettings = field(default_factory=DataSettings)  # columns from training, used where they exist
    live: bool = False  # answer a pipe's lines as they arrive
