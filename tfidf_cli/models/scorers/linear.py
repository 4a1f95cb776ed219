"""The dense linear scorer: logistic regression and the linear SVM."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, require
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.frozen import frozen
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers.protocol import Fit, rounded_to_half
from tfidf_cli.models.scorers.solving import solve_path
from tfidf_cli.models.scorers.term_weights import apply_term_weights, with_term_weights
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.runtime.array_types import Array, Doubles, Floats, Floats2D, Longs, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix, pad_classes
from tfidf_cli.settings.schema import ClassifierSettings


@frozen
class LinearScorer:
    kind: ClassVar[str] = "linear"

    weights: Floats2D  # (term, column of scores): the transpose of scikit-learn's `coef_`
    intercepts: Floats
    term_weights: Floats | None = None  # naive Bayes factors that scale each row before it is scored
    half_precision: bool = False  # the weights are saved as float16

    @classmethod
    def fit_path(
        cls, training: TrainingSet, settings: ClassifierSettings, C_values: Sequence[float], rough: bool
    ) -> Iterator[Fit]:
        training, term_weights = with_term_weights(training, settings)
        for solution in solve_path(training, settings, C_values, rough):
            yield Fit(cls(solution.weights, solution.intercepts, term_weights), solution.relative_gap, solution.passes)

    def scores(self, rows: SparseMatrix) -> Floats2D:
        return self._inputs(rows).dot(self._padded_weights, len(self.intercepts)) + self.intercepts

    def _inputs(self, rows: SparseMatrix) -> SparseMatrix:
        return rows if self.term_weights is None else apply_term_weights(rows, self.term_weights)

    @cached_property
    def _padded_weights(self) -> Floats2D:
        return pad_classes(self.weights)

    def intercept(self, column: int) -> float:
        return float(self.intercepts[column])

    def coefficients(self, column: int) -> tuple[Array, Floats]:
        weights = self.weights[:, column]
        return np.arange(len(weights)), weights if self.term_weights is None else weights * self.term_weights

    def contributions(self, rows: SparseMatrix, columns: Longs) -> Doubles:
        weights = self.weights[rows.columns, np.repeat(columns, rows.lengths)]
        return np.multiply(self._inputs(rows).values, weights, dtype=np.float64)

    def squared_weights(self) -> Floats:
        return np.einsum("ij,ij->i", self.weights, self.weights)

    def truncated(self, kept: Mask) -> Self:
        terms = np.count_nonzero(kept)
        term_weights = None if self.term_weights is None else self.term_weights[:terms]
        return replace(self, weights=self.weights[:terms], term_weights=term_weights)

    def compact(self) -> Self:
        term_weights = None if self.term_weights is None else rounded_to_half(self.term_weights)
        return replace(self, weights=rounded_to_half(self.weights), term_weights=term_weights, half_precision=True)

    def saved(self) -> Contents:
        precision = np.float16 if self.half_precision else np.float32
        arrays: dict[str, Array] = {
            "weights": self.weights.astype(precision, copy=False),
            "intercepts": self.intercepts,
        }
        if self.term_weights is not None:
            arrays["term_weights"] = self.term_weights.astype(precision)
        return Contents(arrays=arrays)

    @classmethod
    def load(cls, saved: Artifact, width: int, labels: LabelSpace) -> Self:
        weights, intercepts = saved.array("weights", np.float32, dimensions=2), saved.array("intercepts", np.float32)
        term_weights = saved.array("term_weights", np.float32) if "term_weights" in saved else None
        require(weights.shape == (width, labels.score_columns), "the shape of the weights")
        require(len(intercepts) == labels.score_columns, "the number of intercepts")
        require(term_weights is None or len(term_weights) == width, "the number of term weights")
        return cls(weights, intercepts, term_weights, half_precision=saved.stream("weights").dtype == np.float16)
