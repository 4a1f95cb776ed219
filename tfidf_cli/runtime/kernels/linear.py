"""Products of sparse rows with weights, which are laid out (term, class) and padded by `padded_width`."""

from __future__ import annotations

import math

import numpy as np

from tfidf_cli.runtime.array_types import Floats, Floats2D
from tfidf_cli.runtime.kernels.layouts import CsrArrays
from tfidf_cli.runtime.native import helper, kernel
from tfidf_cli.runtime.native.instructions import add_4, add_8, prefetch

FLOATS_PER_REGISTER, FLOATS_PER_CACHE_LINE = 8, 16
CHUNK = 32  # columns of the weights that are handled at once
LOOKAHEAD = 16  # entries between asking for a term's weights and needing them


def padded_width(classes: int) -> int:
    """1, 4 or a multiple of 8, so that the loops over classes compile to whole vector instructions."""
    if classes <= 4:
        return 1 if classes == 1 else 4
    return math.ceil(classes / FLOATS_PER_REGISTER) * FLOATS_PER_REGISTER


@helper
def multiply_chunk(
    rows: CsrArrays, i: int, weights: Floats2D, vector: Floats, update_weights: bool, first: int, count: int
) -> None:
    """`multiply_row` for `count` columns of the weights, starting at `first`."""
    last_entry, width = len(rows.columns) - 1, weights.shape[1]
    for k in range(rows.offsets[i], rows.offsets[i + 1]):
        value, term = rows.values[k], rows.columns[k]
        if count > 1 and not update_weights:  # by the time of the update, the weights are in cache
            upcoming = rows.columns[min(k + LOOKAHEAD, last_entry)] * width + first
            prefetch(weights, upcoming)
            if count > FLOATS_PER_CACHE_LINE:
                prefetch(weights, upcoming + FLOATS_PER_CACHE_LINE)
        start = term * width + first
        if count == 1 and update_weights:
            weights[term, 0] += value * vector[0]
        elif count == 1:
            vector[0] += value * weights[term, 0]
        elif count == 4 and update_weights:
            add_4(weights, start, vector, 0, value)
        elif count == 4:
            add_4(vector, 0, weights, start, value)
        else:
            for register in range(count // FLOATS_PER_REGISTER):
                shift = register * FLOATS_PER_REGISTER
                if update_weights:
                    add_8(weights, start + shift, vector, first + shift, value)
                else:
                    add_8(vector, first + shift, weights, start + shift, value)


@helper
def multiply_row(rows: CsrArrays, i: int, weights: Floats2D, vector: Floats, update_weights: bool) -> None:
    """vector += rows[i] @ weights or, with `update_weights`, weights += outer(rows[i], vector).

    Each call below has a constant count, so that it compiles to a loop that keeps the vector in registers.
    """
    rest = weights.shape[1] % CHUNK
    whole = weights.shape[1] - rest
    for first in range(0, whole, CHUNK):
        multiply_chunk(rows, i, weights, vector, update_weights, first, CHUNK)
    if rest == 1:
        multiply_chunk(rows, i, weights, vector, update_weights, whole, 1)
    elif rest == 4:
        multiply_chunk(rows, i, weights, vector, update_weights, whole, 4)
    elif rest == 8:
        multiply_chunk(rows, i, weights, vector, update_weights, whole, 8)
    elif rest == 16:
        multiply_chunk(rows, i, weights, vector, update_weights, whole, 16)
    elif rest == 24:
        multiply_chunk(rows, i, weights, vector, update_weights, whole, 24)


@kernel
def multiply(rows: CsrArrays, weights: Floats2D, scratch: Floats, scores: Floats2D) -> None:
    """scores = rows @ weights, without the padding."""
    for i in range(len(scores)):
        for c in range(len(scratch)):
            scratch[c] = 0
        multiply_row(rows, i, weights, scratch, update_weights=False)
        for c in range(scores.shape[1]):
            scores[i, c] = scratch[c]


@kernel
def multiply_transposed(rows: CsrArrays, amounts: Floats2D, weights: Floats2D) -> None:
    """weights += rows.T @ amounts."""
    for i in range(len(amounts)):
        multiply_row(rows, i, weights, amounts[i], update_weights=True)


@kernel
def squared_norms(rows: CsrArrays, norms: Floats) -> None:
    for i in range(len(norms)):
        total = np.float32(0)
        for k in range(rows.offsets[i], rows.offsets[i + 1]):
            total += rows.values[k] * rows.values[k]
        norms[i] = total
