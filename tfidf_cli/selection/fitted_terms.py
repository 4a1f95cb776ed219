"""What held-out scoring needs to know of the vectorizer.

A vectorizer that was fitted on all rows knows terms that only a held-out row has. New text would lose those terms
before it is normalised. Left in, they shrink held-out scores, and every calibration and cut-off fitted to those
scores is overconfident.
"""

from __future__ import annotations

import numpy as np

from tfidf_cli.features.blocks.protocol import Prunable
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Ints, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.selection.near_copies import WordColumns


@frozen
class FittedTerms:
    document_frequencies: Ints  # in the rows that the vectorizer was fitted on
    min_documents: Ints  # for each column; 0 for one that is never lost
    widths_and_norms: list[tuple[int, str]]
    words: WordColumns

    @classmethod
    def of(cls, vectorizer: Vectorizer) -> FittedTerms:
        blocks = vectorizer.blocks
        frequencies = [b.document_frequencies if isinstance(b, Prunable) else np.zeros(b.width, int) for b in blocks]
        min_documents = [block.min_documents if isinstance(block, Prunable) else 0 for block in blocks]
        return cls(
            np.concatenate(frequencies, dtype=np.int32),
            np.repeat(np.array(min_documents, np.int32), vectorizer.widths),
            vectorizer.widths_and_norms,
            WordColumns.of(vectorizer),
        )

    @classmethod
    def guess(cls, rows: SparseMatrix, width: int) -> FittedTerms:
        """For a matrix of unknown origin. Rows of unit length are taken for one block of TF-IDF, fitted on them."""
        is_tfidf = np.allclose(rows.squared_norms()[rows.lengths > 0], 1, atol=1e-4)
        return cls(
            np.zeros(width, np.int32),
            np.full(width, is_tfidf, np.int32),
            [(width, "l2")],
            WordColumns(np.zeros(width, bool)),
        )

    def known_without(self, held_out_frequencies: Ints, all_frequencies: Ints) -> Mask:
        """The columns that the vectorizer would still have if it had never seen the held-out rows.

        The document frequencies show whether it saw them. If it was fitted on all of these rows, none of its own is
        lower than theirs, and if on a part of them, none is higher. Otherwise it was fitted on other text.
        """
        surplus = (self.document_frequencies - all_frequencies)[self.min_documents > 0]
        if (surplus > 0).any() and (surplus < 0).any():
            return np.ones(len(all_frequencies), bool)
        remaining = np.maximum(self.document_frequencies, all_frequencies) - held_out_frequencies
        return (remaining >= self.min_documents) | (self.min_documents == 0)

    def as_new_text(self, rows: SparseMatrix, known: Mask) -> SparseMatrix:
        return rows if known.all() else rows.masked(known, self.widths_and_norms)
