"""Scoring a model on labelled data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfidf_cli.corpus.batch import Batch, Texts, noting
from tfidf_cli.errors import listing
from tfidf_cli.features.inputs import Data, parts_for
from tfidf_cli.models.model import Model
from tfidf_cli.native import Flags
from tfidf_cli.notes import plural, warn
from tfidf_cli.parallel.workers import Workers
from tfidf_cli.scoring.metrics import Scorecard
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.prediction import predict_part

MISTAKES = 20


@dataclass(frozen=True)
class Mistake:
    texts: dict[str, list[str]]  # one text for each column that the vectorizer reads
    labels: list[str]
    predicted: str
    confidence: float


@dataclass(frozen=True)
class Judged:
    predictions: Predictions
    mistakes: list[Mistake] = field(default_factory=list)


@dataclass(frozen=True)
class Evaluation:
    report: dict[str, Any]
    mistakes: list[Mistake]  # the most confident, if they were asked for
    packed_right: list[tuple[np.ndarray, int]]  # a bit for each row

    @property
    def right(self) -> Flags:
        return np.concatenate([np.unpackbits(bits, count=rows) for bits, rows in self.packed_right]).astype(bool)


def evaluate(workers: Workers, data: Data, config: Config, model: Model, with_mistakes: bool = False) -> Evaluation:
    return summarize(judge(workers, data, config, model, with_mistakes), model)


def judge(
    workers: Workers, data: Data, config: Config, model: Model, with_mistakes: bool = False
) -> Iterable[Batch[Judged]]:
    parts = parts_for(workers, data, replace(config.data, weight_column=None), model.vectorizer, "required")
    return workers.map(predict_part, parts, model, True, with_worst if with_mistakes else judged, activity="Scoring")


def summarize(batches: Iterable[Batch[Judged]], model: Model) -> Evaluation:
    scorecard, right = Scorecard(model.classes, model.multi_label), []
    mistakes: list[Mistake] = []
    for batch in noting(batches):
        assert batch.labels is not None
        rights = scorecard.add(batch.content.predictions, batch.labels)
        right.append((np.packbits(rights), len(rights)))
        mistakes = sorted([*mistakes, *batch.content.mistakes], key=lambda each: -each.confidence)[:MISTAKES]
    report = scorecard.report()
    if unseen := report["unseen_labels"]:
        warn(
            f"Labels not seen in training count as errors, in {plural(sum(unseen.values()), 'row')}: {listing(unseen)}."
        )
    return Evaluation(report, mistakes, right)


def judged(batch: Batch[Predictions], texts: Texts | None) -> Batch[Judged]:
    return batch.holding(Judged(batch.content))


def with_worst(batch: Batch[Predictions], texts: Texts | None) -> Batch[Judged]:
    predictions, labels = batch.content, batch.labels
    assert labels is not None
    if texts is None:
        return judged(batch, texts)
    is_right = labels.among(predictions.classes).grid(len(predictions.classes))[range(len(labels)), predictions.best]
    wrong, confidence = np.flatnonzero(~is_right), predictions.confidence
    mistakes = [
        Mistake(
            {name: column[row : row + 1].tolist() for name, column in texts.columns.items()},
            labels[row : row + 1].tolist()[0],
            predictions.classes[predictions.best[row]],
            float(confidence[row]),
        )
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:MISTAKES]]
    ]
    return batch.holding(Judged(predictions, mistakes))
