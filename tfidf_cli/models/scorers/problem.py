"""What the solvers minimise: |W|²/2 + C sum_i weight_i loss(x_i W + b, y_i), as in scikit-learn.

W is shaped (term, column of scores). The logistic losses leave the intercepts b unpenalised, and the SVM penalises
them like any other weight. The SVM and multi-label models treat each class as a yes-or-no problem of its own.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.models.class_weights import ClassBalance
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Array, Doubles, Floats, Floats2D, Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.kernels.dual import LOGISTIC, SOFTMAX, SQUARED_HINGE
from tfidf_cli.settings.schema import ClassifierSettings

CLASSES_PER_PROBLEM = 64  # yes-or-no problems are solved in groups, whose weights stay in cache


@frozen
class Problem:
    loss: int
    column_of_class: Longs  # -1 for a class that is a negative in every column
    class_weights: Doubles | None  # for each class, what multiplies the weight of its rows in all columns
    positive_weights: Doubles  # for each column, what multiplies the weight of its positive rows in that column
    positive_totals: Doubles  # for each column, the summed weight of its positive rows
    negative_totals: Doubles

    @property
    def score_columns(self) -> int:
        return len(self.positive_weights)

    @property
    def penalises_intercepts(self) -> bool:
        return self.loss == SQUARED_HINGE

    def targets(self, shard: Shard) -> tuple[IntLists, Floats]:
        """The columns in which each row is a positive, and each row's weight."""
        weights: Array = shard.weights
        if self.class_weights is not None:
            weights = weights * self.class_weights[shard.labels.items]
        return shard.labels.renumbered(self.column_of_class), weights.astype(np.float32)


@frozen
class Solution:
    weights: Floats2D
    intercepts: Floats
    gap: float  # an estimate of how far the objective is above its minimum
    objective: float
    passes: int

    @property
    def relative_gap(self) -> float:
        return self.gap / max(self.objective, 1e-30)

    @classmethod
    def side_by_side(cls, parts: Sequence[Solution]) -> Solution:
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.hstack([part.weights for part in parts]),
            np.concatenate([part.intercepts for part in parts]),
            gap=sum(part.gap for part in parts),
            objective=sum(part.objective for part in parts),
            passes=max(part.passes for part in parts),
        )


def independent_problems(training: TrainingSet, settings: ClassifierSettings) -> list[Problem]:
    """Problems whose columns, side by side, are the scorer's."""
    balance, classes = ClassBalance.of(training, settings), len(training.labels)
    totals = balance.weighted_totals
    yes_or_no_loss = SQUARED_HINGE if settings.classifier == "svm" else LOGISTIC
    if training.labels.is_binary:
        return [Problem(yes_or_no_loss, np.array([-1, 0]), balance.class_weights, np.ones(1), totals[1:], totals[:1])]
    if settings.classifier == "logistic" and not training.labels.multi_label:
        others = totals.sum() - totals
        return [Problem(SOFTMAX, np.arange(classes), balance.class_weights, np.ones(classes), totals, others)]
    problems = []
    for group in np.array_split(np.arange(classes), math.ceil(classes / CLASSES_PER_PROBLEM)):
        column_of_class = np.full(classes, -1)
        column_of_class[group] = np.arange(len(group))
        others = balance.total - balance.class_totals[group]
        problems.append(
            Problem(yes_or_no_loss, column_of_class, None, balance.class_weights[group], totals[group], others)
        )
    return problems
