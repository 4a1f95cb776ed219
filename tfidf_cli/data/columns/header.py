"""Finding the row that names the columns, if there is one."""

from __future__ import annotations

from collections.abc import Sequence

from tfidf_cli.data.columns.names import MAX_NAME_CHARACTERS, count_usual_names, is_number, is_prose, simplified
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.table import is_blank
from tfidf_cli.errors import DataError

Row = Sequence[str]

MAX_TITLE_ROWS = 12  # how far down a header is looked for
SHORT_NAME_WORDS = 2
PROSE_TO_NAME_RATIO = 3  # a cell is a name if the cells below it are on average this many times as long
MIN_CATEGORICAL_CELLS = 4


def find_header(rows: Sequence[Row], width: int, request: ReadRequest, source: str) -> int | None:
    """The position of the header among these rows. Rows above it are a title."""
    filled = [position for position, row in enumerate(rows) if not is_blank(row)]
    if request.settings.header is False or not filled:
        return None
    requested_names = _requested_names(request)
    full_width = [position for position in filled[:MAX_TITLE_ROWS] if len(rows[position]) == width]
    for position in full_width:
        row = [cell.strip() for cell in rows[position]]
        if requested_names & set(map(simplified, row)) or count_usual_names(rows[position]) > 1:
            return position
        is_title = width > 1 and sum(map(bool, row)) <= 1
        if not is_title:
            below = [rows[later] for later in filled if later > position and len(rows[later]) == width]
            return position if request.settings.header or _is_header(row, below, source) else None
    return filled[0] if request.settings.header else None


def describe_header(names: Row | None) -> str:
    if names is None:
        return "no header; --header if there is one"
    return "with a header" if count_usual_names(names) else "row 1 taken for a header; --no-header if it is data"


def _requested_names(request: ReadRequest) -> set[str]:
    settings = request.settings
    names = [*settings.text_column, settings.label_column, settings.id_column, settings.weight_column]
    names += [*request.remembered_columns.text_column, *request.block_columns, *request.keep]
    return {simplified(name) for name in names if name and not name.isdecimal()}


def _is_header(row: Row, below: Sequence[Row], source: str) -> bool:
    """Data has a number or a value that recurs. A header has a usual name, or is unlike what is below it."""
    is_pandas_default = len(row) > 1 and list(row) == [str(position) for position in range(len(row))]
    if is_pandas_default or (len(row) == 1 and count_usual_names(row)):
        return True
    columns = [[cell for later in below if (cell := later[position].strip())] for position in range(len(row))]
    if any(is_number(cell) or cell in column for cell, column in zip(row, columns, strict=True)):
        return False
    if count_usual_names(row):
        return True
    if any(len(cell) > MAX_NAME_CHARACTERS for cell in row):
        return False
    stands_out = any(_is_unlike_column(cell, column) for cell, column in zip(row, columns, strict=True) if column)
    if len(row) > 1:
        return stands_out
    if stands_out and len(row[0].split()) <= SHORT_NAME_WORDS:
        raise DataError(f"{source}: {row[0]!r} may be a column's name or a document. Pass --header or --no-header.")
    return False


def _is_unlike_column(cell: str, column: Sequence[str]) -> bool:
    """Whether the cell, which is neither a number nor in the column, stands over prose, categories or numbers."""
    mean_length = sum(map(len, column)) / len(column)
    over_prose = len(cell.split()) <= SHORT_NAME_WORDS and PROSE_TO_NAME_RATIO * len(cell) <= mean_length
    values_recur = len(column) >= MIN_CATEGORICAL_CELLS and len(set(column)) <= len(column) / 2
    return over_prose or (values_recur and not is_prose(column[0])) or all(map(is_number, column))
