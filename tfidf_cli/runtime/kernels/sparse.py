"""Products of sparse rows with sparse weights, whose cost follows the weights that a row's terms have."""

from __future__ import annotations

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Floats, Floats2D, Ints, Longs
from tfidf_cli.runtime.kernels.dual import ONE, ZERO, exp_negative
from tfidf_cli.runtime.kernels.layouts import CsrArrays, ListArrays
from tfidf_cli.runtime.native import helper, kernel


@frozen
class RowProduct:
    """Scratch space for one row of a product. Each array has an entry for each column of the result.

    It tells rows apart by their numbers, so it must see each at most once.
    """

    sums: Floats  # all 0 between rows
    last_row: Ints  # the last row that touched each column
    touched: Ints  # the columns that the current row has touched; it has one spare entry
    scores: Floats  # in the order of `touched`

    @classmethod
    def empty(cls, columns: int) -> RowProduct:
        sums, scores = np.zeros((2, columns), np.float32)
        return cls(sums, np.full(columns, -1, np.int32), np.empty(columns + 1, np.int32), scores)


@helper
def multiply_sparse_row(rows: CsrArrays, i: int, weights: CsrArrays, product: RowProduct, count: int) -> int:
    """Add rows[i] @ weights to the sums. `count` columns are touched already; returns how many are afterwards."""
    used_weights = 0
    for k in range(rows.offsets[i], rows.offsets[i + 1]):
        value, term = rows.values[k], rows.columns[k]
        used_weights += weights.offsets[term + 1] - weights.offsets[term]
        for w in range(weights.offsets[term], weights.offsets[term + 1]):
            product.sums[weights.columns[w]] += value * weights.values[w]
    if used_weights > len(product.sums):  # then it is quicker to take every column
        for column in range(len(product.sums)):
            product.touched[column] = column
        return len(product.sums)
    for k in range(rows.offsets[i], rows.offsets[i + 1]):
        for w in range(weights.offsets[rows.columns[k]], weights.offsets[rows.columns[k] + 1]):
            column = weights.columns[w]
            product.touched[count] = column  # always written, and kept only if new, which spares a branch
            count += product.last_row[column] != i
            product.last_row[column] = i
    return count


@kernel
def multiply_sparse(rows: CsrArrays, weights: CsrArrays, product: RowProduct, out: CsrArrays) -> None:
    """out = rows @ weights, without its zeros."""
    end = 0
    for i in range(len(rows.offsets) - 1):
        for position in range(multiply_sparse_row(rows, i, weights, product, 0)):
            column = product.touched[position]
            if product.sums[column] != 0:
                out.columns[end], out.values[end] = column, product.sums[column]
                product.sums[column] = 0
                end += 1
        out.offsets[i + 1] = end


@helper
def insert_in_order(scores: Floats, classes: Ints, score: np.float32, candidate: int) -> None:
    """Into a list with the best first, whose last drops out."""
    place = len(classes) - 1
    while place > 0 and scores[place - 1] < score:
        scores[place], classes[place] = scores[place - 1], classes[place - 1]
        place -= 1
    scores[place], classes[place] = score, candidate


@kernel
def shortlist(
    rows: CsrArrays, weights: CsrArrays, default_classes: Ints, product: RowProduct, classes: Ints, scores: Floats2D
) -> None:
    """For each row, its best classes and their scores in order, and then the mean score of the other classes.

    There are as many as `default_classes`, which fill the list of a row that touches too few. `classes` is
    flattened.
    """
    size = len(default_classes)
    for i in range(len(scores)):
        for position in range(size):
            product.touched[position], product.last_row[default_classes[position]] = default_classes[position], i
            scores[i, position] = -np.inf
        sum_of_unlisted = 0.0
        for position in range(multiply_sparse_row(rows, i, weights, product, size)):
            candidate = product.touched[position]
            score = product.sums[candidate]
            product.sums[candidate] = 0
            sum_of_unlisted += score
            if score > scores[i, size - 1]:
                insert_in_order(scores[i], classes[i * size : (i + 1) * size], score, candidate)
        for position in range(size):
            sum_of_unlisted -= scores[i, position]
        mean_of_unlisted = sum_of_unlisted / max(len(product.sums) - size, 1)
        scores[i, size] = min(mean_of_unlisted, scores[i, size - 1])  # an untouched class may beat a listed one


@helper
def softmax_of_touched(product: RowProduct, count: int) -> None:
    """Turn the scores into probabilities. Every untouched class scores 0."""
    highest = ZERO
    for position in range(count):
        highest = max(highest, product.scores[position])
    total = np.float32(len(product.sums) - count) * exp_negative(highest)
    for position in range(count):
        product.scores[position] = exp_negative(highest - product.scores[position])
        total += product.scores[position]
    for position in range(count):
        product.scores[position] /= total


@helper
def sigmoid_of_touched(product: RowProduct, count: int, intercept: np.float32) -> None:
    for position in range(count):
        score = product.scores[position] + intercept
        odds = exp_negative(abs(score))
        product.scores[position] = (ONE if score > 0 else odds) / (ONE + odds)


@kernel
def descend(
    rows: CsrArrays,
    labels: ListArrays,
    order: Longs,
    step_sizes: Floats,
    multi_label: bool,
    intercept: float,
    product: RowProduct,
    weights: CsrArrays,
) -> None:
    """A step of gradient descent on the log loss of each row in `order`. Only the stored weights change."""
    for visit in range(len(order)):
        i = order[visit]
        count = multiply_sparse_row(rows, i, weights, product, 0)
        for position in range(count):
            product.scores[position] = product.sums[product.touched[position]]
        if multi_label:
            sigmoid_of_touched(product, count, np.float32(intercept))
        else:
            softmax_of_touched(product, count)

        # The sums now hold each class's error: 1 or 0, less its probability.
        for position in range(count):
            product.sums[product.touched[position]] = -product.scores[position]
        for k in range(labels.offsets[i], labels.offsets[i + 1]):
            product.sums[labels.items[k]] += ONE
        for k in range(rows.offsets[i], rows.offsets[i + 1]):
            step, term = step_sizes[visit] * rows.values[k], rows.columns[k]
            for w in range(weights.offsets[term], weights.offsets[term + 1]):
                weights.values[w] += step * product.sums[weights.columns[w]]

        for position in range(count):
            product.sums[product.touched[position]] = 0
        for k in range(labels.offsets[i], labels.offsets[i + 1]):
            product.sums[labels.items[k]] = 0
