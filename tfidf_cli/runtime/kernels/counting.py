"""Counting n-grams.

A document is a list of units, and a unit is a list of ids. Usually each document is one unit; for
character n-grams inside words, the units are the distinct words, so that each is analysed once.
"""

from __future__ import annotations

import math

from tfidf_cli.runtime.array_types import Doubles2D, Floats, Ints, Longs
from tfidf_cli.runtime.kernels.layouts import CsrArrays, ListArrays
from tfidf_cli.runtime.native import kernel
from tfidf_cli.runtime.native.instructions import prefetch

NO_NORM, L1, L2 = 0, 1, 2
LOOKAHEAD, TOKENS_LOOKAHEAD = 24, 8  # items, or tokens, between asking for a place in a table and needing it


@kernel
def ngram_keys(tokens: ListArrays, shorter: Ints, n: int, need_suffix: bool, keys: Longs) -> None:
    """Key the n-gram at each position by (id of its prefix, id of its last token), or -1 if one is unknown.

    `shorter` has the id of the (n-1)-gram at each position. With `need_suffix`, the (n-1)-gram that ends the n-gram
    must be known too.
    """
    step = 1 if need_suffix else 0
    for i in range(len(tokens.offsets) - 1):
        start, end = tokens.offsets[i], tokens.offsets[i + 1]
        stop = max(start, end - n + 1)
        for k in range(start, stop):
            prefix, last = shorter[k], tokens.items[k + n - 1]
            all_known = (prefix | last | shorter[k + step]) >= 0
            keys[k] = prefix * (1 << 32) + last if all_known else -1
        for k in range(stop, end):
            keys[k] = -1


@kernel
def list_columns(nodes: ListArrays, first_nodes: Longs, column_of_node: Ints, out: ListArrays) -> int:
    """List the columns of each unit's n-grams, token by token and shortest first, and return how many there are.

    `nodes.items` has an id or -1 at every token, level after level. A level's ids count from its first node.
    """
    count, tokens = 0, len(nodes.items) // len(first_nodes)
    for i in range(len(nodes.offsets) - 1):
        for k in range(nodes.offsets[i], nodes.offsets[i + 1]):
            for level in range(len(first_nodes)):
                upcoming = nodes.items[level * tokens + min(k + TOKENS_LOOKAHEAD, tokens - 1)]
                prefetch(column_of_node, first_nodes[level] + upcoming)
                node = nodes.items[level * tokens + k]
                column = column_of_node[max(first_nodes[level] + node, 0)]
                out.items[count] = column  # always written, so that there is no branch
                count += (node | column) >= 0
        out.offsets[i + 1] = count
    return count


@kernel
def count_ids(documents: ListArrays, units: ListArrays, last_seen: Ints, frequencies: Ints, totals: Ints) -> None:
    """Count the documents that hold each id, and its occurrences. Entry 0 of each array absorbs the id -1."""
    for i in range(len(documents.offsets) - 1):
        for u in range(documents.offsets[i], documents.offsets[i + 1]):
            unit = documents.items[u]
            for k in range(units.offsets[unit], units.offsets[unit + 1]):
                entry = units.items[k] + 1
                frequencies[entry] += last_seen[entry] <= i
                last_seen[entry] = i + 1
                totals[entry] += 1


@kernel
def add_at(ids: Ints, amounts: Ints, sums: Longs) -> None:
    """`np.add.at(sums, ids, amounts)`, without the GIL."""
    for i in range(len(ids)):
        sums[ids[i]] += amounts[i]


@kernel
def count_rows(documents: ListArrays, units: ListArrays, places: Ints, out: CsrArrays) -> int:
    """Count each document's columns, which are the items of its units. Returns the number of values in `out`.

    `places` remembers where in `out` each column was last put, plus 1. It and `out.values` must start at zero, and
    it ends at zero.
    """
    size = 0
    for i in range(len(documents.offsets) - 1):
        row_start = size
        for u in range(documents.offsets[i], documents.offsets[i + 1]):
            unit = documents.items[u]
            for k in range(units.offsets[unit], units.offsets[unit + 1]):
                prefetch(places, units.items[min(k + LOOKAHEAD, len(units.items) - 1)])
                column = units.items[k]
                place = places[column] - 1
                is_new = place < row_start
                place += is_new * (size - place)  # arithmetic, because a branch here is unpredictable
                size += is_new
                places[column] = place + 1
                out.columns[place] = column
                out.values[place] += 1
        out.offsets[i + 1] = size
    if size < len(places):  # clear it by whichever loop is shorter
        for k in range(size):
            places[out.columns[k]] = 0
    else:
        for column in range(len(places)):
            places[column] = 0
    return size


@kernel
def scale_rows(rows: CsrArrays, factors: Floats, norm: int, values: Floats) -> None:
    """Multiply each column by its factor, then bring each row to unit norm. L1 needs values from 0 up."""
    for i in range(len(rows.offsets) - 1):
        start, end = rows.offsets[i], rows.offsets[i + 1]
        total = 0.0
        for k in range(start, end):
            prefetch(factors, rows.columns[min(k + LOOKAHEAD, len(rows.columns) - 1)])
            value = rows.values[k] * factors[rows.columns[k]]
            values[k] = value
            total += value * value if norm == L2 else value
        if norm != NO_NORM and total > 0:
            shrink = 1 / (math.sqrt(total) if norm == L2 else total)
            for k in range(start, end):
                values[k] *= shrink


@kernel
def sum_by_label(rows: CsrArrays, labels: ListArrays, weights: Floats, presence: bool, sums: Doubles2D) -> None:
    """Add each weighted row to `sums[label]` for each of its labels. With `presence`, every value counts as 1."""
    for i in range(len(weights)):
        if weights[i] == 0:
            continue
        for j in range(labels.offsets[i], labels.offsets[i + 1]):
            target = labels.items[j]
            for k in range(rows.offsets[i], rows.offsets[i + 1]):
                sums[target, rows.columns[k]] += weights[i] if presence else weights[i] * rows.values[k]


@kernel
def count_columns(columns: Ints, counts: Ints) -> None:
    """Like `np.bincount`, which would first copy the columns to 64 bits."""
    for k in range(len(columns)):
        counts[columns[k]] += 1
