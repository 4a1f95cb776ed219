"""Data arguments as parts, whether they hold text or saved features."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.artifacts import is_artifact, open_artifact
from tfidf_cli.corpus.batch import Batch, Part, Remarks, Texts, concatenate, given, in_batches
from tfidf_cli.corpus.request import Need, Request
from tfidf_cli.corpus.sources import expand, text_parts
from tfidf_cli.errors import ArtifactError, DataError, SettingError, no_rows
from tfidf_cli.features.store import read_features
from tfidf_cli.features.vectorizer import Vectorizer, columns_read_by
from tfidf_cli.parallel.workers import Handle, Workers
from tfidf_cli.settings.schema import DataSettings


@dataclass(frozen=True)
class Loaded:
    """Parts that the workers have read already."""

    parts: list[Handle]


Data = Sequence[str] | Batch[Texts] | Loaded  # data arguments, texts in memory, or parts


@dataclass(frozen=True)
class Expected:
    """The vectorizer that saved features must come from."""

    fingerprint: str
    width: int
    origin: str

    @classmethod
    def of(cls, vectorizer: Vectorizer) -> Expected:
        return cls(vectorizer.fingerprint, vectorizer.width, vectorizer.origin)


def parts_of(workers: Workers, sources: Data, request: Request, expected: Expected | None = None) -> Iterable[Handle]:
    """Without `expected`, only text will do."""
    if isinstance(sources, Loaded):
        return sources.parts
    if isinstance(sources, Batch):
        if request.labels == "required" and sources.labels is None:
            raise DataError("The texts have no labels. Give labels= too.")
        return workers.unfold(in_batches, [sources])
    if not sources:
        raise SettingError("No data was given. Name a file, a folder, hf:OWNER/NAME:SPLIT, or - for standard input.")
    if not workers.shares_memory:
        if "-" in sources:
            raise SettingError(
                "A cluster's workers cannot read standard input. Give a path or URL that they can reach."
            )
        sources = [os.path.abspath(source) if os.path.exists(source) else source for source in sources]
    return workers.unfold(_parts, expand(sources), request, expected)


def parts_for(
    workers: Workers, sources: Data, settings: DataSettings, vectorizer: Vectorizer, labels: Need, **wishes: Any
) -> Iterable[Handle]:
    """Text for this vectorizer, or features that it made."""
    request = Request(settings, labels, columns_read_by(vectorizer.settings), habit=vectorizer.habit, **wishes)
    return parts_of(workers, sources, request, Expected.of(vectorizer))


def _parts(source: str, request: Request, expected: Expected | None) -> Iterator[Part]:
    if not is_artifact(source):
        yield from text_parts(source, request)
        return
    with open_artifact(source, "features") as archive:
        if expected is None or request.keep:
            raise DataError(f"{source} holds features, but this needs the text that they were made from.")
        if archive.header["fingerprint"] != expected.fingerprint:
            raise ArtifactError(
                f"{source} and {expected.origin} come from different vectorizers, so their columns differ in meaning. "
                f"Give the text instead, or transform it again with --vectorizer {expected.origin}."
            )
        if request.labels == "required" and "label_ids" not in archive:
            raise DataError(f"{source} has no labels. Run `tfidf transform` again with --label-column.")
        if request.settings.label_separator and not archive.header["label_lists"]:
            raise DataError(f"The labels in {source} are not split. Pass --label-separator to `tfidf transform`.")
        names_columns = request.settings.text_column or request.settings.label_column or request.settings.weight_column
        for batch in read_features(archive, expected.width):
            batch = batch.remarking(f"{source} holds features, whose columns `transform` chose.", bool(names_columns))
            yield partial(given, batch)


def read_batch(part: Part, labelled_only: bool = False) -> Batch[Any]:
    return part().labelled() if labelled_only else part()


def read_rows(part: Part, vectorizer: Vectorizer, labelled_only: bool = False) -> Batch[Matrix]:
    return vectorizer.rows(read_batch(part, labelled_only))


def read_all(workers: Workers, sources: Data, request: Request, labelled_only: bool = True) -> Batch[Texts]:
    """Every text at once, for work that passes over them many times."""
    batches = list(workers.map(read_batch, parts_of(workers, sources, request), labelled_only, activity="Reading"))
    Remarks.say(batch.remarks for batch in batches)
    if not sum(len(batch.content) for batch in batches):
        raise no_rows(labelled_only)
    return concatenate(batches)
