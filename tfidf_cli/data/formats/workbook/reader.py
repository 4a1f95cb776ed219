"""Reading a workbook, with calamine."""

from __future__ import annotations

import contextlib
import datetime
import re
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

from tfidf_cli.data.cells import cell_text
from tfidf_cli.data.columns.choice import choose_columns
from tfidf_cli.data.columns.header import Header
from tfidf_cli.data.columns.names import TEXT_NAMES, count_usual_names, simplified
from tfidf_cli.data.columns.profile import ColumnProfile
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, Table, chunks_of_rows, is_blank, is_empty_cell
from tfidf_cli.errors import DataError
from tfidf_cli.phrases import quoted_list

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Rows = list[list[Any]]

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of .xlsx and the older .xls
LARGEST_EXACT_INTEGER = 2**53
_is_for_people = re.compile("readme|about|instructions|guidelines|legend|codebook|datadictionary").match


def read(stream: Stream, request: ReadRequest) -> Table:
    file = stream.seekable()
    sheets = _filled_sheets(file, stream.name, request.settings.sheet)
    if len(sheets) <= 1:
        return _table(sheets[0], file, stream.name, request) if sheets else Table.empty()
    suitable = []
    for sheet in (sheet for sheet in sheets if not _is_for_people(simplified(sheet.name))):
        with contextlib.suppress(DataError):
            if _holds_documents(table := _table(sheet, file, stream.name, request), request):
                suitable.append(table)
    if len(suitable) != 1:
        names = quoted_list(sheet.name for sheet in sheets)
        raise DataError(f"{stream.name} has data on sheets {names}. Choose with --sheet.")
    return replace(suitable[0], description=f"the only suitable {suitable[0].description}", is_uncertain=True)


def _filled_sheets(file: IO[bytes], source: str, wanted: str | None) -> list[CalamineSheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(file)
        if wanted and wanted not in workbook.sheet_names:
            raise DataError(f"{source} has no sheet {wanted!r}. It has {quoted_list(workbook.sheet_names)}.")
        names = [wanted] if wanted else workbook.sheet_names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=True) for name in names)
        return [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise DataError(
            f"{source} cannot be read as a workbook ({error}). Save it as .xlsx or, if it is an archive, end its "
            "name in .zip."
        ) from None


def _holds_documents(table: Table, request: ReadRequest) -> bool:
    """Unlike a sheet of instructions or totals. Raises DataError if its columns cannot be chosen."""
    choice = choose_columns(
        table, replace(request, labels="required" if request.labels == "required" else "optional"), ""
    )
    texts = [position for positions in choice.texts.values() for position in positions]
    if choice.labels and ColumnProfile.of(table, choice.labels[0]).values_recur:
        return True
    if request.labels == "required":
        return not choice.labels_are_guessed or count_usual_names(table.names) > 1
    names = (*TEXT_NAMES, *map(simplified, request.settings.text_column + request.remembered_columns.text_column))
    return any(simplified(table.names[position]) in names for position in texts)


def _table(sheet: CalamineSheet, file: IO[bytes], source: str, request: ReadRequest) -> Table:
    rows, first_column = _rows_as_shown(sheet, file)
    sample = [list(map(cell_text, row)) for row in rows[:SAMPLE_ROWS]]
    header = Header.find(sample, len(rows[0]), request, source)
    rows = rows[header.first_data_row :]
    while rows and all(map(is_empty_cell, rows[-1])):
        rows.pop()
    return Table(
        header.names,
        [row for row in sample[header.first_data_row :] if not is_blank(row)],
        chunks_of_rows(_with_column_types(rows) if request.keep else rows),
        f"sheet {sheet.name!r}, {header.description}",
        header.is_uncertain,
        first_number=first_column + 1,
    )


def _rows_as_shown(sheet: CalamineSheet, file: IO[bytes]) -> tuple[Rows, int]:
    """The part of the sheet that is in use, and the column in which that starts."""
    from tfidf_cli.data.formats.workbook.shown import cells_shown_otherwise

    rows: Rows = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (row, column), text in cells_shown_otherwise(file, sheet.name).items():
        rows[row - top][column - left] = text
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges or ():
        if 0 <= first_row - top < len(rows) and 0 <= column - left < len(rows[0]):
            for covered in rows[first_row - top + 1 : last_row - top + 1]:
                covered[column - left] = rows[first_row - top][column - left]
    return rows, left


def _with_column_types(rows: Rows) -> Rows:
    """calamine gives an empty cell as "", every number as a float, and a time at midnight as a date."""
    columns = []
    for cells in zip(*rows, strict=True):
        values = [None if cell == "" else cell for cell in cells]
        if all(own.is_integer() and abs(own) < LARGEST_EXACT_INTEGER for own in values if type(own) is float):
            values = [int(own) if type(own) is float else own for own in values]
        if datetime.datetime in map(type, values):
            midnight = datetime.time()
            values = [datetime.datetime.combine(own, midnight) if type(own) is datetime.date else own for own in values]
        columns.append(values)
    return list(map(list, zip(*columns, strict=True)))
