"""What every kind of scorer must do, and what it may also offer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar, Protocol, Self, runtime_checkable

import numpy as np

from tfidf_cli.artifacts.reader import Artifact
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.frozen import frozen
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.runtime.array_types import Array, Doubles, Floats, Floats2D, Longs, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.settings.schema import ClassifierSettings

Scores = Floats2D | ClassTable


class Scorer(Protocol):
    kind: ClassVar[str]  # saved in the model, to find this class again

    @classmethod
    def fit_path(
        cls, training: TrainingSet, settings: ClassifierSettings, C_values: Sequence[float], rough: bool
    ) -> Iterator[Fit]:
        """One fit for each of these rising values of C. A `rough` fit only scores held-out rows, and may stop early."""

    def scores(self, rows: SparseMatrix) -> Scores:
        """Like scikit-learn's `decision_function`, with `LabelSpace.score_columns` columns, or else shortlists."""

    def saved(self) -> Contents: ...

    @classmethod
    def load(cls, saved: Artifact, width: int, labels: LabelSpace) -> Self:
        """The reverse of `saved`. It must `require` every length and index that `scores` relies on."""


@frozen
class Fit:
    scorer: Scorer
    gap: float = 0.0  # how far the objective is estimated to be above its minimum, as a share of the objective
    passes: int = 0  # over the training rows, if the method iterates


@runtime_checkable
class HasCoefficients(Protocol):
    """A scorer that `explain` can take apart: a score is an intercept plus a contribution from each term."""

    def intercept(self, column: int) -> float: ...

    def coefficients(self, column: int) -> tuple[Array, Floats]:
        """The terms that have a weight in this column of scores, and how strongly each raises it."""

    def contributions(self, rows: SparseMatrix, columns: Longs) -> Doubles:
        """What each stored value adds to one column of scores, which is given for each row."""


@runtime_checkable
class PrunableScorer(Scorer, Protocol):
    """A scorer that --max-size works with."""

    def squared_weights(self) -> Floats:
        """For each term, the sum of its squared weights."""

    def truncated(self, kept: Mask) -> Self:
        """As large as it would be with only these terms. It is used only to measure the size of the file."""

    def compact(self) -> Self:
        """In the precision in which a small file holds it."""


def rounded_to_half(values: Array) -> Array:
    """The float32 values that survive being saved as float16."""
    largest = float(np.finfo(np.float16).max)
    return np.clip(values, -largest, largest).astype(np.float16).astype(np.float32)
