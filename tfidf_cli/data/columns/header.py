"""Finding the row that names the columns, if there is one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfidf_cli.data.columns.names import MAX_NAME_CHARACTERS, count_usual_names, is_number, is_prose, simplified
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.table import is_blank
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import plural

Row = Sequence[str]

MAX_TITLE_ROWS = 12  # how far down a header is looked for
SHORT_NAME_WORDS = 2
PROSE_TO_NAME_RATIO = 3  # a cell is a name if the cells below it are on average this many times as long
MIN_CATEGORICAL_CELLS = 4

# Cells of the rows that some programs put below the names: types or a rule, and then Orange's roles or Qualtrics' ids
TYPE_CELL = (
    r"(?i)|[dcst]|discrete|continuous|string|str|text|time|date(time)?|(big)?int(eger|\d+)?|float\d*|double|numeric"
    r"|bool(ean)?|object|categor(y|ical)|nominal|n?varchar(\(\d+\))?|character|factor|<\w+>|:?-{3,}:?"
)
ROLE_CELL = r'|class|meta|ignore|weight|[cmiw]|(meta )?\w+=\S+|\{"ImportId":.*'


@frozen
class Header:
    names: list[str]  # all "" if there is no header
    first_data_row: int
    description: str
    is_uncertain: bool

    @classmethod
    def find(cls, rows: Sequence[Row], width: int, request: ReadRequest, source: str) -> Header:
        """Among the first rows of a table of this width."""
        position = _position_of_names(rows, width, request, source)
        if position is None:
            return cls([""] * width, 0, "no header; --header if there is one", is_uncertain=False)
        names = [cell.strip() for cell in rows[position]]
        is_guess = request.settings.header is None and not count_usual_names(names)
        title_rows = sum(not is_blank(row) for row in rows[:position])
        if is_guess and title_rows and request.answers_each_row and not _has_requested_name(names, request):
            raise DataError(
                f"{source}: row 1 is shorter than the others, and may be a title or a document. Fill it in, or pass "
                f"--header if row {position + 1} names the columns."
            )
        description = (
            f"row {position + 1} taken for a header; --no-header if it is data" if is_guess else "with a header"
        )
        if title_rows:
            description += f" below {plural(title_rows, 'title line')}"
        if more_rows := _further_header_rows(rows[position + 1 :]) if width > 1 else 0:
            description += f" of {1 + more_rows} rows"
        return cls(names, position + 1 + more_rows, description, is_guess or bool(title_rows or more_rows))


def _position_of_names(rows: Sequence[Row], width: int, request: ReadRequest, source: str) -> int | None:
    filled = [position for position, row in enumerate(rows) if not is_blank(row)]
    if request.settings.header is False or not filled:
        return None
    full_width = [position for position in filled[:MAX_TITLE_ROWS] if len(rows[position]) == width]
    for position in full_width:
        row = [cell.strip() for cell in rows[position]]
        if _has_requested_name(row, request) or count_usual_names(row) > 1:
            return position
        is_title = width > 1 and sum(map(bool, row)) <= 1
        if not is_title:
            below = [rows[later] for later in filled if later > position and len(rows[later]) == width]
            below = [later for later in below if not repeats_header(later, row)]  # as in files that were joined
            if not request.settings.header and not _is_header(row, below, source):
                return None
            heads_groups_of_columns = position + 1 in full_width and count_usual_names(rows[position + 1]) > 1
            return position + 1 if heads_groups_of_columns else position
    return filled[0] if request.settings.header else None


def repeats_header(row: Row, names: Row) -> bool:
    """A joined file keeps its byte-order mark, which also keeps the quotes of its first cell from counting."""
    first = row[0].removeprefix("\ufeff").strip('"') if row[0].startswith("\ufeff") else row[0]
    return len(row) > 1 and [cell.strip() for cell in (first, *row[1:])] == list(names)


def _further_header_rows(below: Sequence[Row]) -> int:
    def all_match(pattern: str, row: Row) -> bool:
        return not is_blank(row) and all(re.fullmatch(pattern, cell.strip()) for cell in row)

    if len(below) < 2 or not all(below[:2]):
        return 0
    has_types = all_match(TYPE_CELL, below[0])
    roles_are_spelt_out = any(len(cell) > 1 for cell in below[1])  # single letters could be data
    has_roles = all_match(ROLE_CELL, below[1]) and (has_types or roles_are_spelt_out)
    return 2 if has_roles else int(has_types and sum(map(bool, below[0])) > 1)


def _has_requested_name(row: Row, request: ReadRequest) -> bool:
    settings = request.settings
    names = [*settings.text_column, *settings.label_column, settings.id_column, settings.weight_column]
    names += [*request.remembered_columns.text_column, *request.block_columns, *request.keep.columns]
    return not {simplified(name) for name in names if name and not name.isdecimal()}.isdisjoint(map(simplified, row))


def _is_header(row: Row, below: Sequence[Row], source: str) -> bool:
    """Data has a number or a value that recurs. A header has a usual name, or is unlike what is below it."""
    after_index = list(row if row[0] else row[1:])
    is_pandas_default = len(after_index) > 1 and after_index == list(map(str, range(len(after_index))))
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
