"""Applying a model to new data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy, cut_into_smaller_batches, showing_notes
from tfidf_cli.data.request import Keep
from tfidf_cli.data.texts import Texts, ValueColumn
from tfidf_cli.errors import SettingError
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models.model import Model
from tfidf_cli.notes import warn
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import Data, TextsOrRows, open_for_vectorizer, to_rows

R = TypeVar("R")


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
    for batch in showing_notes(workers.map(task, cut_into_smaller_batches(model.rows_at_a_time, batches))):
        is_empty = False
        yield batch.content
    if is_empty:
        no_texts = batch_of_texts([], model).content
        kept = dict.fromkeys(keep.columns if keep else (), no_texts.joined())
        yield task(as_lazy(Batch(no_texts, kept=kept))).content


def predict_batch(batch: Batch[TextsOrRows], model: Model) -> Batch[Predictions]:
    rows = to_rows(batch, model.vectorizer)
    predictions = model.predict_rows(rows.content)
    outcome = "the answer is the default guess" if predictions.abstained is None else "the model abstains"
    message = f"{{rows}} with no known term, so {outcome}."
    return rows.with_content(predictions).with_note(message, predictions.no_known_terms.sum())


def _predict_and_present(
    lazy: LazyBatch[TextsOrRows], model: Model, present: Callable[[Batch[Predictions]], R]
) -> Batch[R]:
    predicted = predict_batch(lazy(), model)
    return Batch(present(predicted), notes=predicted.notes)


def batch_of_texts(texts: Sequence[str], model: Model, keep: Keep | None = None) -> Batch[Texts]:
    """For texts given by --text. Every block of text reads the whole text."""
    if keep and set(keep.columns) - {"text", "1"}:
        raise SettingError("With --text, the only column to --keep is 'text'.")
    strings, keys = Strings.of(texts), columns_read_by(model.vectorizer.settings)
    if (lacking := [key for key in keys if isinstance(key, ValueColumn)]) and texts:
        warn(f"The model also reads {quoted_list(lacking)}, which --text leaves empty. Give a table to use it all.")
    content = Texts({key: Strings.repeat("", len(texts)) if key in lacking else strings for key in keys})
    return Batch(content, kept={"text": strings} if keep else {})
