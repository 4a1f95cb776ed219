"""Finding the rows of a delimited file that hold no data, or whose text runs on into other columns.

Each function takes the columns without their outer spaces.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from tfidf_cli.data.columns.header import repeats_header
from tfidf_cli.data.table import EMPTY_ROWS
from tfidf_cli.runtime.array_types import Mask
from tfidf_cli.runtime.arrays.strings import Strings

MARK_AND_QUOTES = 5  # bytes; see `repeats_header`
_is_unnamed = re.compile(r"(Unnamed: \d+)?").fullmatch  # the second is what pandas makes of the first


def find_non_data_rows(columns: list[Strings], names: list[str]) -> dict[str, Mask]:
    """See `ParsedChunk.non_data_rows`."""
    non_data_rows = {EMPTY_ROWS: np.all([column.lengths == 0 for column in columns], axis=0)}
    if any(names):
        non_data_rows["repeating the header"] = _equals_header(columns, names)
    return non_data_rows


def _equals_header(columns: list[Strings], names: list[str]) -> Mask:
    has_its_lengths = [column.lengths == len(name.encode()) for column, name in zip(columns, names, strict=True)]
    extra_bytes = columns[0].lengths - len(names[0].encode())
    equal = np.all([(extra_bytes >= 0) & (extra_bytes <= MARK_AND_QUOTES), *has_its_lengths[1:]], axis=0)
    for row in np.flatnonzero(equal):
        equal[row] = repeats_header([column[row : row + 1].tolist()[0] for column in columns], names)
    return equal


def _last_in_table(columns: list[Strings], names: list[str]) -> int:
    """The last column that has a name or, without a header, the last that every filled row reaches."""
    if any(names):
        return max((position for position, name in enumerate(names) if not _is_unnamed(name)), default=len(names) - 1)
    last_filled = np.max([(column.lengths > 0) * position for position, column in enumerate(columns)], axis=0)
    return int(last_filled[last_filled > 0].min(initial=len(columns) - 1))


def spilling_rows(columns: list[Strings], names: list[str], wanted: Sequence[int]) -> Mask:
    """The rows with something in an unread column past the table's end."""
    beyond = range(max([_last_in_table(columns, names), *wanted]) + 1, len(columns))
    return np.any([np.zeros(len(columns[0]), bool), *(columns[position].lengths > 0 for position in beyond)], axis=0)


def first_row_with_shifted_label(columns: list[Strings], names: list[str], wanted: Sequence[int]) -> int | None:
    """An unquoted delimiter in a text pushes the label to the right, and puts a piece of the text in its place."""
    last = _last_in_table(columns, names)
    if last == len(columns) - 1:
        return None
    spills = spilling_rows(columns, names, wanted=())
    labels, rows = set(columns[last][~spills].tolist()), np.flatnonzero(spills)
    tails = zip(*(column[rows].tolist() for column in columns[last:]), strict=True)
    is_shifted = [tail[0] not in labels and [*filter(None, tail)][-1] in labels for tail in tails]
    return int(rows[is_shifted.index(True)]) if sum(is_shifted) > len(rows) / 2 else None
