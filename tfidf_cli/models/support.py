"""Making held-out rows look like new text.

A vectorizer that was fitted on all rows knows terms that only a held-out row holds. New text would lose
those terms before it is normalised. Left in, they shrink held-out scores, and every calibration and
cut-off fitted to those scores is too bold.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.native import Longs


@dataclass(frozen=True)
class Support:
    spare: Longs  # for each term, the documents that it can lose and still be in the vocabulary
    blocks: list[tuple[int, str]]  # width and norm

    @classmethod
    def of(cls, vectorizer: Vectorizer) -> Support:
        # A share of the documents shrinks along with them, so it asks only that the term still occurs.
        needed = [each.min_df if isinstance(each.min_df, int) else 1 for each in vectorizer.settings]
        spare = [block.frequencies - least for block, least in zip(vectorizer.blocks, needed, strict=True)]
        return cls(np.concatenate(spare), vectorizer.block_norms)

    @classmethod
    def guess(cls, rows: Matrix, width: int) -> Support | None:
        """For a matrix of unknown origin. Rows of unit length are taken for one block of TF-IDF."""
        if not np.allclose(rows.squared_norms()[rows.lengths > 0], 1, atol=1e-4):
            return None
        return cls(np.bincount(rows.columns, minlength=width) - 1, [(width, "l2")])

    def as_new(self, held_out: Matrix) -> Matrix:
        return held_out.masked(np.bincount(held_out.columns, minlength=len(self.spare)) <= self.spare, self.blocks)
