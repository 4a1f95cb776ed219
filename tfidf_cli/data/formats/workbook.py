"""Excel workbooks, read by calamine and written by XlsxWriter."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING

from tfidf_cli.data.columns.header import describe_header, find_header
from tfidf_cli.data.columns.names import count_usual_names
from tfidf_cli.data.records import Records, with_header
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import SAMPLE_ROWS, Table, cell_text, chunks_of_rows, is_blank
from tfidf_cli.errors import DataError
from tfidf_cli.phrases import quoted_list

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of .xlsx and the older .xls
MAX_SHEET_ROWS, MAX_CELL_CHARACTERS = 1_048_576, 32_767


def read(stream: Stream, request: ReadRequest) -> Table:
    sheet = _choose_sheet(stream, request.settings.sheet)
    if sheet is None:
        return Table.empty()
    rows = [[cell if type(cell) is str else cell_text(cell) for cell in row] for row in sheet.to_python()]
    width = len(rows[0])
    header = find_header(rows[:SAMPLE_ROWS], width, request, stream.name)
    names = [""] * width if header is None else [cell.strip() for cell in rows[header]]
    rows = [row for row in rows[0 if header is None else header + 1 :] if width == 1 or not is_blank(row)]
    description = f"sheet {sheet.name!r}, {describe_header(None if header is None else names)}"
    guessed_header = header is not None and not count_usual_names(names)
    return Table(names, rows[:SAMPLE_ROWS], chunks_of_rows(rows), description, is_uncertain=guessed_header)


def _choose_sheet(stream: Stream, wanted: str | None) -> CalamineSheet | None:
    """The wanted sheet, or else the only one that holds anything."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(stream.seekable())
        if wanted and wanted not in workbook.sheet_names:
            raise DataError(f"{stream.name} has no sheet {wanted!r}. It has {quoted_list(workbook.sheet_names)}.")
        names = [wanted] if wanted else workbook.sheet_names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        filled = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise DataError(
            f"{stream.name} cannot be read as a workbook ({error}). Save it as .xlsx, or unzip it."
        ) from None
    if len(filled) > 1:
        raise DataError(
            f"{stream.name} has data on sheets {quoted_list(sheet.name for sheet in filled)}. Choose with --sheet."
        )
    return filled[0] if filled else None


def write(stream: IO[bytes], batches: Iterable[Records]) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as scratch:
        workbook = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        # `sheet.write` would turn some strings into formulas or links.
        writers = {
            str: sheet.write_string,
            bool: sheet.write_boolean,
            int: sheet.write_number,
            float: sheet.write_number,
        }
        rows = (row for batch in with_header(batches) for row in zip(*batch, strict=True))
        for row_number, row in enumerate(rows):
            for column_number, cell in enumerate(row):
                error_code = writers[type(cell)](row_number, column_number, cell)
                if error_code:
                    raise DataError(
                        f"Row {row_number + 1:,} does not fit a sheet, which holds {MAX_SHEET_ROWS:,} rows and "
                        f"{MAX_CELL_CHARACTERS:,} characters in a cell. Write .csv or .jsonl instead."
                    )
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
