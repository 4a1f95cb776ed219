"""The data arguments of a job as lazy batches, whether they hold text or saved features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, cast

from tfidf_cli.artifacts.reader import Artifact, is_artifact, open_artifact
from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy, concatenate, read_batch, split_into_batches
from tfidf_cli.data.batch_notes import show_notes
from tfidf_cli.data.labels.spellings import commonest_spellings
from tfidf_cli.data.reading import text_batches
from tfidf_cli.data.request import Keep, LabelUse, ReadRequest, keeps_spellings_apart
from tfidf_cli.data.sources import File, Source
from tfidf_cli.data.sources.arguments import find_sources
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import ArtifactError, DataError, SettingError, no_rows_error
from tfidf_cli.features.features_file import has_labels, read_features
from tfidf_cli.features.vectorizer import Vectorizer, columns_read_by, prepare_batch
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Handle, Item
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.config import Config, flag_of
from tfidf_cli.settings.schema import DataSettings


@frozen
class StoredBatches:
    """Batches that the workers have read already."""

    batches: list[Handle[LazyBatch[Any]]]  # of texts or, for a job with a fitted vectorizer, of its features


Data = (
    Sequence[str | Source] | Batch[Texts] | StoredBatches
)  # data arguments, texts in memory, or texts with the workers
TextsOrRows = Texts | SparseMatrix
LazyBatches = Iterable[Item[LazyBatch[Any]]]


def request_for(config: Config, labels: LabelUse) -> ReadRequest:
    """What to read in order to fit the config's vectorizer."""
    may_hold_out = labels == "required" and not config.data.validation
    return ReadRequest(config.data, labels, columns_read_by(config.blocks), may_hold_out=may_hold_out)


def open_texts(workers: Workers, data: Data, request: ReadRequest) -> Iterable[Item[LazyBatch[Texts]]]:
    """For a job that needs the text itself. Saved features are refused."""
    if isinstance(data, StoredBatches):
        return data.batches
    if isinstance(data, Batch):
        if request.labels == "required" and data.labels is None:
            raise DataError("The texts have no labels. Give labels= too.")
        return workers.flat_map(split_into_batches, [data])
    return workers.flat_map(partial(_text_batches, request=request), _sources(workers, data, request))


def open_for_vectorizer(
    workers: Workers,
    data: Data,
    settings: DataSettings,
    vectorizer: Vectorizer,
    labels: LabelUse,
    keep: Keep | None = None,
    answers_each_row: bool = False,
    may_hold_out: bool = False,
) -> Iterable[Item[LazyBatch[TextsOrRows]]]:
    """Text for this vectorizer, or features that it made."""
    columns = vectorizer.columns_read
    request = ReadRequest(
        settings, labels, columns, keep or Keep(), vectorizer.remembered_columns, may_hold_out, answers_each_row
    )
    if not isinstance(data, Sequence) or keep:
        return open_texts(workers, data, request)
    expected = ExpectedVectorizer(vectorizer.fingerprint, vectorizer.width, vectorizer.source)
    return workers.flat_map(
        partial(_text_or_feature_batches, request=request, expected=expected), _sources(workers, data, request)
    )


def to_rows(batch: Batch[TextsOrRows], vectorizer: Vectorizer) -> Batch[SparseMatrix]:
    if isinstance(batch.content, Texts):
        return vectorizer.transform_batch(prepare_batch(cast(Batch[Texts], batch), vectorizer.settings))
    return cast(Batch[SparseMatrix], batch)


def read_rows(lazy: LazyBatch[TextsOrRows], vectorizer: Vectorizer, labelled_only: bool = False) -> Batch[SparseMatrix]:
    return to_rows(read_batch(lazy, labelled_only), vectorizer)


def read_all(workers: Workers, data: Data, request: ReadRequest, labelled_only: bool = True) -> Batch[Texts]:
    """Every text at once, for work that passes over them many times."""
    read = partial(read_batch, labelled_only=labelled_only)
    batches: list[Batch[Texts]] = list(workers.map(read, open_texts(workers, data, request), "Reading"))
    show_notes(batch.notes for batch in batches)
    if not sum(map(len, batches)):
        raise no_rows_error(labelled_only)
    whole = concatenate(batches)
    if whole.labels is None or keeps_spellings_apart(request.settings, request.remembered_columns):
        return whole
    return whole.spelled_like(commonest_spellings(whole.labels.counts()))


def _sources(workers: Workers, arguments: Sequence[str | Source], request: ReadRequest) -> list[Source]:
    if not arguments:
        raise SettingError("No data was given. Name a file, a folder, hf:OWNER/NAME:SPLIT, or - for standard input.")
    return find_sources(arguments, request.settings, workers.locate)


def _artifact_path(source: Source) -> str | None:
    return source.path if isinstance(source, File) and source.member is None and is_artifact(source.path) else None


def _text_batches(source: Source, request: ReadRequest) -> Iterator[LazyBatch[Texts]]:
    if path := _artifact_path(source):
        with open_artifact(path, "features"):
            raise DataError(f"{path} holds features, but this needs the text that they were made from.")
    return text_batches(source, request)


@frozen
class ExpectedVectorizer:
    """What a worker needs to know of the vectorizer that saved features must come from."""

    fingerprint: str
    width: int
    source: str


def _text_or_feature_batches(
    source: Source, request: ReadRequest, expected: ExpectedVectorizer
) -> Iterator[LazyBatch[TextsOrRows]]:
    if not (path := _artifact_path(source)):
        yield from text_batches(source, request)
        return
    settings = request.settings
    names_columns = bool(settings.text_column or settings.label_column or settings.weight_column)
    with open_artifact(path, "features") as artifact:
        _check_features(artifact, request, expected)
        for batch in read_features(artifact, expected.width):
            yield as_lazy(batch.with_note(f"{path} holds features, whose columns `transform` chose.", names_columns))


def _check_features(artifact: Artifact, request: ReadRequest, expected: ExpectedVectorizer) -> None:
    if artifact.header["fingerprint"] != expected.fingerprint:
        raise ArtifactError(
            f"{artifact.path} and {expected.source} come from different vectorizers, so their columns differ in "
            f"meaning. Give the text instead, or transform it again with --vectorizer {expected.source}."
        )
    if request.labels == "required" and not has_labels(artifact):
        raise DataError(f"{artifact.path} has no labels. Run `tfidf transform` again with --label-column.")
    for name, array in (("group_column", "groups"), ("time_column", "times")):
        if getattr(request.settings, name) and request.labels != "unused" and array not in artifact:
            raise DataError(f"{artifact.path} has no {array}. Pass {flag_of(name)} to `tfidf transform`.")
    if request.settings.label_separator and not artifact.header["label_lists"]:
        raise DataError(f"The labels in {artifact.path} are not split. Pass --label-separator to `tfidf transform`.")
