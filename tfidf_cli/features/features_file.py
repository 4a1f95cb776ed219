"""The features file: a CSR matrix as SciPy saves it, with labels, ids and the vectorizer. It streams both ways."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from tfidf_cli.artifacts.ragged import RaggedReader, RaggedWriter
from tfidf_cli.artifacts.reader import ArrayStream, Artifact, require, require_count, require_names
from tfidf_cli.artifacts.writer import Contents, GrowingArray, save_artifact
from tfidf_cli.data.batch import Batch
from tfidf_cli.data.dates import choose_reading, rows_deciding_order
from tfidf_cli.data.labels import Labels, LabelType, common_type, read_label_type, typed_labels
from tfidf_cli.data.origins import Origins, require_same_flags
from tfidf_cli.errors import DataError, no_rows_error
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import JsonObject
from tfidf_cli.runtime.array_types import Array, Doubles2D
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import all_in_range
from tfidf_cli.runtime.arrays.strings import Strings

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

ENTRIES_PER_BATCH, ROWS_PER_BATCH = 1_000_000, 20_000

Ragged = tuple[str, dict[str, DTypeLike]]  # the name of the offsets, and the name and type of each array of values
MATRIX: Ragged = "indptr", {"data": np.float32, "indices": np.int32}
LABELS: Ragged = "label_offsets", {"label_ids": np.int32}
IDS: Ragged = "id_offsets", {"id_bytes": np.uint8}


@frozen
class FeaturesSummary:
    rows: int
    entries: int  # stored values in the matrix
    labels: list[str]

    @classmethod
    def read(cls, artifact: Artifact) -> FeaturesSummary:
        return cls(
            require_count(artifact.header["rows"], "the number of rows"),
            require_count(artifact.header["entries"], "the number of entries"),
            require_names(artifact.header["labels"], "the list of labels"),
        )


def save_features(path: StrPath, batches: Iterable[Batch[SparseMatrix]], vectorizer: Vectorizer) -> FeaturesSummary:
    matrix, labels, ids = RaggedWriter(*MATRIX), RaggedWriter(*LABELS), RaggedWriter(*IDS)
    weights, origins = GrowingArray(np.float32), _OriginsWriter()
    label_names: list[str] = []
    is_unlabelled, label_facts = GrowingArray(bool), {"label_lists": False, "labels_guessed": False}
    label_types: set[LabelType] = set()
    for batch in batches:
        matrix.append(batch.content.offsets, batch.content.values, batch.content.columns)
        if batch.labels is not None:
            label_names = list(dict.fromkeys(label_names + batch.labels.names))
            label_facts["label_lists"] |= batch.labels.given_as_lists
            label_facts["labels_guessed"] |= batch.labels.is_guessed
            label_types.add(batch.labels.type)
            is_unlabelled.append(batch.labels.is_unlabelled)
            label_ids = batch.labels.positions_in(label_names)
            labels.append(label_ids.offsets, label_ids.items)
        if batch.ids is not None:
            id_bytes, id_offsets = batch.ids.to_buffer()
            ids.append(id_offsets, id_bytes)
        if batch.weights is not None:
            weights.append(batch.weights)
        origins.append(batch.origins)
    if not matrix.rows:
        raise no_rows_error(labelled=False)
    if 0 < labels.rows < matrix.rows:
        raise DataError("Some of the files have labels and some do not. Transform them apart, or give --label-column.")

    header = {
        "rows": matrix.rows,
        "entries": matrix.entries,
        "labels": label_names,
        "label_type": common_type(label_types),
        **label_facts,
    }
    for_scipy = {"shape": np.array([matrix.rows, vectorizer.width], np.int64), "format": np.array(b"csr")}
    contents = vectorizer.saved() | Contents(header, matrix.arrays) | Contents(arrays=for_scipy | origins.arrays())
    for rows, arrays in ((labels.rows, labels.arrays), (ids.rows, ids.arrays), (weights.size, {"weights": weights})):
        if rows == matrix.rows:
            contents |= Contents(arrays=arrays)
    if label_facts["label_lists"]:  # otherwise a row without labels is unlabelled
        contents |= Contents(arrays={"unlabelled": is_unlabelled})
    save_artifact(path, "features", contents)
    return FeaturesSummary(matrix.rows, matrix.entries, label_names)


class _OriginsWriter:
    """Collects both readings of the times, and saves the one that suits them all."""

    def __init__(self) -> None:
        self._groups, self._readings = GrowingArray(np.int64), [GrowingArray(np.float64), GrowingArray(np.float64)]
        self._details = GrowingArray(np.int64)
        self._flags: list[tuple[str, ...]] = []
        self._deciding_times: list[Doubles2D] = []

    def append(self, origins: Origins) -> None:
        self._flags.append(origins.flags)
        if origins.groups is not None:
            self._groups.append(origins.groups)
        if origins.details is not None:
            self._details.append(origins.details)
        if origins.times is not None:
            self._deciding_times.append(rows_deciding_order(origins.times))
            for reading, times in zip(self._readings, origins.times.T, strict=True):
                reading.append(np.ascontiguousarray(times))

    def arrays(self) -> dict[str, Array | GrowingArray]:
        require_same_flags(self._flags)
        hashes = {"groups": self._groups, "details": self._details}
        arrays: dict[str, Array | GrowingArray] = {name: array for name, array in hashes.items() if array.size}
        if self._deciding_times:
            arrays["times"] = self._readings[choose_reading(self._deciding_times)]
        return arrays


def has_labels(artifact: Artifact) -> bool:
    return "label_ids" in artifact


def read_features(artifact: Artifact, width: int) -> Iterator[Batch[SparseMatrix]]:
    summary = FeaturesSummary.read(artifact)
    matrix = RaggedReader(artifact, *MATRIX, summary.rows)
    labels = RaggedReader(artifact, *LABELS, summary.rows) if has_labels(artifact) else None
    ids = RaggedReader(artifact, *IDS, summary.rows) if "id_bytes" in artifact else None
    weights, groups, times, details, is_unlabelled = (
        _open_column(artifact, name, summary.rows) for name in ("weights", "groups", "times", "details", "unlabelled")
    )
    rows_left = summary.rows
    while rows_left:
        rows = matrix.rows_within(min(rows_left, ROWS_PER_BATCH), ENTRIES_PER_BATCH)
        rows_left -= rows
        batch = Batch(
            _read_matrix(matrix, rows, width),
            labels=_read_labels(labels, is_unlabelled, rows, artifact.header) if labels else None,
            ids=_read_ids(ids, rows) if ids else None,
            weights=weights.read(rows, np.float32) if weights else None,
            origins=Origins(
                groups=groups.read(rows, np.int64) if groups else None,
                times=np.repeat(times.read(rows, np.float64)[:, None], 2, axis=1) if times else None,
                details=details.read(rows, np.int64) if details else None,
            ),
        )
        require(batch.weights is None or (batch.weights >= 0).all(), "a row weight")
        yield batch
    for reader in filter(None, (matrix, labels, ids)):
        reader.require_end()


def _open_column(artifact: Artifact, name: str, rows: int) -> ArrayStream | None:
    stream = artifact.stream(name) if name in artifact else None
    require(stream is None or stream.shape == (rows,), f"the number of row {name}")
    return stream


def _read_matrix(reader: RaggedReader, rows: int, width: int) -> SparseMatrix:
    (values, columns), offsets = reader.read(rows)
    require(all_in_range(columns, 0, width), "a column number")
    return SparseMatrix(values, columns, offsets)


def _read_labels(reader: RaggedReader, is_unlabelled: ArrayStream | None, rows: int, header: JsonObject) -> Labels:
    (ids,), offsets = reader.read(rows)
    require(all_in_range(ids, 0, len(header["labels"])), "a label")
    return Labels(
        header["labels"],
        IntLists(ids, offsets),
        given_as_lists=bool(header["label_lists"]),
        is_missing=is_unlabelled.read(rows, bool) if is_unlabelled else None,
        is_guessed=bool(header.get("labels_guessed")),
        type=read_label_type(header),
    )


def _read_ids(reader: RaggedReader, rows: int) -> Strings:
    (data,), offsets = reader.read(rows)
    ids = Strings.from_buffer(data, offsets)
    require(ids.is_valid_utf8(), "an id")
    return ids


@dataclass(frozen=True, repr=False)
class Features:
    """Transformed rows in memory. Get them from `tfidf_cli.transform` or `tfidf_cli.load`."""

    vectorizer: Vectorizer
    batches: list[Batch[SparseMatrix]]

    def __repr__(self) -> str:
        return f"<tfidf features: {sum(map(len, self.batches)):,} by {self.vectorizer.width:,}>"

    @property
    def matrix(self) -> csr_matrix:
        """One float32 row for each document."""
        return SparseMatrix.concatenate([batch.content for batch in self.batches]).to_scipy(self.vectorizer.width)

    @property
    def terms(self) -> list[str]:
        """The term of each column."""
        return self.vectorizer.term_strings().tolist()

    @property
    def labels(self) -> list[Any]:
        """Each row's label, or None if it has none. If any row has several, a list for each row."""
        rows: list[list[Any]] = []
        for batch in self.batches:
            if batch.labels is None:
                rows += [[] for _ in range(len(batch))]
            else:
                rows += [typed_labels(names, batch.labels.type) for names in batch.labels.tolist()]
        if any(len(row) > 1 for row in rows):
            return rows
        return [row[0] if row else None for row in rows]

    def save(self, path: StrPath) -> None:
        """Write them to one file, which `tfidf_cli.load`, `scipy.sparse.load_npz` and the command line read."""
        save_features(path, self.batches, self.vectorizer)

    @classmethod
    def read(cls, artifact: Artifact) -> Features:
        vectorizer = Vectorizer.read(artifact)
        return cls(vectorizer, list(read_features(artifact, vectorizer.width)))
