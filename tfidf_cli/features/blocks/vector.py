"""A block for embeddings that the data already holds."""

from __future__ import annotations

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, require, require_count
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.data.batch_notes import BatchNotes, note_for_rows
from tfidf_cli.data.vectors import Vectors
from tfidf_cli.errors import DataError
from tfidf_cli.features.blocks.protocol import PreparedCorpus
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Floats2D
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import VectorSettings

MAX_WIDTH = 65_536


def embedding_rows(vectors: Floats2D, weight: float) -> SparseMatrix:
    """Each vector brought to the length `weight`. One of zeros gives an empty row."""
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True))
    return SparseMatrix.from_dense((vectors * (weight / np.where(lengths, lengths, 1))).astype(np.float32))


@frozen
class VectorBlock:
    settings: VectorSettings
    width: int

    @staticmethod
    def prepare(cells: Strings, settings: VectorSettings) -> Vectors:
        return Vectors.parse(cells, settings.column or "")

    @staticmethod
    def summarize(prepared: Vectors) -> set[int]:
        return prepared.widths

    @classmethod
    def fit(cls, corpus: PreparedCorpus[Vectors, set[int]], settings: VectorSettings) -> VectorBlock:
        widths = sorted(set().union(*corpus.summaries))
        if len(widths) > 1:
            raise _unequal_lengths_error(settings, widths[0], widths[-1])
        if not widths or not 1 < widths[0] <= MAX_WIDTH:
            raise DataError(
                f"The column {settings.column!r} needs lists of 2 to {MAX_WIDTH:,} numbers. "
                "For one number, use 'kind: number'."
            )
        return cls(settings, widths[0])

    def transform(self, prepared: Vectors) -> SparseMatrix:
        if others := prepared.widths - {self.width}:
            raise _unequal_lengths_error(self.settings, min(others), self.width)
        vectors = np.zeros((len(prepared.lengths), self.width), np.float32)
        vectors[prepared.lengths > 0] = prepared.numbers.reshape(-1, self.width)
        return embedding_rows(vectors, self.settings.weight)

    def notes(self, prepared: Vectors) -> BatchNotes:
        return note_for_rows(f"{{rows}} with no vector in {self.settings.column!r}.", (prepared.lengths == 0).sum())

    def saved(self) -> Contents:
        return Contents({"width": self.width})

    @classmethod
    def load(cls, saved: Artifact, settings: VectorSettings) -> VectorBlock:
        require(require_count(saved.header["width"], "the width", least=1) <= MAX_WIDTH, "the width")
        return cls(settings, saved.header["width"])


def _unequal_lengths_error(settings: VectorSettings, length: int, expected: int) -> DataError:
    return DataError(
        f"A vector in the column {settings.column!r} has {length:,} numbers, but others have {expected:,}. "
        "They must all come from one embedding model."
    )
