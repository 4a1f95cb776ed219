"""Making held-out rows look like new text.

A vectorizer that was fitted on all rows knows terms that only a held-out row has. New text would lose those terms
before it is normalised. Left in, they shrink held-out scores, and every calibration and cut-off fitted to those
scores is overconfident.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfidf_cli.features.blocks.protocol import Prunable
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.matrix import SparseMatrix

NEVER_LOST = np.iinfo(np.int64).max


@dataclass(frozen=True)
class HeldOutVocabulary:
    spare_documents: Longs  # for each term, how many documents it can lose and still be in the vocabulary
    widths_and_norms: list[tuple[int, str]]

    @classmethod
    def of(cls, vectorizer: Vectorizer) -> HeldOutVocabulary:
        spare = [
            block.document_frequencies - block.min_documents
            if isinstance(block, Prunable)
            else np.full(block.width, NEVER_LOST)
            for block in vectorizer.blocks
        ]
        return cls(np.concatenate(spare), vectorizer.widths_and_norms)

    @classmethod
    def guess(cls, rows: SparseMatrix, width: int) -> HeldOutVocabulary | None:
        """For a matrix of unknown origin. Rows of unit length are taken for one block of TF-IDF."""
        if not np.allclose(rows.squared_norms()[rows.lengths > 0], 1, atol=1e-4):
            return None
        return cls(np.bincount(rows.columns, minlength=width) - 1, [(width, "l2")])

    def as_new_text(self, held_out: SparseMatrix) -> SparseMatrix:
        held_out_documents = np.bincount(held_out.columns, minlength=len(self.spare_documents))
        return held_out.masked(held_out_documents <= self.spare_documents, self.widths_and_norms)
