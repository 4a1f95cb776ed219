"""A block for an amount: one column for each range of values, and one for a missing value."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, require
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.data.numbers import DECIMAL_MARKS, Numbers, ambiguity_error, only_mark
from tfidf_cli.errors import DataError
from tfidf_cli.features.blocks.protocol import PreparedCorpus
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles, Longs
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import NumberSettings

# Edges have this many significant digits, so that a summary stays small and does not depend on where batches end.
EDGE_DIGITS = 4
SMALLEST_SIZE = 1e-15  # smaller magnitudes count as this, to avoid log10(0)

Counts = tuple[Doubles, Longs]  # distinct rounded values in rising order, and the rows that have each


@frozen
class NumberSummary:
    counts: dict[str, Counts]  # by decimal mark
    marks_seen: frozenset[str]
    ambiguous_cell: str | None


@frozen
class NumberBlock:
    settings: NumberSettings
    edges: Doubles  # rising; each belongs to the bin above it
    decimal_mark: str | None  # None if the training data did not show it

    @staticmethod
    def prepare(cells: Strings, settings: NumberSettings) -> Numbers:
        return Numbers.parse(cells, settings.column or "")

    @staticmethod
    def summarize(prepared: Numbers) -> NumberSummary:
        counts = {
            mark: np.unique(_rounded_down(values[~np.isnan(values)]), return_counts=True)
            for mark, values in prepared.values.items()
        }
        return NumberSummary(counts, prepared.marks_seen, prepared.ambiguous_cell)

    @classmethod
    def fit(cls, corpus: PreparedCorpus[Numbers, NumberSummary], settings: NumberSettings) -> NumberBlock:
        summaries = corpus.summaries
        decimal_mark = settings.decimal or only_mark(mark for summary in summaries for mark in summary.marks_seen)
        if not decimal_mark and (cell := next(filter(None, (own.ambiguous_cell for own in summaries)), None)):
            raise ambiguity_error(cell, settings.column)
        of_batches = [summary.counts[decimal_mark or "point"] for summary in summaries]
        values, rows = map(np.concatenate, zip(*of_batches, strict=True))
        if not len(values):
            raise DataError(f"The column {settings.column!r} has no numbers. Check its name, or leave its block out.")
        return cls(settings, _quantile_edges(values, rows, settings.bins), decimal_mark)

    @property
    def width(self) -> int:
        return len(self.edges) + 2

    def transform(self, prepared: Numbers) -> SparseMatrix:
        # New data may come from another program. Then an ambiguous cell is refused, never read by its neighbours.
        is_contradicted = not self.settings.decimal and prepared.marks_seen - {self.decimal_mark}
        if prepared.ambiguous_cell and (not self.decimal_mark or is_contradicted):
            raise ambiguity_error(prepared.ambiguous_cell, self.settings.column)
        values = prepared.values[self.decimal_mark or "point"]
        columns = np.where(np.isnan(values), self.width - 1, np.searchsorted(self.edges, values, side="right"))
        return SparseMatrix.one_hot(columns, self.settings.weight)

    def terms(self) -> Strings:
        edges = [f"{edge:.12g}" for edge in self.edges]
        between = [f"{low} to {high}" for low, high in pairwise(edges)]
        ranges = [f"under {edges[0]}", *between, f"{edges[-1]} or more"] if edges else ["given"]
        return Strings.of(f"{self.settings.column}: {name}" for name in (*ranges, "missing"))

    def idf(self) -> Doubles:
        return np.ones(self.width)

    def saved(self) -> Contents:
        return Contents({"decimal_mark": self.decimal_mark}, {"edges": self.edges})

    @classmethod
    def load(cls, saved: Artifact, settings: NumberSettings) -> NumberBlock:
        edges, decimal_mark = saved.array("edges", np.float64), saved.header["decimal_mark"]
        require((np.diff(edges) > 0).all(), "the order of the bins")
        require(decimal_mark in (None, *DECIMAL_MARKS), "the decimal mark")
        return cls(settings, edges, decimal_mark)


def _rounded_down(values: Doubles) -> Doubles:
    """To EDGE_DIGITS significant digits. No result is above its value, so a value lies in the bin that it starts."""
    decimals = EDGE_DIGITS - 1 - np.floor(np.log10(np.maximum(np.abs(values), SMALLEST_SIZE)))
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)  # unlike 0.01, these are exact
    steps = np.rint(values * up / down)
    return np.where(steps / up * down > values, steps - 1, steps) / up * down


def _quantile_edges(values: Doubles, rows: Longs, bins: int) -> Doubles:
    """Edges between bins of about equally many rows. Zero is one too, as money in and money out differ in kind."""
    quantiles = np.quantile(values, np.arange(1, bins) / bins, weights=rows, method="inverted_cdf")
    distinct = np.unique(values)
    edges = distinct if len(distinct) <= bins else np.unique(quantiles)
    if len(distinct) > 1 and (edges == distinct[0]).any():  # a common lowest value, such as 0, gets its own bin
        edges = np.union1d(edges, distinct[1:2])
    edges = np.union1d(edges, [0.0]) if distinct[-1] >= 0 else edges
    return edges[edges > distinct[0]]
