"""What the sampled cells of a column look like."""

from __future__ import annotations

import re

from tfidf_cli.data.columns.names import MAX_NAME_CHARACTERS, is_date
from tfidf_cli.data.table import Table
from tfidf_cli.frozen import frozen

FEW_ROWS = 20  # among so few, labels need not repeat
MAX_DISTINCT_SHARE = 0.8  # of the cells in a column whose values recur
LETTER_WITHIN = 12  # characters from the start of a cell of prose
_is_figure = re.compile(r"\W*\d[\W\d]*([eE][-+]?\d+)?").fullmatch


@frozen
class ColumnProfile:
    position: int
    filled: int  # cells that are not empty
    distinct: int
    mean_length: float
    is_prose: bool
    is_numeric: bool  # also amounts, and whatever else has no letters
    holds_dates: bool

    @classmethod
    def of(cls, table: Table, position: int) -> ColumnProfile:
        cells = [cell for row in table.sample if (cell := row[position].strip())]
        return cls(
            position,
            filled=len(cells),
            distinct=len(set(cells)),
            mean_length=sum(map(len, cells)) / max(len(cells), 1),
            is_prose=sum(map(_may_be_prose, cells)) > len(cells) / 2,
            is_numeric=all(map(_is_figure, cells)),
            holds_dates=sum(bool(is_date(cell)) for cell in cells) > len(cells) / 2,
        )

    @property
    def values_recur(self) -> bool:
        return self.distinct < self.filled * (MAX_DISTINCT_SHARE if self.filled > FEW_ROWS else 1)


def _may_be_prose(cell: str) -> bool:
    may_have_several_words = " " in cell or not cell.isascii()  # some scripts have no spaces
    has_a_letter = any(map(str.isalpha, cell[:LETTER_WITHIN]))
    return (may_have_several_words and has_a_letter) or len(cell) > MAX_NAME_CHARACTERS
