"""Turning text into features."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field
from functools import partial

from tfidf_cli.data.batch import Batch, showing_notes
from tfidf_cli.features.features_file import Features, FeaturesSummary, save_features
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import Data, open_for_vectorizer, read_rows


@frozen
class SavedFeatures:
    vocabulary: int
    summary: FeaturesSummary = field(metadata=FLATTENED)


def transform_to_file(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer, path: StrPath
) -> SavedFeatures:
    """Only a few batches are in memory at a time."""
    batches = _batches(workers, data, config, vectorizer)
    return SavedFeatures(vectorizer.width, save_features(path, batches, vectorizer.remembering_labels(config.data)))


def transform(workers: Workers, data: Data, config: Config, vectorizer: Vectorizer) -> Features:
    return Features(vectorizer.remembering_labels(config.data), list(_batches(workers, data, config, vectorizer)))


def _batches(workers: Workers, data: Data, config: Config, vectorizer: Vectorizer) -> Iterator[Batch[SparseMatrix]]:
    batches = open_for_vectorizer(workers, data, config.data, vectorizer, "optional")
    return showing_notes(workers.map(partial(read_rows, vectorizer=vectorizer), batches, "Transforming"))
