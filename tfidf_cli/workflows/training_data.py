"""From data arguments to a training set and its validation rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from tfidf_cli.artifacts.reader import is_artifact, open_artifact
from tfidf_cli.data.batch import Batch, LazyBatch
from tfidf_cli.data.batch_notes import show_notes
from tfidf_cli.data.request import keeps_spellings_apart
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.blocks.protocol import PreparedBatch
from tfidf_cli.features.fitting import fit_blocks
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.sharding import BatchSummary, shuffle_into_shards
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import warn
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Gathered, Handle, consume
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.validation import validation_shard
from tfidf_cli.settings.config import Config, flag_of
from tfidf_cli.workflows.inputs import (
    Data,
    LazyBatches,
    TextsOrRows,
    open_for_vectorizer,
    open_texts,
    read_rows,
    request_for,
)

if TYPE_CHECKING:
    from tfidf_cli.workflows.corrections import CorrectionReport


def for_validation(config: Config) -> Config:
    """Validation rows are all tested, and equally, so they need no times or weights."""
    return config.updated(weight_column=None, time_column=None)


def load_validation(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer, labels: LabelSpace
) -> Handle[Shard] | None:
    if not data:
        return None
    lazy = open_for_vectorizer(workers, data, for_validation(config).data, vectorizer, "required")
    spellings = [] if keeps_spellings_apart(config.data, vectorizer.remembered_columns) else labels.classes
    read = partial(_read_and_summarize, vectorizer=vectorizer, spellings=spellings)
    batches, summaries = workers.store_with_summaries(read, lazy)
    show_notes(summary.notes for summary in summaries)
    if not sum(summary.rows for summary in summaries):
        raise DataError("--validation has no labelled rows. Check the file, or its --label-column.")
    if unseen := sorted({name for summary in summaries for name in summary.labels.counts} - set(labels.classes)):
        warn(f"Validation labels not seen in training count as errors: {quoted_list(unseen)}.")
    shards = workers.store(partial(validation_shard, labels=labels), consume(batches))
    return workers.store(Shard.concatenate, [Gathered(shards)])[0]


def load_training_set(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None = None
) -> tuple[Vectorizer, TrainingSet]:
    vectorizer = vectorizer or vectorizer_of_features(data)
    lazy = _open_labelled(workers, data, config, vectorizer)
    if vectorizer is None:
        vectorizer, prepared = fit_blocks(workers, lazy, config.blocks, labelled_only=True)
        finish = partial(_transform_and_summarize, vectorizer=vectorizer)
        batches, summaries = workers.store_with_summaries(finish, consume(prepared), "Transforming", temporary=True)
    else:
        _check_settings_agree(vectorizer, config)
        read = partial(_read_and_summarize, vectorizer=vectorizer)
        batches, summaries = workers.store_with_summaries(read, lazy, "Reading", temporary=True)
        vectorizer = vectorizer.remembering_labels(config.data)
    show_notes(summary.notes for summary in summaries)
    labels = LabelSpace.choose([summary.labels for summary in summaries], vectorizer.remembered_columns)
    if any(summary.has_ids for summary in summaries):
        from tfidf_cli.workflows.repeated_ids import warn_of_conflicting_ids

        warn_of_conflicting_ids(workers, batches, labels.classes)
    return vectorizer, shuffle_into_shards(
        workers, batches, summaries, labels, vectorizer.width, config.classifier.seed
    )


def vectorizer_of_features(data: Data) -> Vectorizer | None:
    """That of the first features file, if there is one."""
    for source in data if isinstance(data, Sequence) else ():
        if isinstance(source, str) and is_artifact(source):
            with open_artifact(source, "features") as artifact:
                return Vectorizer.read(artifact)
    return None


def holds_features(arguments: Sequence[str]) -> bool:
    return any(map(is_artifact, arguments))


def corrected(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None = None
) -> tuple[Data, CorrectionReport | None]:
    """The data with the config's corrections, if it has any."""
    if not config.data.corrections:
        return data, None
    from tfidf_cli.workflows.corrections import apply_corrections

    return apply_corrections(workers, _open_labelled(workers, data, config, vectorizer), config.data)


def _open_labelled(workers: Workers, data: Data, config: Config, vectorizer: Vectorizer | None) -> LazyBatches:
    if vectorizer is None:
        return open_texts(workers, data, request_for(config, "required"))
    may_hold_out = not config.data.validation
    return open_for_vectorizer(workers, data, config.data, vectorizer, "required", may_hold_out=may_hold_out)


def _transform_and_summarize(batch: PreparedBatch, vectorizer: Vectorizer) -> tuple[Batch[SparseMatrix], BatchSummary]:
    rows = vectorizer.transform_batch(batch)
    return rows, BatchSummary.of(rows)


def _read_and_summarize(
    lazy: LazyBatch[TextsOrRows], vectorizer: Vectorizer, spellings: Sequence[str] = ()
) -> tuple[Batch[SparseMatrix], BatchSummary]:
    rows = read_rows(lazy, vectorizer, labelled_only=True).spelled_like(spellings)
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
