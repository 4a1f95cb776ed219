"""Training a model on labelled text or features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from tfidf_cli.artifacts.reader import is_artifact, open_artifact
from tfidf_cli.data.batch import Batch, LazyBatch
from tfidf_cli.data.batch_notes import show_notes
from tfidf_cli.data.label_checks import check_not_unsplit_lists
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.blocks.protocol import PreparedBatch
from tfidf_cli.features.fitting import fit_blocks, transform_prepared_batch
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.json_form import FLATTENED, OMITTED, OMITTED_IF_NONE
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.model import Model
from tfidf_cli.models.sharding import BatchSummary, shuffle_into_shards
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import warn
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Gathered, Handle, consume
from tfidf_cli.runtime.workers import Traffic, Workers
from tfidf_cli.selection.training import train_model
from tfidf_cli.selection.validation import validation_shard
from tfidf_cli.settings.config import Config, flag_of
from tfidf_cli.workflows.inputs import Data, TextsOrRows, open_for_vectorizer, open_texts, read_rows, request_for
from tfidf_cli.workflows.inspect import ModelDescription, describe_model

if TYPE_CHECKING:  # with -C, the metrics are not even imported
    from tfidf_cli.scoring.metrics import MultiLabelMetrics, SingleLabelMetrics


@dataclass(frozen=True)
class Trained:
    model: Model = field(metadata=OMITTED)
    description: ModelDescription = field(metadata=FLATTENED)
    held_out: SingleLabelMetrics | MultiLabelMetrics | None  # None if -C was given and nothing asked for it
    held_out_by: str = field(metadata=OMITTED)  # how those rows were picked
    chose_C: bool = field(metadata=OMITTED)
    cluster: Traffic | None = field(metadata=OMITTED_IF_NONE)


def train(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None = None, validation: Data | None = None
) -> Trained:
    """Fits a vectorizer too, unless one is given or comes with saved features. `validation` replaces the config's."""
    settings = config.classifier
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
    held_out_by = ("--validation",) if validation_rows else training.origin_flags
    chose_C = settings.C is None and settings.classifier != "nb"
    return Trained(model, describe_model(model), metrics, " and ".join(held_out_by), chose_C, workers.traffic())


def for_validation(config: Config) -> Config:
    """Validation rows are all tested, and equally, so they need no times or weights."""
    return config.updated(weight_column=None, time_column=None)


def load_validation(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer, labels: LabelSpace
) -> Handle[Shard] | None:
    if not data:
        return None
    lazy = open_for_vectorizer(workers, data, for_validation(config).data, vectorizer, "required")
    batches, summaries = workers.store_with_summaries(partial(_read_and_summarize, vectorizer=vectorizer), lazy)
    show_notes(summary.notes for summary in summaries)
    if not sum(summary.rows for summary in summaries):
        raise DataError("--validation has no labelled rows. Check the file, or its --label-column.")
    if unseen := sorted({name for summary in summaries for name in summary.labels.classes} - set(labels.classes)):
        warn(f"Validation labels not seen in training count as errors: {quoted_list(unseen)}.")
    shards = workers.store(partial(validation_shard, labels=labels), consume(batches))
    return workers.store(Shard.concatenate, [Gathered(shards)])[0]


def load_training_set(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None = None
) -> tuple[Vectorizer, TrainingSet]:
    if vectorizer is None and isinstance(data, Sequence):
        vectorizer = next((_vectorizer_of_features(source) for source in data if is_artifact(source)), None)
    if vectorizer is None:
        texts = open_texts(workers, data, request_for(config, "required"))
        vectorizer, prepared = fit_blocks(workers, texts, config.blocks, labelled_only=True)
        finish = partial(_transform_and_summarize, vectorizer=vectorizer)
        batches, summaries = workers.store_with_summaries(finish, consume(prepared), "Transforming", temporary=True)
    else:
        _check_settings_agree(vectorizer, config)
        lazy = open_for_vectorizer(
            workers, data, config.data, vectorizer, "required", may_hold_out=not config.data.validation
        )
        read = partial(_read_and_summarize, vectorizer=vectorizer)
        batches, summaries = workers.store_with_summaries(read, lazy, "Reading", temporary=True)
        show_notes(summary.notes for summary in summaries)
        vectorizer = vectorizer.remembering_labels(config.data)
    training = shuffle_into_shards(workers, batches, summaries, vectorizer.width, config.classifier.seed)
    if vectorizer.remembered_columns.label_separator is None and not training.labels.multi_label:
        check_not_unsplit_lists(training.labels.classes)
    return vectorizer, training


def _vectorizer_of_features(path: str) -> Vectorizer:
    with open_artifact(path, "features") as artifact:
        return Vectorizer.read(artifact)


def _transform_and_summarize(batch: PreparedBatch, vectorizer: Vectorizer) -> tuple[Batch[SparseMatrix], BatchSummary]:
    rows = transform_prepared_batch(batch, vectorizer)
    return rows, BatchSummary.of(rows)


def _read_and_summarize(
    lazy: LazyBatch[TextsOrRows], vectorizer: Vectorizer
) -> tuple[Batch[SparseMatrix], BatchSummary]:
    rows = read_rows(lazy, vectorizer, labelled_only=True)
    return rows, BatchSummary.of(rows)


def _check_settings_agree(vectorizer: Vectorizer, config: Config) -> None:
    """One config may serve every stage, so vectorizer settings are allowed if they are what it was fitted with."""
    if config.blocks == vectorizer.settings:
        return
    for name, value in config.section("vectorizer").items():
        if name == "blocks" or value not in [getattr(block, name, None) for block in vectorizer.settings]:
            raise SettingError(
                f"{flag_of(name)} differs from the setting in {vectorizer.source}, which is already fitted. "
                "Leave it out, or train from the text without --vectorizer."
            )
