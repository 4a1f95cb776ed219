"""Products of sparse rows with weights, which are laid out (term, class) and padded by `padded_width`."""

from __future__ import annotations

import numpy as np

from tfidf_cli.kernels.layouts import Rows
from tfidf_cli.native import FloatGrid, Floats, add_4, add_8, helper, kernel, prefetch

LANES, FLOATS_PER_LINE, BLOCK = 8, 16, 32  # floats in a vector register, in a cache line, and handled at once
LOOKAHEAD = 16  # entries between asking for a term's weights and needing them


def padded_width(classes: int) -> int:
    """Widths known in advance let the loops over classes compile to whole vector instructions."""
    return 1 if classes == 1 else 4 if classes <= 4 else -(-classes // LANES) * LANES


@helper
def combine_block(rows: Rows, i: int, weights: FloatGrid, vector: Floats, update: bool, first: int, count: int) -> None:
    last, width = len(rows.columns) - 1, weights.shape[1]
    for k in range(rows.offsets[i], rows.offsets[i + 1]):
        value, column = rows.values[k], rows.columns[k]
        if count > 1 and not update:  # by the time of the update, the weights are in cache
            coming = rows.columns[min(k + LOOKAHEAD, last)] * width + first
            prefetch(weights, coming)
            if count > FLOATS_PER_LINE:
                prefetch(weights, coming + FLOATS_PER_LINE)
        at = column * width + first
        if count == 1 and update:
            weights[column, 0] += value * vector[0]
        elif count == 1:
            vector[0] += value * weights[column, 0]
        elif count == 4 and update:
            add_4(weights, at, vector, 0, value)
        elif count == 4:
            add_4(vector, 0, weights, at, value)
        else:
            for lane in range(count // LANES):
                if update:
                    add_8(weights, at + lane * LANES, vector, first + lane * LANES, value)
                else:
                    add_8(vector, first + lane * LANES, weights, at + lane * LANES, value)


@helper
def combine(rows: Rows, i: int, weights: FloatGrid, vector: Floats, update: bool) -> None:
    """vector += row i times the weights or, to update, weights += the outer product of row i and the vector.

    Each call below has a constant count, so that it compiles to a loop that keeps the vector in registers.
    """
    rest = weights.shape[1] % BLOCK
    whole = weights.shape[1] - rest
    for first in range(0, whole, BLOCK):
        combine_block(rows, i, weights, vector, update, first, BLOCK)
    if rest == 1:
        combine_block(rows, i, weights, vector, update, whole, 1)
    elif rest == 4:
        combine_block(rows, i, weights, vector, update, whole, 4)
    elif rest == 8:
        combine_block(rows, i, weights, vector, update, whole, 8)
    elif rest == 16:
        combine_block(rows, i, weights, vector, update, whole, 16)
    elif rest == 24:
        combine_block(rows, i, weights, vector, update, whole, 24)


@kernel
def multiply(rows: Rows, weights: FloatGrid, scratch: Floats, scores: FloatGrid) -> None:
    """scores = rows @ weights, without the padding."""
    for i in range(len(scores)):
        for c in range(len(scratch)):
            scratch[c] = 0
        combine(rows, i, weights, scratch, False)
        for c in range(scores.shape[1]):
            scores[i, c] = scratch[c]


@kernel
def multiply_transposed(rows: Rows, amounts: FloatGrid, weights: FloatGrid) -> None:
    """weights += rows.T @ amounts."""
    for i in range(len(amounts)):
        combine(rows, i, weights, amounts[i], True)


@kernel
def squared_norms(rows: Rows, norms: Floats) -> None:
    for i in range(len(norms)):
        total = np.float32(0)
        for k in range(rows.offsets[i], rows.offsets[i + 1]):
            total += rows.values[k] * rows.values[k]
        norms[i] = total
