"""Records as CSV, TSV, JSON Lines or a workbook. They come column by column, a batch at a time."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from json.encoder import encode_basestring
from pathlib import Path
from typing import IO, Any

from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.notes import note
from tfidf_cli.report.text import no_formula

Columns = Mapping[str, list[Any]]  # each list holds one type: str, float, int, bool, or for JSON anything
FORMAT_OF_EXTENSION = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx"}
SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767


def format_for(path: str | None) -> str | None:
    extension = Path(path or "").suffix.lower()
    if extension in (".json", ".parquet", ".arrow", ".xls", ".npz", ".gz", ".bz2", ".xz", ".zst", ".zip"):
        raise SettingError(f"Records cannot be written as {extension}. End the name in .csv, .tsv, .jsonl or .xlsx.")
    return FORMAT_OF_EXTENSION.get(extension)


def write_records(stream: IO[bytes], batches: Iterable[Columns], kind: str, verbatim: bool = False) -> None:
    """Later batches follow the columns of the first."""
    if kind == "xlsx":
        _write_workbook(stream, batches)
        return
    texts = (
        map(_json_lines, batches) if kind == "jsonl" else _delimited(batches, "," if kind == "csv" else "\t", verbatim)
    )
    for text in texts:
        stream.write(text.encode(errors="replace"))
        stream.flush()


def _aligned(batches: Iterable[Columns]) -> Iterator[list[list[Any]]]:
    """First the header, as columns of one cell, then each batch."""
    names: list[str] = []
    for batch in batches:
        if not names:
            names = list(batch)
            yield [[name] for name in names]
        blank = [""] * len(next(iter(batch.values())))
        yield [batch.get(name, blank) for name in names]


def _spelt(column: list[Any]) -> Iterable[str]:
    """Numbers and flags as both JSON and CSV write them."""
    kind = type(column[0])
    if kind is float:
        return map("%.7g".__mod__, column)
    if kind is bool:
        return map(("false", "true").__getitem__, column)
    return (json.dumps(value, ensure_ascii=False) for value in column)


def _json_lines(batch: Columns) -> str:
    template = "{" + ", ".join(f"{encode_basestring(name).replace('%', '%%')}: %s" for name in batch) + "}\n"
    columns = [
        map(encode_basestring, each) if isinstance(each[0], str) else _spelt(each) for each in batch.values() if each
    ]
    text = "".join(map(template.__mod__, zip(*columns, strict=True)))
    if not text.isascii():  # some readers would end a line at these
        for character in "\x85\u2028\u2029":
            text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def _delimited(batches: Iterable[Columns], delimiter: str, verbatim: bool) -> Iterator[str]:
    guarded = False
    for batch in _aligned(batches):
        columns: list[Iterable[str]] = []
        for column in filter(None, batch):
            if not isinstance(column[0], str):
                columns.append(_spelt(column))
            elif not verbatim and any(no_formula(cell) != cell for cell in set(column)):
                guarded = True
                columns.append(map(no_formula, column))
            else:
                columns.append(column)
        text = io.StringIO()
        # The writer quotes only the line breaks that its terminator holds, so both go in and one comes out.
        csv.writer(text, delimiter=delimiter, lineterminator="\r\ud800\n").writerows(zip(*columns, strict=True))
        yield text.getvalue().replace("\r\ud800\n", "\n")
    if guarded:
        note("Cells that a spreadsheet would run as formulas start with an apostrophe. jsonl and xlsx need none.")


def _write_workbook(stream: IO[bytes], batches: Iterable[Columns]) -> None:
    import tempfile

    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as scratch:
        workbook = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        writers = {
            str: sheet.write_string,
            bool: sheet.write_boolean,
            int: sheet.write_number,
            float: sheet.write_number,
        }
        rows = (row for batch in _aligned(batches) for row in zip(*batch, strict=True))
        for at, row in enumerate(rows):
            for column, cell in enumerate(row):
                if writers[type(cell)](at, column, cell):
                    raise DataError(
                        f"Row {at + 1:,} does not fit a sheet, which holds {SHEET_ROWS:,} rows and "
                        f"{CELL_CHARACTERS:,} characters in a cell. Write .csv or .jsonl instead."
                    )
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
