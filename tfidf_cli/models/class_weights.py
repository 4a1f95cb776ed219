"""How much each class weighs in training."""

from __future__ import annotations

from functools import partial

import numpy as np

from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Doubles
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.settings.schema import ClassifierSettings


@frozen
class ClassBalance:
    class_totals: Doubles  # the summed weight of each class's rows, before class weights
    total: float  # the summed weight of all rows
    rows: int  # whose weight is not 0
    class_weights: Doubles  # from --class-weight

    @classmethod
    def of(cls, training: TrainingSet, settings: ClassifierSettings) -> ClassBalance:
        sums = list(training.map(partial(_sum_weights, classes=len(training.labels))))
        of_classes, totals, rows = zip(*sums, strict=True)
        class_totals, total = np.sum(of_classes, axis=0), sum(totals)
        if not total:
            raise DataError("Every row has the weight zero. Check --weight-column.")
        return cls(class_totals, total, sum(rows), class_weights(settings, training.labels, class_totals, total))

    @property
    def weighted_totals(self) -> Doubles:
        return self.class_totals * self.class_weights


def class_weights(settings: ClassifierSettings, labels: LabelSpace, class_totals: Doubles, total: float) -> Doubles:
    """With "balanced", all classes weigh the same or, if rows have several labels, each as much as its negatives."""
    weights = np.ones(len(labels))
    if settings.class_weight == "balanced":
        wanted = np.maximum(total - class_totals, 1e-9) if labels.multi_label else total / len(labels)
        np.divide(wanted, class_totals, out=weights, where=class_totals > 0)
    elif isinstance(settings.class_weight, dict):
        for name, weight in settings.class_weight.items():
            weights[labels.position_of(name, "--class-weight")] = weight
    return weights


def sum_by_class(labels: IntLists, row_weights: np.ndarray, classes: int) -> Doubles:
    return np.bincount(labels.items, row_weights[labels.row_of_each_item()], classes).astype(np.float64)


def _sum_weights(shard: Shard, classes: int) -> tuple[Doubles, float, int]:
    total = float(shard.weights.sum(dtype=np.float64))
    return sum_by_class(shard.labels, shard.weights, classes), total, int(np.count_nonzero(shard.weights))
