"""Writing CSV and TSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from typing import IO

from tfidf_cli.data.cells import TypedCells
from tfidf_cli.data.records import FORMULA_GUARD, Records, as_literals, with_header
from tfidf_cli.notes import note

_looks_like_formula = re.compile(r"(?![-+]?[\d.,]*(\d[eE][-+]?\d+)?$)[\t\r ]*[-+=@]").match  # plain numbers do not
# Python quotes only the line breaks that the terminator holds, so rows end in both, and one is removed afterwards.
# The lone surrogate between them cannot occur in a cell.
ROW_END = "\r\ud800\n"


def write(stream: IO[bytes], batches: Iterable[Records], delimiter: str, guard_formulas: bool = True) -> None:
    """With `guard_formulas`, a cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    guarded_any = False
    for batch in with_header(batches):
        columns: list[Iterable[str]] = []
        for column in filter(None, batch):
            cells = column.texts() if isinstance(column, TypedCells) else column
            if not isinstance(cells[0], str):
                columns.append(as_literals(cells))
            elif guard_formulas and any(map(_looks_like_formula, set(cells))):
                guarded_any = True
                columns.append([FORMULA_GUARD + cell if _looks_like_formula(cell) else cell for cell in cells])
            else:
                columns.append(cells)
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator=ROW_END).writerows(zip(*columns, strict=True))
        stream.write(text.getvalue().replace(ROW_END, "\n").encode(errors="replace"))
        stream.flush()
    if guarded_any:
        note("Cells that a spreadsheet would run as formulas start with an apostrophe. jsonl and xlsx need none.")
