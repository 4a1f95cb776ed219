"""Cells that calamine cannot give as a person sees them: errors such as #N/A, and ids such as 000149.

openpyxl can, but is ten times slower. So it reads only workbooks whose XML shows signs of such cells.
"""

from __future__ import annotations

import re
import warnings
import zipfile
from typing import IO

SCAN_BYTES = 1 << 22
ERROR_CELL = b' t="e"'
_PADDED_FORMAT = re.compile(rb'formatCode="(&quot;[^"]*&quot;)?0[-\\ ]*0[^".]*"')
_is_padded = re.compile(r'("[^"]*")?0[-\\ ]*0[-\\ 0]*').fullmatch  # such as 000000, 000-00 or "ID"0000


def cells_shown_otherwise(file: IO[bytes], sheet: str) -> dict[tuple[int, int], str]:
    """By row and column, from 0."""
    if not _may_have_such_cells(file):
        return {}
    import openpyxl

    shown = {}
    with warnings.catch_warnings(action="ignore"):  # about features that it would lose in saving
        cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()  # some programs state them wrongly
        for cell in (cell for row in cells.iter_rows() for cell in row):
            if cell.data_type == "e":
                shown[cell.row - 1, cell.column - 1] = str(cell.value)
            elif type(cell.value) is int and cell.value >= 0 and _is_padded(cell.number_format):
                shown[cell.row - 1, cell.column - 1] = _padded(cell.value, cell.number_format)
    return shown


def _may_have_such_cells(file: IO[bytes]) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if name == "xl/styles.xml" and _PADDED_FORMAT.search(archive.read(name)):
                return True
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name) and _contains(archive.open(name), ERROR_CELL):
                return True
    return False


def _contains(stream: IO[bytes], wanted: bytes) -> bool:
    end_of_last = b""
    while block := stream.read(SCAN_BYTES):
        if wanted in end_of_last + block:
            return True
        end_of_last = block[-len(wanted) :]
    return False


def _padded(number: int, number_format: str) -> str:
    prefix, _, pattern = number_format.replace("\\", "").rpartition('"')
    places = pattern.count("0")
    digits = f"{number:0{places}d}"
    return prefix[1:] + digits[:-places] + pattern.replace("0", "{}").format(*digits[-places:])
