"""A fitted linear scorer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from tfidf_cli.arrays.matrix import Matrix, pad_classes
from tfidf_cli.native import FloatGrid, Floats


@dataclass(frozen=True)
class Linear:
    weights: FloatGrid  # (term, column); two exclusive classes share one column, which speaks for the second
    intercepts: Floats
    term_weights: Floats | None = None
    gap: float = 0.0  # estimated distance of the objective from its minimum, as a share of the objective
    passes: int = 0

    @cached_property
    def _padded(self) -> FloatGrid:
        return pad_classes(self.weights)

    def inputs(self, rows: Matrix) -> Matrix:
        """The values that the weights multiply."""
        return rows if self.term_weights is None else rows.scaled(self.term_weights, "l2")

    def scores(self, rows: Matrix) -> FloatGrid:
        return self.inputs(rows).times(self._padded, len(self.intercepts)) + self.intercepts
