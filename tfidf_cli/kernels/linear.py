"""Products of sparse rows with weights, which are laid out (term, class) and padded by `padded_width`."""

from __future__ import annotations

import numpy as np

from tfidf_cli.kernels.layouts import Rows
from tfidf_cli.native import FloatGrid, Floats, helper, kernel

LANES = 8  # floats in one vector register


def padded_width(classes: int) -> int:
    """Widths known in advance let the loops over classes compile to whole vector instructions."""
    return 1 if classes == 1 else 4 if classes <= 4 else -(-classes // LANES) * LANES


@helper
def score_row(rows: Rows, i: int, weights: FloatGrid, scores: Floats) -> None:
    """scores += row i times the weights."""
    start, end, width = rows.offsets[i], rows.offsets[i + 1], weights.shape[1]
    if width == 1:
        total = np.float32(0)
        for k in range(start, end):
            total += rows.values[k] * weights[rows.columns[k], 0]
        scores[0] += total
    elif width == 4:
        for k in range(start, end):
            value, column = rows.values[k], rows.columns[k]
            for c in range(4):
                scores[c] += value * weights[column, c]
    else:
        for k in range(start, end):
            value, column = rows.values[k], rows.columns[k]
            for c in range(width // LANES * LANES):
                scores[c] += value * weights[column, c]


@helper
def add_row(rows: Rows, i: int, amounts: Floats, weights: FloatGrid) -> None:
    """weights += the outer product of row i and the amounts."""
    start, end, width = rows.offsets[i], rows.offsets[i + 1], weights.shape[1]
    if width == 1:
        for k in range(start, end):
            weights[rows.columns[k], 0] += rows.values[k] * amounts[0]
    elif width == 4:
        for k in range(start, end):
            value, column = rows.values[k], rows.columns[k]
            for c in range(4):
                weights[column, c] += value * amounts[c]
    else:
        for k in range(start, end):
            value, column = rows.values[k], rows.columns[k]
            for c in range(width // LANES * LANES):
                weights[column, c] += value * amounts[c]


@kernel
def multiply(rows: Rows, weights: FloatGrid, scratch: Floats, scores: FloatGrid) -> None:
    """scores = rows @ weights, without the padding."""
    for i in range(len(scores)):
        for c in range(len(scratch)):
            scratch[c] = 0
        score_row(rows, i, weights, scratch)
        for c in range(scores.shape[1]):
            scores[i, c] = scratch[c]


@kernel
def multiply_transposed(rows: Rows, amounts: FloatGrid, weights: FloatGrid) -> None:
    """weights += rows.T @ amounts."""
    for i in range(len(amounts)):
        add_row(rows, i, amounts[i], weights)


@kernel
def squared_norms(rows: Rows, norms: Floats) -> None:
    for i in range(len(norms)):
        total = np.float32(0)
        for k in range(rows.offsets[i], rows.offsets[i + 1]):
            total += rows.values[k] * rows.values[k]
        norms[i] = total
