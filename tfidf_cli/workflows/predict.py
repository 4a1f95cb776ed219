"""Applying a model to new data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy, cut_into_smaller_batches, showing_notes
from tfidf_cli.data.request import Keep
from tfidf_cli.data.texts import Texts, ValueColumn
from tfidf_cli.errors import DataError, MalformedLinesError, SettingError
from tfidf_cli.features.vectorizer import prepare_batch
from tfidf_cli.frozen import frozen
from tfidf_cli.models.model import Model
from tfidf_cli.notes import warn
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import SHORTLIST_SIZE
from tfidf_cli.workflows.inputs import Data, TextsOrRows, open_for_vectorizer, to_rows

SHOWN_MALFORMED_LINES = 10


@frozen
class ReasonRequest:
    count: int  # for each row
    label: int | None = None  # the position of the class to explain, if not each row's best guess


def predict[R](
    workers: Workers,
    data: Data,
    config: Config,
    model: Model,
    present: Callable[[Batch[Predictions]], R],
    keep: Keep | None = None,
    reasons: ReasonRequest | None = None,
) -> Iterator[R]:
    """What `present`, which runs on the workers, makes of each batch of predictions.

    There is at least one batch, so that even a table without rows gets its header. If some lines of a pipe were
    malformed, MalformedLinesError follows the last.
    """
    batches = open_for_vectorizer(workers, data, config.data, model.vectorizer, "unused", keep, answers_each_row=True)
    task = partial(_predict_and_present, model=model, present=present, reasons=reasons)
    is_empty, malformed_lines = True, 0
    for batch in showing_notes(workers.map(task, cut_into_smaller_batches(model.rows_at_a_time, batches))):
        is_empty = False
        for error in batch.errors[batch.errors.lengths > 0].tolist() if batch.errors else ():
            if (malformed_lines := malformed_lines + 1) <= SHOWN_MALFORMED_LINES:
                warn(error)
        yield batch.content
    if is_empty:
        no_texts = batch_of_texts([], model).content
        kept = dict.fromkeys(keep.columns if keep else (), no_texts.joined())
        yield task(as_lazy(Batch(no_texts, kept=kept))).content
    if malformed_lines:
        raise MalformedLinesError(f"{plural(malformed_lines, 'line')} could not be read. The others were answered.")


def predict_batch(batch: Batch[TextsOrRows], model: Model, reasons: ReasonRequest | None = None) -> Batch[Predictions]:
    if reasons is None:
        rows = to_rows(batch, model.vectorizer)
        predictions = model.predict_rows(rows.content)
    elif isinstance(batch.content, Texts):
        prepared = prepare_batch(cast(Batch[Texts], batch), model.vectorizer.settings)
        rows = model.vectorizer.transform_batch(prepared)
        predictions = predict_with_reasons(model, batch.content, prepared.content, rows.content, reasons)
    else:
        raise SettingError("Reasons are words of the text, which features do not hold. Give the text instead.")
    outcome = "the answer is the default guess" if predictions.abstained is None else "the model abstains"
    is_answered = True if batch.errors is None else batch.errors.lengths == 0
    message = f"{{rows}} with no known term, so {outcome}."
    return rows.with_content(predictions).with_note(message, (predictions.no_known_terms & is_answered).sum())


def predict_with_reasons(
    model: Model, texts: Texts, prepared: Sequence[object], rows: SparseMatrix, request: ReasonRequest
) -> Predictions:
    from tfidf_cli.models.reasons import find_reasons

    predictions = model.predict_rows(rows)
    classes = predictions.best if request.label is None else np.full(len(rows), request.label)
    return replace(predictions, reasons=find_reasons(model, texts, prepared, rows, classes, request.count))


def _predict_and_present[R](
    lazy: LazyBatch[TextsOrRows],
    model: Model,
    present: Callable[[Batch[Predictions]], R],
    reasons: ReasonRequest | None,
) -> Batch[R]:
    batch = lazy()
    try:
        predicted = predict_batch(batch, model, reasons)
    except DataError:
        if batch.errors is None:
            raise
        predicted = predict_batch(_with_refused_cells_as_errors(cast(Batch[Texts], batch), model), model, reasons)
    return Batch(present(predicted), notes=predicted.notes, errors=predicted.errors)


def _with_refused_cells_as_errors(batch: Batch[Texts], model: Model) -> Batch[Texts]:
    """For a pipe, which must go on. The cells are emptied."""
    assert batch.errors is not None
    errors, columns = batch.errors.tolist(), {key: cells.tolist() for key, cells in batch.content.columns.items()}
    for row, key, error in model.vectorizer.refused_cells(batch.content):
        errors[row], columns[key][row] = str(error), ""
    texts = Texts({key: Strings.of(cells) for key, cells in columns.items()})
    return replace(batch, content=texts, errors=Strings.of(errors))


def highest_top_k(model: Model) -> int | None:
    """A sparse model ranks only its shortlist. Any other gives all its classes, however many are asked for."""
    return SHORTLIST_SIZE if model.settings.is_sparse and len(model.labels) > SHORTLIST_SIZE else None


def batch_of_texts(texts: Sequence[str], model: Model, keep: Keep | None = None) -> Batch[Texts]:
    """For texts given by --text. Every block of text reads the whole text."""
    if keep and set(keep.columns) - {"text", "1"}:
        raise SettingError("With --text, the only column to --keep is 'text'.")
    strings, keys = Strings.of(texts), model.vectorizer.columns_read
    if (lacking := [key for key in keys if isinstance(key, ValueColumn)]) and texts:
        warn(f"The model also reads {quoted_list(lacking)}, which --text leaves empty. Give a table to use it all.")
    content = Texts({key: Strings.repeat("", len(texts)) if key in lacking else strings for key in keys})
    return Batch(content, kept={"text": strings} if keep else {})
