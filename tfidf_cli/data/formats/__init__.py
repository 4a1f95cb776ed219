"""The table of formats, and choosing one for a source or an output. Each format has a file of its own."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import IO

from tfidf_cli.data.formats import arrow, fasttext, label_first, lines, parquet_writer
from tfidf_cli.data.formats.delimited import reader as delimited_reader
from tfidf_cli.data.formats.delimited import writer as delimited_writer
from tfidf_cli.data.formats.json import reader as json_reader
from tfidf_cli.data.formats.json import writer as json_writer
from tfidf_cli.data.formats.workbook import reader as workbook_reader
from tfidf_cli.data.formats.workbook import writer as workbook_writer
from tfidf_cli.data.records import Records
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources import Documents, File, HubDataset, Source, TableInMemory
from tfidf_cli.data.sources.selecting import no_such_split_error
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import Table
from tfidf_cli.errors import SettingError
from tfidf_cli.frozen import frozen
from tfidf_cli.notes import warn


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
    "jsonl": Format(json_reader.read, json_writer.write, (".jsonl", ".ndjson")),
    "json": Format(json_reader.read, extensions=(".json",), looks_like=json_reader.looks_like),
    "parquet": Format(arrow.read_parquet, parquet_writer.write, (".parquet",), arrow.PARQUET_SIGNATURES),
    "arrow": Format(arrow.read_arrow, extensions=(".arrow", ".feather"), signatures=arrow.ARROW_SIGNATURES),
    "xlsx": Format(workbook_reader.read, workbook_writer.write, (".xlsx",), workbook_reader.SIGNATURES),
    "label-first": Format(label_first.read),
    "lines": Format(lines.read, extensions=(".lines",)),
}
# An output with one of these names would not be what its name says.
UNWRITABLE_EXTENSIONS = (".json", ".arrow", ".feather", ".xls", ".npz", ".gz", ".bz2", ".xz", ".zst", ".zip")


def open_table(source: Source, request: ReadRequest) -> Table:
    if isinstance(source, TableInMemory):
        return arrow.table_in_memory(source)
    if isinstance(source, HubDataset):
        from tfidf_cli.data.formats import hub

        return hub.read(source)
    if isinstance(source, Documents):
        from tfidf_cli.data.formats import documents

        return documents.read(source, request.settings.encoding)
    table = _open_file(source, request)
    if source.label is not None and table.names:
        return replace(table.with_constants({"label": source.label}), label_position=len(table.names))
    partitions = {name: value for name, value in source.partitions.items() if name not in table.names}
    return table.with_constants(partitions) if partitions and table.names else table


def _open_file(file: File, request: ReadRequest) -> Table:
    stream = Stream(file, request.settings.encoding, line_by_line=request.answers_each_row)
    name = request.settings.input_format or _guess_format(stream, request)
    if file.split and name not in ("json", "jsonl"):
        raise no_such_split_error(file.name, file.split)
    if request.settings.sheet and name != "xlsx":
        warn(f"--sheet has no effect on {file.name}, which is not a workbook.")
    if name:
        return FORMATS[name].read(stream, request)
    table = None if file.label is not None else delimited_reader.read_if_table(stream, request)
    return table or lines.read(stream, request)


def _guess_format(stream: Stream, request: ReadRequest) -> str | None:
    """None for text that may be either a table or plain lines."""
    settings = request.settings
    if settings.delimiter or settings.quoting:
        return "csv"
    names_columns = (
        settings.text_column or settings.id_column or settings.header or set(request.keep.columns) - {"text"}
    )
    if request.answers_each_row and stream.file.path == "-" and not names_columns and not request.keep.all:
        return "lines"
    for name, format in FORMATS.items():
        if stream.first_bytes.startswith(format.signatures):
            return name
    if name_by_extension := _format_of_extension(stream.file.stem_and_extension[1]):
        return name_by_extension
    from tfidf_cli.data.formats.unsupported import refuse_if_unsupported

    refuse_if_unsupported(stream.first_bytes, stream.name)
    return next(
        (name for name, format in FORMATS.items() if format.looks_like and format.looks_like(stream.head)), None
    )


def _format_of_extension(extension: str) -> str | None:
    return next((name for name, format in FORMATS.items() if extension.lower() in format.extensions), None)


def output_format(path: str) -> str | None:
    """The format that a file's name asks for, if any."""
    name = _format_of_extension(os.path.splitext(path)[1])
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
