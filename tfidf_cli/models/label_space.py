"""The classes of a task, and how they map to columns of scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfidf_cli.data.labels import LabelSummary, LabelType
from tfidf_cli.data.labels.checks import choose_classes
from tfidf_cli.errors import SettingError
from tfidf_cli.phrases import suggest
from tfidf_cli.runtime.array_types import Floats2D, Longs
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.settings.schema import DataSettings


@dataclass(frozen=True)
class LabelSpace:
    classes: list[str]
    multi_label: bool
    type: LabelType = "str"

    @classmethod
    def choose(cls, parts: Sequence[LabelSummary], settings: DataSettings) -> LabelSpace:
        """For training on rows with these labels. See `choose_classes`."""
        labels = LabelSummary.merge(parts)
        return cls(choose_classes(labels, settings), labels.multi_label, labels.type)

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def is_binary(self) -> bool:
        """As in scikit-learn, two exclusive classes share one column of scores, which is positive for the second."""
        return len(self.classes) == 2 and not self.multi_label

    @property
    def score_columns(self) -> int:
        return 1 if self.is_binary else len(self.classes)

    def class_scores(self, scores: Floats2D | ClassTable) -> ClassTable:
        """From what a scorer gives. The first of two classes that share a column scores 0."""
        if isinstance(scores, ClassTable):
            return scores
        return ClassTable(
            np.concatenate([np.zeros(scores.shape, scores.dtype), scores], axis=1) if self.is_binary else scores,
            len(self),
        )

    def column_and_sign(self, position: int) -> tuple[int, int]:
        """The column of scores for the class at this position, and -1 if a high score there counts against it."""
        columns, signs = self.columns_and_signs(np.array([position]))
        return int(columns[0]), int(signs[0])

    def columns_and_signs(self, positions: Longs) -> tuple[Longs, Longs]:
        if self.is_binary:
            return np.zeros_like(positions), np.where(positions == 1, 1, -1)
        return positions, np.ones_like(positions)

    def position_of(self, label: str, flag: str) -> int:
        """The position of a class that the user named in this flag."""
        if label not in self.classes:
            raise SettingError(
                f"{flag} names {label!r}, which is not one of the labels. {suggest(label, self.classes)}"
            )
        return self.classes.index(label)
