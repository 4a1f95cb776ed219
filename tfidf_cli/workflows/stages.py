"""The stages that make artifacts: fitting a vectorizer, transforming and training."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.artifacts import is_artifact
from tfidf_cli.corpus.batch import Batch, Remarks, noting
from tfidf_cli.corpus.request import Request
from tfidf_cli.errors import SettingError
from tfidf_cli.features import fitting
from tfidf_cli.features.inputs import Data, parts_for, parts_of, read_rows
from tfidf_cli.features.vectorizer import Vectorizer, columns_read_by
from tfidf_cli.models.examples import Examples, Summary, check_not_lists, deal
from tfidf_cli.models.model import Model
from tfidf_cli.models.training import train_model
from tfidf_cli.parallel.workers import Workers, drain
from tfidf_cli.settings.config import Config, flag_of


def fit_vectorizer(workers: Workers, data: Data, config: Config) -> Vectorizer:
    request = Request(config.data, "unused", columns_read_by(config.blocks))
    return fitting.fit(workers, parts_of(workers, data, request), config.blocks)[0]


def transform(workers: Workers, data: Data, config: Config, vectorizer: Vectorizer) -> Iterator[Batch[Matrix]]:
    parts = parts_for(workers, data, config.data, vectorizer, "optional")
    return noting(workers.map(read_rows, parts, vectorizer, activity="Transforming"))


def train(workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None = None) -> Model:
    settings = config.classifier
    vectorizer, examples = load_examples(workers, data, config, vectorizer)
    return train_model(examples, vectorizer, settings)


def load_examples(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None = None
) -> tuple[Vectorizer, Examples]:
    """Vectorise labelled data, fitting a vectorizer unless one is given or comes with saved features."""
    if vectorizer is None and isinstance(data, Sequence):
        vectorizer = next((Vectorizer.load(source) for source in data if is_artifact(source)), None)
    if vectorizer is None:
        parts = parts_of(workers, data, Request(config.data, "required", columns_read_by(config.blocks)))
        vectorizer, tokens = fitting.fit(workers, parts, config.blocks, labelled_only=True)
        batches, summaries = workers.keep(
            fitting.finish_rows, drain(tokens), vectorizer, describe=Summary.of, activity="Weighing", passing=True
        )
    else:
        _check_agrees(vectorizer, config)
        parts = parts_for(workers, data, config.data, vectorizer, "required")
        batches, summaries = workers.keep(
            read_rows, parts, vectorizer, True, describe=Summary.of, activity="Reading", passing=True
        )
        Remarks.say(summary.remarks for summary in summaries)
        vectorizer = vectorizer.remembering_labels(config.data)
    examples = deal(workers, batches, summaries, vectorizer.width, config.classifier.seed)
    if vectorizer.habit.label_separator is None and not examples.multi_label:
        check_not_lists(examples.classes)
    return vectorizer, examples


def _check_agrees(vectorizer: Vectorizer, config: Config) -> None:
    for name, value in config.section("vectorizer").items():
        fitted = [getattr(block, name, None) for block in vectorizer.settings]
        if config.blocks != vectorizer.settings and (name == "blocks" or value not in fitted):
            raise SettingError(
                f"{flag_of(name)} differs from the setting in {vectorizer.origin}, which is already fitted. "
                "Leave it out, or train from the text without --vectorizer."
            )
