"""Excel workbooks, read by calamine."""

from __future__ import annotations

from python_calamine import CalamineError, CalamineWorkbook

from tfidf_cli.corpus.header import describe_header, find_header, is_blank, usual_name_count
from tfidf_cli.corpus.request import Request
from tfidf_cli.corpus.stream import Stream
from tfidf_cli.corpus.table import SAMPLE_ROWS, Table, cell_text, pieces_of_rows
from tfidf_cli.errors import DataError, listing


def read_workbook(stream: Stream, request: Request) -> Table:
    settings = request.settings
    try:
        workbook = CalamineWorkbook.from_filelike(stream.seekable())
        if settings.sheet and settings.sheet not in workbook.sheet_names:
            raise DataError(f"{stream.name} has no sheet {settings.sheet!r}. It has {listing(workbook.sheet_names)}.")
        chosen = [settings.sheet] if settings.sheet else workbook.sheet_names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in chosen)
        filled = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise DataError(
            f"{stream.name} cannot be read as a workbook ({error}). Save it as .xlsx, or unzip it."
        ) from None
    if not filled:
        return Table([], [], [])
    if len(filled) > 1:
        raise DataError(
            f"{stream.name} has data on sheets {listing(each.name for each in filled)}. Choose with --sheet."
        )
    rows = [[cell if type(cell) is str else cell_text(cell) for cell in row] for row in filled[0].to_python()]
    width = len(rows[0])
    header = find_header(rows[:SAMPLE_ROWS], width, request, stream.name)
    names = [""] * width if header is None else [cell.strip() for cell in rows[header]]
    rows = [row for row in rows[0 if header is None else header + 1 :] if width == 1 or not is_blank(row)]
    form = f"sheet {filled[0].name!r}, {describe_header(None if header is None else names)}"
    return Table(
        names,
        rows[:SAMPLE_ROWS],
        pieces_of_rows(rows),
        form,
        doubtful=header is not None and not usual_name_count(names),
    )
