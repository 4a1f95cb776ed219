"""How a delimited file is written, and what the start of a file looks like when it is read that way."""

from __future__ import annotations

import csv
import io
from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

from tfidf_cli.data.columns.header import MAX_TITLE_ROWS
from tfidf_cli.data.columns.names import count_usual_names
from tfidf_cli.data.table import MAX_DOCUMENT_BYTES, SAMPLE_ROWS, is_blank
from tfidf_cli.frozen import frozen

if TYPE_CHECKING:
    from _csv import Reader

DELIMITER_NAMES = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
MIN_NAMED_ROWS = 3
MIN_REGULAR_SHARE = 0.5  # of rows that must have the same width, in a table without a usual header


@frozen
class Dialect:
    delimiter: str
    quoted: bool  # whether " encloses cells, or is ordinary text
    skip_initial_space: bool = False  # a space may stand between a delimiter and an opening quote

    def __str__(self) -> str:
        name = DELIMITER_NAMES.get(self.delimiter, repr(self.delimiter))
        return f"{name}-separated" if self.quoted else f"{name}-separated, unquoted"

    def reader(self, text: str) -> Reader:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))
        return csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.skip_initial_space,
        )


@frozen
class Sample:
    """The first rows of a file, as one dialect splits them."""

    dialect: Dialect
    rows: list[list[str]]  # including blank ones
    width: int  # of the header, or else of most rows
    regular_share: float  # of the rows, that have that width
    has_usual_header: bool  # a row near the top holds usual column names
    quoting_is_unproven: bool = False  # tabs from a pipe, where later rows may yet show quotes to be ordinary text

    @classmethod
    def parse(cls, text: str, dialect: Dialect, ends_mid_row: bool) -> Sample:
        rows = list(islice(dialect.reader(text), SAMPLE_ROWS))
        if ends_mid_row and 1 < len(rows) < SAMPLE_ROWS:
            rows.pop()
        filled = [row for row in rows if not is_blank(row)]
        if _header_lacks_row_names(filled):
            filled[0].insert(0, "")
        header = _usual_header(filled)
        widths = Counter(len(row) for row in filled[header:])
        if header is None:
            width = max(widths, key=lambda width: (widths[width], width), default=1)
        else:
            width = len(filled[header])
        return cls(dialect, rows, width, widths[width] / max(widths.total(), 1), header is not None)

    @property
    def is_regular(self) -> bool:
        return self.regular_share == 1

    @property
    def is_table(self) -> bool:
        return self.width > 1 and (self.regular_share > MIN_REGULAR_SHARE or self.has_usual_header)


def _header_lacks_row_names(rows: list[list[str]]) -> bool:
    """R writes a name before each row, and no cell above those."""
    if len(rows) < MIN_NAMED_ROWS or len(rows[0]) < 2 or any(len(row) != len(rows[0]) + 1 for row in rows[1:]):
        return False
    row_names = {row[0] for row in rows[1:]}
    return len(row_names) == len(rows) - 1 and " " not in "".join(row_names) and any(row[-1] for row in rows[1:])


def _usual_header(rows: list[list[str]]) -> int | None:
    for position, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if len(row) > 1 and count_usual_names(row):
            return position
    return None
