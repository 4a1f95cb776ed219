"""Writing a workbook, with XlsxWriter."""

from __future__ import annotations

import datetime
import math
import tempfile
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import IO, TYPE_CHECKING

from tfidf_cli.data.cells import TypedCells, cell_text
from tfidf_cli.data.records import Records, with_header
from tfidf_cli.errors import DataError

if TYPE_CHECKING:
    from xlsxwriter import Workbook

MAX_SHEET_ROWS, MAX_CELL_CHARACTERS = 1_048_576, 32_767
LARGEST_EXCEL_INTEGER = 10**15  # Excel keeps 15 digits
FIRST_YEAR = 1900
TIME_FORMATS = {  # a datetime is also a date, so it comes first
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write(stream: IO[bytes], batches: Iterable[Records]) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as scratch:
        workbook = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        write_cell = _cell_writer(workbook)
        columns_of_batches = ([TypedCells.of(cells).tolist() for cells in batch] for batch in with_header(batches))
        rows = (row for columns in columns_of_batches for row in zip(*columns, strict=True))
        for row_number, row in enumerate(rows):
            for column_number, cell in enumerate(row):
                if write_cell(row_number, column_number, cell):
                    raise DataError(
                        f"Row {row_number + 1:,} does not fit a sheet, which holds {MAX_SHEET_ROWS:,} rows and "
                        f"{MAX_CELL_CHARACTERS:,} characters in a cell. Write .csv or .jsonl instead."
                    )
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps


def _cell_writer(workbook: Workbook) -> Callable[[int, int, object], int]:
    """A function like `sheet.write`, which itself would turn some strings into formulas or links."""
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    styles = {kind: workbook.add_format({"num_format": pattern}) for kind, pattern in TIME_FORMATS.items()}

    def write_cell(row: int, column: int, cell: object) -> int:
        """Returns 0 if the cell fits. A value that Excel would change is written as text."""
        if isinstance(cell, str):
            return sheet.write_string(row, column, cell)
        if isinstance(cell, bool):
            return sheet.write_boolean(row, column, cell)
        if isinstance(cell, int) and abs(cell) < LARGEST_EXCEL_INTEGER:
            return sheet.write_number(row, column, cell)
        if isinstance(cell, float | Decimal) and math.isfinite(cell):
            return sheet.write_number(row, column, float(cell))
        style = next((style for kind, style in styles.items() if isinstance(cell, kind)), None)
        if style and not getattr(cell, "tzinfo", None) and getattr(cell, "year", FIRST_YEAR) >= FIRST_YEAR:
            return sheet.write_datetime(row, column, cell, style)
        return sheet.write_string(row, column, text) if (text := cell_text(cell)) else 0

    return write_cell
