"""The data arguments of a job as lazy batches, whether they hold text or saved features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, cast

from tfidf_cli.artifacts.reader import Artifact, is_artifact, open_artifact
from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy, concatenate, read_batch, split_into_batches
from tfidf_cli.data.batch_notes import show_notes
from tfidf_cli.data.request import LabelUse, ReadRequest
from tfidf_cli.data.sources import expand_folders, text_batches
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import ArtifactError, DataError, SettingError, no_rows_error
from tfidf_cli.features.features_file import has_labels, read_features
from tfidf_cli.features.vectorizer import Vectorizer, columns_read_by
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


Data = Sequence[str] | Batch[Texts] | StoredBatches  # data arguments, texts in memory, or texts with the workers
TextsOrRows = Texts | SparseMatrix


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
    return workers.flat_map(partial(_text_batches, request=request), _files(workers, data))


def open_for_vectorizer(
    workers: Workers,
    data: Data,
    settings: DataSettings,
    vectorizer: Vectorizer,
    labels: LabelUse,
    keep: tuple[str, ...] = (),
    line_by_line: bool = False,
    may_hold_out: bool = False,
) -> Iterable[Item[LazyBatch[TextsOrRows]]]:
    """Text for this vectorizer, or features that it made."""
    columns = columns_read_by(vectorizer.settings)
    request = ReadRequest(settings, labels, columns, keep, vectorizer.remembered_columns, may_hold_out, line_by_line)
    if not isinstance(data, Sequence) or keep:
        return open_texts(workers, data, request)
    expected = ExpectedVectorizer(vectorizer.fingerprint, vectorizer.width, vectorizer.source)
    return workers.flat_map(
        partial(_text_or_feature_batches, request=request, expected=expected), _files(workers, data)
    )


def to_rows(batch: Batch[TextsOrRows], vectorizer: Vectorizer) -> Batch[SparseMatrix]:
    if isinstance(batch.content, Texts):
        return batch.with_content(vectorizer.transform_texts(batch.content))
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
    return concatenate(batches)


def _files(workers: Workers, sources: Sequence[str]) -> list[str]:
    if not sources:
        raise SettingError("No data was given. Name a file, a folder, hf:OWNER/NAME:SPLIT, or - for standard input.")
    return expand_folders([workers.locate(source) for source in sources])


def _text_batches(source: str, request: ReadRequest) -> Iterator[LazyBatch[Texts]]:
    if is_artifact(source):
        with open_artifact(source, "features"):
            raise DataError(f"{source} holds features, but this needs the text that they were made from.")
    return text_batches(source, request)


@frozen
class ExpectedVectorizer:
    """What a worker needs to know of the vectorizer that saved features must come from."""

    fingerprint: str
    width: int
    source: str


def _text_or_feature_batches(
    source: str, request: ReadRequest, expected: ExpectedVectorizer
) -> Iterator[LazyBatch[TextsOrRows]]:
    if not is_artifact(source):
        yield from text_batches(source, request)
        return
    settings = request.settings
    names_columns = bool(settings.text_column or settings.label_column or settings.weight_column)
    with open_artifact(source, "features") as artifact:
        _check_features(artifact, request, expected)
        for batch in read_features(artifact, expected.width):
            yield as_lazy(batch.with_note(f"{source} holds features, whose columns `transform` chose.", names_columns))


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
