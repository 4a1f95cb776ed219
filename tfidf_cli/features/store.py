"""The features file: a CSR matrix as SciPy saves it, with labels, ids and the vectorizer. It streams both ways."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfidf_cli import artifacts
from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.arrays.ragged import are_offsets, within
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.artifacts import Archive, GrowingArray, require
from tfidf_cli.corpus.batch import Batch
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.errors import DataError, no_rows
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.native import Longs

ENTRIES_PER_BATCH, ROWS_PER_BATCH = 1_000_000, 20_000


class _Ragged:
    """Members that grow together, and the offsets of their rows."""

    def __init__(self, offsets_name: str, **dtypes: Any) -> None:
        self.offsets = GrowingArray(np.int64)
        self.offsets.append(np.zeros(1))
        self.values = [GrowingArray(dtype) for dtype in dtypes.values()]
        self.members = {offsets_name: self.offsets, **dict(zip(dtypes, self.values, strict=True))}

    @property
    def rows(self) -> int:
        return self.offsets.size - 1

    def append(self, offsets: Longs, *values: np.ndarray) -> None:
        self.offsets.append(offsets[1:] + self.values[0].size)
        for member, array in zip(self.values, values, strict=True):
            member.append(array)


def save_features(path: StrPath, batches: Iterable[Batch[Matrix]], vectorizer: Vectorizer) -> dict[str, Any]:
    """Write the file, and give its own part of the header."""
    matrix = _Ragged("indptr", data=np.float32, indices=np.int32)
    labels, ids = _Ragged("label_offsets", label_ids=np.int32), _Ragged("id_offsets", id_bytes=np.uint8)
    weights = GrowingArray(np.float32)
    names: dict[str, None] = {}
    listed = False
    for batch in batches:
        matrix.append(batch.content.offsets, batch.content.values, batch.content.columns)
        if batch.labels is not None:
            names |= dict.fromkeys(batch.labels.names)
            listed |= batch.labels.listed
            renumbered = batch.labels.among(list(names))
            labels.append(renumbered.offsets, renumbered.items)
        if batch.ids is not None:
            data, offsets = batch.ids.pack()
            ids.append(offsets, data)
        if batch.weights is not None:
            weights.append(batch.weights)
    if not matrix.rows:
        raise no_rows(labelled=False)
    if 0 < labels.rows < matrix.rows:
        raise DataError("Some of the files have labels and some do not. Transform them apart, or give --label-column.")
    header, arrays = vectorizer.saved()
    arrays = arrays | matrix.members | {"shape": np.array([matrix.rows, vectorizer.width]), "format": np.array(b"csr")}
    for rows, members in ((labels.rows, labels.members), (ids.rows, ids.members), (weights.size, {"weights": weights})):
        arrays |= members if rows == matrix.rows else {}
    own = {"rows": matrix.rows, "entries": matrix.values[0].size, "labels": list(names), "label_lists": listed}
    artifacts.save(path, "features", header | own, arrays)
    return own


class _RaggedReader:
    def __init__(self, archive: Archive, offsets_name: str, **dtypes: Any) -> None:
        self._offsets = archive.member(offsets_name)
        self._values = [(archive.member(name), dtype) for name, dtype in dtypes.items()]
        self._ahead = self._offsets.read(1, np.int64)  # offsets that were read, from the start of the next row

    def rows_within(self, most_rows: int, most_entries: int) -> int:
        self._look_ahead(most_rows)
        return max(int(np.searchsorted(self._ahead[: most_rows + 1], self._ahead[0] + most_entries)) - 1, 1)

    def read(self, rows: int) -> list[Any]:
        """The values of the next rows, then their offsets."""
        self._look_ahead(rows)
        offsets, self._ahead = self._ahead[: rows + 1] - self._ahead[0], self._ahead[rows:]
        require(are_offsets(offsets, offsets[-1]), "a list of offsets")
        return [*(member.read(int(offsets[-1]), dtype) for member, dtype in self._values), offsets]

    def _look_ahead(self, rows: int) -> None:
        self._ahead = np.append(self._ahead, self._offsets.read(max(rows + 1 - len(self._ahead), 0), np.int64))


def read_features(archive: Archive, width: int) -> Iterator[Batch[Matrix]]:
    header = archive.header
    matrix = _RaggedReader(archive, "indptr", data=np.float32, indices=np.int32)
    labels = _RaggedReader(archive, "label_offsets", label_ids=np.int32) if "label_ids" in archive else None
    ids = _RaggedReader(archive, "id_offsets", id_bytes=np.uint8) if "id_bytes" in archive else None
    weights = archive.member("weights") if "weights" in archive else None
    left = header["rows"]
    while left > 0:
        rows = matrix.rows_within(min(left, ROWS_PER_BATCH), ENTRIES_PER_BATCH)
        left -= rows
        batch = Batch(
            Matrix(*matrix.read(rows)),
            Labels(header["labels"], Lists(*labels.read(rows)), header["label_lists"]) if labels else None,
            Strings.packed(*ids.read(rows)) if ids else None,
            weights.read(rows, np.float32) if weights else None,
        )
        require(within(batch.content.columns, 0, width), "a column number")
        require(batch.labels is None or within(batch.labels.ids.items, 0, len(header["labels"])), "a label")
        yield batch


@dataclass(frozen=True, repr=False)
class Features:
    """A whole features file in memory, for Python users."""

    vectorizer: Vectorizer
    batches: list[Batch[Matrix]]

    @classmethod
    def read(cls, archive: Archive) -> Features:
        vectorizer = Vectorizer.read(archive)
        return cls(vectorizer, list(read_features(archive, vectorizer.width)))

    def save(self, path: StrPath) -> None:
        save_features(path, self.batches, self.vectorizer)

    @property
    def matrix(self) -> Any:
        """A `scipy.sparse.csr_matrix`."""
        return Matrix.concatenate([batch.content for batch in self.batches]).to_scipy(self.vectorizer.width)

    @property
    def terms(self) -> list[str]:
        return self.vectorizer.terms().tolist()

    @property
    def labels(self) -> list[Any]:
        """For each row its label, or None if it has none; for multi-label data, a list."""
        rows = [
            row
            for batch in self.batches
            for row in (batch.labels.tolist() if batch.labels else [[]] * len(batch.content))
        ]
        return rows if any(len(row) > 1 for row in rows) else [row[0] if row else None for row in rows]
