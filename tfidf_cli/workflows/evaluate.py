"""Scoring a model on labelled data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import field, replace
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch, cut_into_smaller_batches, showing_notes
from tfidf_cli.data.request import keeps_spellings_apart
from tfidf_cli.data.texts import Texts
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.model import Model
from tfidf_cli.models.row_sample import count_training_rows
from tfidf_cli.notes import warn
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.runtime.array_types import Bytes, Mask
from tfidf_cli.runtime.handles import Item
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.metrics import MultiLabelMetrics, SingleLabelMetrics
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.scoring.scorecard import Scorecard
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import DataSettings
from tfidf_cli.workflows.inputs import Data, TextsOrRows, open_for_vectorizer, to_rows
from tfidf_cli.workflows.predict import predict_batch

MAX_MISTAKES = 20
NOTABLE_TRAINING_SHARE, MIN_RECOGNISED_ROWS = 0.3, 3  # fair test data repeats some training rows too


@frozen
class Mistake:
    texts: Texts  # of one row
    labels: list[str]
    predicted: str
    confidence: float


@frozen
class Evaluation:
    metrics: SingleLabelMetrics | MultiLabelMetrics = field(metadata=FLATTENED)
    mistakes: list[Mistake] = field(metadata=OMITTED)  # the most confident, if they were asked for
    packed_is_correct: list[tuple[Bytes, int]] = field(metadata=OMITTED)  # for each batch: a bit a row, and its rows

    @property
    def is_correct(self) -> Mask:
        """For each row. Where the model abstains, its best guess counts."""
        return np.concatenate([np.unpackbits(bits, count=rows) for bits, rows in self.packed_is_correct]).astype(bool)


@frozen
class TestedRows:
    predictions: Predictions
    mistakes: list[Mistake]
    training_rows: tuple[int, int]  # see `count_training_rows`


def evaluate(
    workers: Workers,
    data: Data,
    config: Config,
    model: Model,
    with_mistakes: bool = False,
    expects_new_rows: bool = True,
) -> Evaluation:
    batches = open_test_data(workers, data, config, model.vectorizer)
    return summarize(predict_labelled(workers, batches, config, model, with_mistakes), model.labels, expects_new_rows)


def open_test_data(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer
) -> Iterable[Item[LazyBatch[TextsOrRows]]]:
    return open_for_vectorizer(workers, data, for_testing(config.data), vectorizer, "required")


def for_testing(settings: DataSettings) -> DataSettings:
    """Test data need not have the columns that only training reads."""
    return replace(settings, weight_column=None, group_column=None, time_column=None)


def predict_labelled(
    workers: Workers, batches: Iterable[Item[LazyBatch[TextsOrRows]]], config: Config, model: Model, with_mistakes: bool
) -> Iterator[Batch[TestedRows]]:
    spellings = [] if keeps_spellings_apart(config.data, model.vectorizer.remembered_columns) else model.labels.classes
    test = partial(_test_batch, model=model, spellings=spellings, with_mistakes=with_mistakes)
    return workers.map(test, cut_into_smaller_batches(model.rows_at_a_time, batches), "Scoring")


def summarize(batches: Iterable[Batch[TestedRows]], labels: LabelSpace, expects_new_rows: bool = True) -> Evaluation:
    scorecard = Scorecard(labels.classes, labels.multi_label)
    mistakes: list[Mistake] = []
    packed_is_correct, training_rows = [], np.zeros(2, int)
    for batch in showing_notes(batches):
        is_correct = scorecard.add(batch.content.predictions, batch.true_labels)
        packed_is_correct.append((np.packbits(is_correct), len(is_correct)))
        training_rows += batch.content.training_rows
        mistakes = sorted(mistakes + batch.content.mistakes, key=lambda mistake: -mistake.confidence)[:MAX_MISTAKES]
    metrics = scorecard.metrics()
    checked, recognised = training_rows.tolist()
    if expects_new_rows and recognised >= max(MIN_RECOGNISED_ROWS, NOTABLE_TRAINING_SHARE * checked):
        warn(
            f"About {recognised / checked:.0%} of these rows are training rows, so the scores are higher than new text "
            "will get. Use other rows, or the held-out score from `tfidf train`."
        )
    if unseen := metrics.unseen_labels:
        rows = plural(sum(unseen.values()), "row")
        warn(f"Labels not seen in training count as errors, in {rows}: {quoted_list(unseen)}.")
    return Evaluation(metrics, mistakes, packed_is_correct)


def _test_batch(
    lazy: LazyBatch[TextsOrRows], model: Model, spellings: list[str], with_mistakes: bool
) -> Batch[TestedRows]:
    as_written = lazy().labelled_rows()
    batch = as_written.spelled_like(spellings)
    if batch.labels is not as_written.labels:
        batch = batch.with_note("Some labels are spelt differently from the model's, and were matched to those.", 1)
    rows = to_rows(batch, model.vectorizer)
    predicted = predict_batch(rows, model)
    texts = batch.content
    mistakes = _most_confident_mistakes(predicted, texts) if with_mistakes and isinstance(texts, Texts) else []
    training_rows = count_training_rows(rows, model.vectorizer.is_term, model.training.row_sample)
    return predicted.with_content(TestedRows(predicted.content, mistakes, training_rows))


def _most_confident_mistakes(batch: Batch[Predictions], texts: Texts) -> list[Mistake]:
    predictions, truth = batch.content, batch.true_labels
    wrong = np.flatnonzero(~truth.positions_in(predictions.classes).holds(predictions.best))
    confidence = predictions.confidence
    return [
        Mistake(
            Texts({name: column[row : row + 1].compact() for name, column in texts.columns.items()}),
            labels=truth[row : row + 1].tolist()[0],
            predicted=predictions.classes[predictions.best[row]],
            confidence=float(confidence[row]),
        )
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:MAX_MISTAKES]]
    ]
