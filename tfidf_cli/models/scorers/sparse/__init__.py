"""Logistic regression for thousands of classes, whose size and cost follow the data and not terms times classes.

A term has weights only for the classes in whose centroids it is strongest (`centroids`). Those weights are fitted by
stochastic gradient descent (`descent`), and then a share of the centroids is added, which helps classes with few rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, require
from tfidf_cli.artifacts.writer import Contents, in_smallest_type
from tfidf_cli.frozen import frozen
from tfidf_cli.models.class_weights import ClassBalance
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers.protocol import Fit, Scores, rounded_to_half
from tfidf_cli.models.scorers.sparse.centroids import strongest_centroid_entries
from tfidf_cli.models.scorers.sparse.descent import PASSES, Descent
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.runtime.array_types import Array, Doubles, Floats, Ints, Longs, Mask
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import all_in_range, offsets_of, pack_pairs
from tfidf_cli.runtime.kernels.sparse import RowProduct, shortlist
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.settings.schema import SHORTLIST_SIZE, ClassifierSettings

# How much of the centroids is added, as a multiple of C. Both were chosen by cross-validation.
CENTROID_SHARE, MULTI_LABEL_CENTROID_SHARE = 0.25, 0.8
SMALLEST_WEIGHT = 0.005  # as a multiple of C; smaller ones are dropped
TIE_BREAK = 1e-4  # so that the answer, such as the commonest class for unknown words, is also the most probable


@frozen
class SparseScorer:
    kind: ClassVar[str] = "sparse"

    weights: SparseMatrix  # (term, class), in half precision
    shared_intercept: float
    default_classes: Ints  # the commonest, in order, for rows whose terms point to few classes
    labels: LabelSpace

    @classmethod
    def fit_path(
        cls, training: TrainingSet, settings: ClassifierSettings, C_values: Sequence[float], rough: bool
    ) -> Iterator[Fit]:
        labels, balance = training.labels, ClassBalance.of(training, settings)
        centroids = strongest_centroid_entries(training, labels_per_row=balance.class_totals.sum() / balance.total)
        descent = Descent.of(balance, labels, settings.seed)
        commonest = np.argsort(-balance.class_totals, kind="stable")[:SHORTLIST_SIZE].astype(np.int32)
        centroid_share = MULTI_LABEL_CENTROID_SHARE if labels.multi_label else CENTROID_SHARE
        for C in C_values:
            strength = np.float32(C * balance.total / balance.rows)  # heavier rows act like a higher C
            values = descent.fit(training, centroids, C) + centroid_share * strength * centroids.values
            weights = replace(centroids, values=rounded_to_half(values)).where(
                np.abs(values) > SMALLEST_WEIGHT * strength
            )
            yield Fit(cls(weights, descent.intercept, commonest, labels), passes=PASSES)

    def scores(self, rows: SparseMatrix) -> Scores:
        size, class_count = len(self.default_classes), len(self.labels)
        classes, scores = np.zeros((len(rows), size), np.int32), np.empty((len(rows), size + 1), np.float32)
        shortlist(rows, self.weights, self.default_classes, RowProduct.empty(class_count), classes.ravel(), scores)
        scores[scores[:, 0] == scores[:, 1], 0] += TIE_BREAK
        table = ClassTable(scores + np.float32(self.shared_intercept), class_count, classes)
        if size < class_count:
            return table
        dense = table.to_dense()  # with so few classes, all are listed
        return dense[:, 1:] - dense[:, :1] if self.labels.is_binary else dense

    def intercept(self, column: int) -> float:
        return self.shared_intercept

    def coefficients(self, column: int) -> tuple[Array, Floats]:
        own = self._by_column[column : column + 1]
        return own.columns, own.values

    def contributions(self, rows: SparseMatrix, columns: Longs) -> Doubles:
        index, weights = self._weight_index
        places = index.find(pack_pairs(np.repeat(columns, rows.lengths), rows.columns.astype(np.int64)))
        return np.multiply(rows.values, weights[places], dtype=np.float64)

    @cached_property
    def _weight_index(self) -> tuple[HashIndex[Longs], Floats]:
        """Finds a weight by (column of scores, term). The last weight is 0, for a pair that is not found."""
        stored = self._by_column
        pairs = pack_pairs(stored.pattern.row_of_each_item(), stored.columns.astype(np.int64))
        return HashIndex(pairs), np.append(stored.values, np.float32(0))

    @cached_property
    def _by_column(self) -> SparseMatrix:
        """Shaped (column of scores, term)."""
        by_class = self.weights.to_scipy(len(self.labels)).T.tocsr()
        return SparseMatrix.from_scipy(by_class[1] - by_class[0] if self.labels.is_binary else by_class)

    def squared_weights(self) -> Floats:
        return self.weights.squared_norms()

    def truncated(self, kept: Mask) -> Self:
        return replace(self, weights=self.weights[kept])

    def compact(self) -> Self:
        return self

    def saved(self) -> Contents:
        arrays = {
            "weights": self.weights.values.astype(np.float16),
            "weight_classes": in_smallest_type(self.weights.columns),
            "weights_per_term": in_smallest_type(self.weights.lengths),
            "default_classes": self.default_classes,
        }
        return Contents({"intercept": self.shared_intercept}, arrays)

    @classmethod
    def load(cls, saved: Artifact, width: int, labels: LabelSpace) -> Self:
        values, classes = saved.array("weights", np.float32), saved.array("weight_classes", np.int32)
        lengths, default_classes = saved.array("weights_per_term", np.int64), saved.array("default_classes", np.int32)
        require(len(lengths) == width and all_in_range(lengths, 0, len(labels) + 1), "the number of a term's weights")
        require(lengths.sum() == len(values) == len(classes), "the number of weights")
        require(all_in_range(classes, 0, len(labels)) and all_in_range(default_classes, 0, len(labels)), "a class")
        require(
            len(default_classes) == len(set(default_classes)) == min(SHORTLIST_SIZE, len(labels)),
            "the list of default classes",
        )
        weights = SparseMatrix(values, classes, offsets_of(lengths))
        return cls(weights, float(np.float32(saved.header["intercept"])), default_classes, labels)
