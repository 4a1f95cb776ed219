"""What a solver minimises: |W|²/2 + C sum_i weight_i loss(x_i W + b, y_i), as in scikit-learn.

The logistic losses leave the intercept b unpenalised; the SVM penalises it like any other weight. Two
classes share one column of weights. The SVM and multi-label models treat each class as its own problem.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.errors import DataError, SettingError, suggestion
from tfidf_cli.kernels.dual import LOGISTIC, SOFTMAX, SQUARED_HINGE
from tfidf_cli.models.examples import Examples, Shard
from tfidf_cli.native import Doubles, Floats
from tfidf_cli.settings.schema import ClassifierSettings

CLASSES_PER_PROBLEM = 64  # separate classes are solved in groups, whose weights stay in cache


@dataclass(frozen=True)
class Balance:
    """How much each class weighs."""

    masses: Doubles  # the summed weight of each class's rows, before class weights
    total: float
    class_weights: Doubles

    @classmethod
    def of(cls, examples: Examples, settings: ClassifierSettings) -> Balance:
        *_, total = sums = np.sum(list(examples.map(_masses, len(examples.classes))), axis=0)
        if not total:
            raise DataError("Every row has the weight 0. Check --weight-column.")
        masses = sums[:-1]
        fair_share = np.maximum(total - masses, 1e-9) if examples.multi_label else total / len(masses)
        return cls(masses, float(total), class_weights(settings, examples.classes, masses, fair_share))


def class_weights(settings: ClassifierSettings, classes: list[str], masses: Doubles, fair_share: Any) -> Doubles:
    weights = np.ones(len(classes))
    if settings.class_weight == "balanced":
        np.divide(fair_share, masses, out=weights, where=masses > 0)
    elif isinstance(settings.class_weight, dict):
        for name, weight in settings.class_weight.items():
            weights[place_of(name, classes, "--class-weight")] = weight
    return weights


def _masses(shard: Shard, classes: int) -> Doubles:
    masses = np.bincount(shard.labels.items, shard.weights[shard.labels.owners()], classes)
    return np.append(masses, shard.weights.sum(dtype=np.float64))


def place_of(label: str, classes: list[str], flag: str) -> int:
    if label not in classes:
        raise SettingError(f"{flag} names {label!r}, which is not one of the labels. {suggestion(label, classes)}")
    return classes.index(label)


@dataclass(frozen=True)
class Problem:
    loss: int
    columns: np.ndarray  # for each class, its column in this problem or -1
    row_weights: Doubles | None  # for each class, what multiplies the weight of its rows
    boosts: Doubles  # for each column, what multiplies the weight of its own rows in that column alone
    own_masses: Doubles  # for each column, the weight of its own rows
    other_masses: Doubles

    @property
    def width(self) -> int:
        return len(self.boosts)

    def targets(self, shard: Shard) -> tuple[Lists, Floats]:
        """Each row's columns, and its weight."""
        weights = shard.weights if self.row_weights is None else shard.weights * self.row_weights[shard.labels.items]
        return shard.labels.renumbered(self.columns), weights.astype(np.float32)


def problems_of(examples: Examples, settings: ClassifierSettings) -> list[Problem]:
    """Independent problems, whose columns side by side are the model's."""
    balance, count = Balance.of(examples, settings), len(examples.classes)
    is_svm, weighted = settings.classifier == "svm", balance.masses * balance.class_weights
    separate_loss = SQUARED_HINGE if is_svm else LOGISTIC
    if count == 2 and not examples.multi_label:
        return [
            Problem(separate_loss, np.array([-1, 0]), balance.class_weights, np.ones(1), weighted[1:], weighted[:1])
        ]
    if not is_svm and not examples.multi_label:
        return [
            Problem(
                SOFTMAX, np.arange(count), balance.class_weights, np.ones(count), weighted, weighted.sum() - weighted
            )
        ]
    problems = []
    for group in np.array_split(np.arange(count), -(-count // CLASSES_PER_PROBLEM)):
        columns = np.full(count, -1)
        columns[group] = np.arange(len(group))
        others = balance.total - balance.masses[group]
        problems.append(Problem(separate_loss, columns, None, balance.class_weights[group], weighted[group], others))
    return problems
