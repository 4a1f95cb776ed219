"""Applying a model to new data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from tfidf_cli.corpus.batch import Batch, Part, Texts, given, noting
from tfidf_cli.errors import SettingError
from tfidf_cli.features.inputs import Data, parts_for, read_batch
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models.model import Model
from tfidf_cli.parallel.workers import Workers
from tfidf_cli.settings.config import Config

Finish = Callable[..., Batch[Any]]  # runs on the worker, given a batch of predictions and its texts, if any


def predict(
    workers: Workers, data: Data, config: Config, model: Model, keep: tuple[str, ...] = (), then: Finish | None = None
) -> Iterator[Batch[Any]]:
    """At least one batch, so that even a table without rows gets its header."""
    parts = parts_for(workers, data, config.data, model.vectorizer, "unused", keep=keep, live=True)
    batch = None
    for batch in noting(workers.map(predict_part, parts, model, False, then)):
        yield batch
    if batch is None:
        nothing = batch_of([], model)
        yield predict_part(
            partial(given, Batch(nothing.content, kept=dict.fromkeys(keep, nothing.content.whole))), model, False, then
        )


def predict_part(part: Part, model: Model, labelled_only: bool, then: Finish | None) -> Batch[Any]:
    batch = read_batch(part, labelled_only)
    predictions = model.predict_rows(model.vectorizer.rows(batch).content)
    outcome = "guessed from the intercepts alone" if predictions.abstained is None else "abstained"
    predicted = batch.holding(predictions).remarking(
        f"{{rows}} with no known term: {outcome}.", predictions.unknown.sum()
    )
    return then(predicted, batch.content if isinstance(batch.content, Texts) else None) if then else predicted


def batch_of(texts: Sequence[str], model: Model, keep: Sequence[str] = ()) -> Batch[Texts]:
    if set(keep) - {"text", "1"}:
        raise SettingError("With --text, the only column to --keep is 'text'.")
    content = Texts.of(texts, columns_read_by(model.vectorizer.settings))
    return Batch(content, kept={"text": next(iter(content.columns.values()))} if keep else {})
