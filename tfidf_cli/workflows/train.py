"""Training a model on labelled text or features."""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING

from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED, OMITTED_IF_NONE
from tfidf_cli.models.model import Model
from tfidf_cli.models.scorers.choosing import refuse_naive_bayes_on_embeddings
from tfidf_cli.runtime.workers import Traffic, Workers
from tfidf_cli.selection.training import train_model
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import Data
from tfidf_cli.workflows.inspect import ModelDescription, describe_model
from tfidf_cli.workflows.training_data import corrected, load_training_set, load_validation, vectorizer_of_features

if TYPE_CHECKING:  # with -C, the metrics are not even imported
    from tfidf_cli.scoring.metrics import MultiLabelMetrics, SingleLabelMetrics
    from tfidf_cli.workflows.corrections import CorrectionReport


@frozen
class Trained:
    model: Model = field(metadata=OMITTED)
    description: ModelDescription = field(metadata=FLATTENED)
    held_out: SingleLabelMetrics | MultiLabelMetrics | None  # None if -C was given and nothing asked for it
    held_out_by: str = field(metadata=OMITTED)  # how those rows were picked
    chose_C: bool = field(metadata=OMITTED)
    corrections: CorrectionReport | None = field(metadata=OMITTED_IF_NONE)
    cluster: Traffic | None = field(metadata=OMITTED_IF_NONE)


def train(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None = None, validation: Data | None = None
) -> Trained:
    """Fits a vectorizer too, unless one is given or comes with saved features. `validation` replaces the config's."""
    settings = config.classifier
    refuse_naive_bayes_on_embeddings(settings, config.blocks)
    vectorizer = vectorizer or vectorizer_of_features(data)
    data, corrections = corrected(workers, data, config, vectorizer)
    vectorizer, training = load_training_set(workers, data, config, vectorizer)
    validation_rows = load_validation(
        workers, validation or config.data.validation, config, vectorizer, training.labels
    )
    model, scores = train_model(training, vectorizer, settings, validation_rows)
    is_asked_for = settings.C is None or settings.calibrate or settings.has_target
    metrics = None
    if scores and (is_asked_for or validation_rows or training.origin_flags):
        from tfidf_cli.selection.held_out_report import held_out_metrics

        metrics = held_out_metrics(scores, model.decision, model.labels)
    if (metrics or settings.C is None) and not settings.class_weight and not settings.has_target:
        from tfidf_cli.selection.rare_classes import name_rare_classes

        name_rare_classes(training, metrics)
    held_out_by = ("--validation",) if validation_rows else training.origin_flags
    chose_C = settings.C is None and settings.classifier != "nb" and not model.settings.is_sparse
    return Trained(
        model, describe_model(model), metrics, " and ".join(held_out_by), chose_C, corrections, workers.traffic()
    )
