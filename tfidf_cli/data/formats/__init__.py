"""The table of formats, and choosing one for a source or an output. Each format has a file of its own."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import IO

from tfidf_cli.data.formats import arrow, fasttext, folders, hub, json_records, lines, workbook
from tfidf_cli.data.formats.delimited import reader as delimited_reader
from tfidf_cli.data.formats.delimited import writer as delimited_writer
from tfidf_cli.data.records import Records
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import Table
from tfidf_cli.errors import SettingError
from tfidf_cli.frozen import frozen


@frozen
class Format:
    read: Callable[[Stream, ReadRequest], Table]
    write: Callable[[IO[bytes], Iterable[Records]], None] | None = None
    extensions: tuple[str, ...] = ()
    signatures: tuple[bytes, ...] = ()  # how its files start; these beat the extension
    looks_like: Callable[[bytes], bool] | None = None  # given the start of a text file with no known extension
    write_verbatim: Callable[[IO[bytes], Iterable[Records]], None] | None = None  # if `write` may change a cell


def _delimited(delimiter: str, *extensions: str) -> Format:
    write = partial(delimited_writer.write, delimiter=delimiter)
    read = partial(delimited_reader.read, usual_delimiter=delimiter)
    return Format(read, write, extensions, write_verbatim=partial(write, guard_formulas=False))


FORMATS = {
    "csv": _delimited(",", ".csv"),
    "tsv": _delimited("\t", ".tsv", ".tab"),
    "fasttext": Format(fasttext.read, extensions=(".fasttext",), looks_like=fasttext.looks_like),
    "jsonl": Format(json_records.read, json_records.write_lines, (".jsonl", ".ndjson")),
    "json": Format(json_records.read, extensions=(".json",), looks_like=json_records.looks_like),
    "parquet": Format(arrow.read_parquet, extensions=(".parquet",), signatures=arrow.PARQUET_SIGNATURES),
    "arrow": Format(arrow.read_arrow, extensions=(".arrow", ".feather"), signatures=arrow.ARROW_SIGNATURES),
    "xlsx": Format(workbook.read, workbook.write, (".xlsx",), workbook.SIGNATURES),
    "lines": Format(lines.read, extensions=(".lines",)),
}
# An output with one of these names would not be what its name says.
UNWRITABLE_EXTENSIONS = (".json", ".parquet", ".arrow", ".xls", ".npz", ".gz", ".bz2", ".xz", ".zst", ".zip")


def open_table(source: str, request: ReadRequest) -> Table:
    if source.startswith(hub.PREFIX):
        return hub.read(source)
    if os.path.isdir(source):
        return folders.read_documents(source, request.settings.encoding)
    stream = Stream(source, request.settings.encoding, request.line_by_line)
    if name := request.settings.input_format or _guess_format(stream, request):
        return FORMATS[name].read(stream, request)
    return delimited_reader.read_if_table(stream, request) or lines.read(stream, request)


def _guess_format(stream: Stream, request: ReadRequest) -> str | None:
    """None for text that may be either a table or plain lines."""
    settings = request.settings
    if settings.delimiter or settings.quoting:
        return "csv"
    names_columns = settings.text_column or settings.id_column or settings.header or set(request.keep) - {"text"}
    if request.line_by_line and stream.source == "-" and not names_columns:
        return "lines"
    for name, format in FORMATS.items():
        if stream.first_bytes.startswith(format.signatures):
            return name
    if name_by_extension := _format_of_extension(re.sub(r"\.(gz|bz2|xz|zst|zstd)$", "", stream.source.lower())):
        return name_by_extension
    return next(
        (name for name, format in FORMATS.items() if format.looks_like and format.looks_like(stream.head)), None
    )


def _format_of_extension(path: str) -> str | None:
    extension = os.path.splitext(path)[1].lower()
    return next((name for name, format in FORMATS.items() if extension in format.extensions), None)


def output_format(path: str) -> str | None:
    """The format that a file's name asks for, if any."""
    name = _format_of_extension(path)
    if name and FORMATS[name].write:
        return name
    if path.lower().endswith(UNWRITABLE_EXTENSIONS):
        endings = ", ".join(format.extensions[0] for format in FORMATS.values() if format.write)
        raise SettingError(
            f"Records cannot be written as {os.path.splitext(path)[1]}. End the name in one of {endings}."
        )
    return None


def write_records(stream: IO[bytes], batches: Iterable[Records], format_name: str, verbatim: bool = False) -> None:
    format = FORMATS[format_name]
    write = format.write_verbatim if verbatim and format.write_verbatim else format.write
    assert write is not None
    write(stream, batches)
