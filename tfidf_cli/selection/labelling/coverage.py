"""Picking rows so that as many uncertain rows as possible resemble a labelled one.

A candidate is covered to the extent of its similarity to the nearest row that is labelled or already picked. Each pick
is the row that adds most coverage, weighted by uncertainty (greedy facility location). So a near copy of a pick adds
almost nothing, and a cluster far from every label adds much.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator

import numpy as np

from tfidf_cli.data.texts import JOINED_TEXT, Texts
from tfidf_cli.features.fitting import fit_transform
from tfidf_cli.runtime.array_types import Array, Floats, Floats2D
from tfidf_cli.runtime.arrays.matrix import SparseMatrix, padded_zeros
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.blocks import NgramSettings

WORDS = NgramSettings(tokens="all", tf="log")  # that texts are compared by, whatever the model's features are
COMPARED_BYTES = 4000  # of each text
NEIGHBOURS = 64  # that a row can be credited with covering
ROWS_AT_A_TIME = 256
MIN_UNCERTAINTY = 0.2  # even a model that is sure may be wrong, about a kind of row that it has never seen


def pick_for_coverage(
    workers: Workers, texts: Strings, uncertainty: Floats, labelled: Strings, count: int
) -> list[int]:
    """Positions in `texts`, most valuable first."""
    both = Strings.concatenate([texts, labelled]).truncated(COMPARED_BYTES)
    vectorizer, rows = fit_transform(workers, Texts({JOINED_TEXT: both}), [WORDS])
    candidates = _SimilarityIndex(rows[: len(texts)], vectorizer.width)
    covered = np.zeros(len(texts), np.float32)
    for of_some in workers.map_locally(candidates.highest_similarities, _in_parts(rows[len(texts) :])):
        np.maximum(covered, of_some, out=covered)
    nearest = workers.map_locally(candidates.nearest, _in_parts(rows[: len(texts)]))
    neighbours, similarities = map(np.concatenate, zip(*nearest, strict=True))
    weights = np.maximum(uncertainty, MIN_UNCERTAINTY)

    def gain(row: int) -> float:
        own = neighbours[row]
        return float(weights[row] * (weights[own] @ np.maximum(similarities[row] - covered[own], 0)))

    # A gain can only fall, so one that still leads after it is worked out again is the highest.
    queue = [(-gain(row), row) for row in range(len(texts))]
    heapq.heapify(queue)
    picked: list[int] = []
    while queue and len(picked) < count:
        _, row = heapq.heappop(queue)
        if queue and (entry := (-gain(row), row)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            picked.append(row)
            np.maximum(covered, candidates.highest_similarities(rows[row : row + 1]), out=covered)
    return picked


def _in_parts(rows: SparseMatrix) -> Iterator[SparseMatrix]:
    return (rows[start : start + ROWS_AT_A_TIME] for start in range(0, len(rows), ROWS_AT_A_TIME))


class _SimilarityIndex:
    def __init__(self, rows: SparseMatrix, width: int) -> None:
        self._rows, self._width = rows, width

    def _similarities(self, others: SparseMatrix) -> Floats2D:
        """Shaped (candidate, other row). The cosine is squared, so that a few common words count for little."""
        transposed = padded_zeros(self._width, len(others))
        transposed[others.columns, others.pattern.row_of_each_item()] = others.values
        return np.square(self._rows.dot(transposed, len(others)))

    def highest_similarities(self, others: SparseMatrix) -> Floats:
        """For each candidate, its similarity to the nearest of these rows."""
        return self._similarities(others).max(axis=1)

    def nearest(self, others: SparseMatrix) -> tuple[Array, Floats2D]:
        """For each of these rows, the nearest candidates and its similarity to them."""
        similarities = np.array(self._similarities(others).T, order="C")
        count = min(NEIGHBOURS, len(self._rows))
        nearest = np.argpartition(similarities, -count, axis=1)[:, -count:].copy()
        return nearest, np.take_along_axis(similarities, nearest, axis=1)
