"""Applying a model to new data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy, showing_notes
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.data.request import Keep
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import SettingError
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models.model import Model
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import Data, TextsOrRows, open_for_vectorizer, to_rows

R = TypeVar("R")

MAX_SCORES = 1_000_000  # rows times classes, at a time


def predict(
    workers: Workers,
    data: Data,
    config: Config,
    model: Model,
    present: Callable[[Batch[Predictions]], R],
    keep: Keep | None = None,
) -> Iterator[R]:
    """What `present`, which runs on the workers, makes of each batch of predictions.

    There is at least one batch, so that even a table without rows gets its header.
    """
    batches = open_for_vectorizer(workers, data, config.data, model.vectorizer, "unused", keep, answers_each_row=True)
    task = partial(_predict_and_present, model=model, present=present)
    is_empty = True
    for batch in showing_notes(workers.map(task, batches)):
        is_empty = False
        yield from batch.content
    if is_empty:
        no_texts = batch_of_texts([], model).content
        kept = dict.fromkeys(keep.columns if keep else (), no_texts.joined())
        yield from task(as_lazy(Batch(no_texts, kept=kept))).content


def predict_batch(batch: Batch[TextsOrRows], model: Model) -> Batch[Predictions]:
    predictions = model.predict_rows(to_rows(batch, model.vectorizer).content)
    outcome = "the answer is the default guess" if predictions.abstained is None else "the model abstains"
    message = f"{{rows}} with no known term, so {outcome}."
    return batch.with_content(predictions).with_note(message, predictions.no_known_terms.sum())


def _predict_and_present(
    lazy: LazyBatch[TextsOrRows], model: Model, present: Callable[[Batch[Predictions]], R]
) -> Batch[list[R]]:
    """With many classes, the scores of a whole batch would take far more memory than its text."""
    batch, step = lazy(), max(MAX_SCORES // len(model.labels), 1)
    presented, notes = [], batch.notes.copy()
    for start in range(0, max(len(batch), 1), step):
        rows = batch if len(batch) <= step else batch[start : start + step]
        predicted = predict_batch(replace(rows, notes=BatchNotes()), model)
        presented.append(present(predicted))
        notes.update(predicted.notes)
    return Batch(presented, notes=notes)


def batch_of_texts(texts: Sequence[str], model: Model, keep: Keep | None = None) -> Batch[Texts]:
    """For texts given by --text. Every block reads the whole text."""
    if keep and set(keep.columns) - {"text", "1"}:
        raise SettingError("With --text, the only column to --keep is 'text'.")
    content = Texts.of(texts, columns_read_by(model.vectorizer.settings))
    return Batch(content, kept={"text": next(iter(content.columns.values()))} if keep else {})
