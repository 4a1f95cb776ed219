"""Finding how a delimited file is written: its delimiter, and whether quotes enclose cells."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from tfidf_cli.corpus.chunks import Chunk, QuoteError, line_chunks, newline_of, quoted_chunks
from tfidf_cli.corpus.header import TITLE_ROWS, is_blank, usual_name_count
from tfidf_cli.corpus.stream import Stream, decode
from tfidf_cli.corpus.table import LONGEST_DOCUMENT, SAMPLE_ROWS, TOO_LONG
from tfidf_cli.errors import DataError, listing
from tfidf_cli.settings.schema import DataSettings

DELIMITERS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool
    spaced: bool = False  # a space may stand between a delimiter and an opening quote

    def __str__(self) -> str:
        return f"{DELIMITERS.get(self.delimiter, repr(self.delimiter))}-separated" + (
            "" if self.quoted else ", unquoted"
        )

    def reader(self, text: str) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_DOCUMENT))
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(
            io.StringIO(text, newline=""), delimiter=self.delimiter, quoting=quoting, skipinitialspace=self.spaced
        )


@dataclass(frozen=True)
class Reading:
    """The sample under one dialect."""

    dialect: Dialect
    rows: list[list[str]]  # with blank ones
    width: int
    consistency: float  # the share of rows that have that width
    named: bool  # a row near the top holds usual column names
    in_doubt: bool = False  # tabs from a pipe, where the sample could not show whether quotes are ordinary text

    @classmethod
    def of(cls, text: str, dialect: Dialect, cut_short: bool) -> Reading:
        rows = list(islice(dialect.reader(text), SAMPLE_ROWS))
        if cut_short and 1 < len(rows) < SAMPLE_ROWS:
            rows.pop()
        filled = [row for row in rows if not is_blank(row)]
        header = next(
            (at for at, row in enumerate(filled[:TITLE_ROWS]) if usual_name_count(row) and len(row) > 1), None
        )
        widths = Counter(map(len, filled[header:]))
        width = len(filled[header]) if header is not None else max(widths, key=lambda w: (widths[w], w), default=1)
        return cls(dialect, rows, width, widths[width] / max(widths.total(), 1), header is not None)

    def chunks(self, stream: Stream) -> Iterator[Chunk]:
        if not self.dialect.quoted:
            yield from line_chunks(stream.blocks(), stream.name, newline_of(stream.head))
            return
        for chunk in quoted_chunks(stream.blocks(), stream.name, self.dialect.delimiter):
            regular, odd_line = _tabs_and_quotes(chunk, self.width) if self.in_doubt else (False, None)
            if regular and odd_line is not None:
                raise DataError(
                    f"{chunk.place(odd_line)}: this quote may open a cell or be ordinary text, and a pipe cannot be "
                    "read twice to find out. Pass --quoting csv or --quoting none."
                )
            yield chunk

    @property
    def is_table(self) -> bool:
        return self.width > 1 and (self.consistency > 0.5 or self.named)


def read_sample(
    stream: Stream, settings: DataSettings, usual_delimiter: str | None, may_be_prose: bool
) -> Reading | None:
    """The most consistent reading of the start of the stream: a table, one column, or None for prose."""
    while stream.head.count(b"\n") + stream.head.count(b"\r") < 1 and stream.extend_head():
        if len(stream.head) > LONGEST_DOCUMENT:
            raise DataError(f"{stream.name}, line 1: {TOO_LONG}.")
    text = decode(stream.head, stream.name, complete=False)
    cut_short = not stream.head_is_all and not (text.endswith("\n") and text.count('"') % 2 == 0)
    delimiters: Iterable[str] = settings.delimiter or [each for each in DELIMITERS if each in text]
    ways = [settings.quoting == "csv"] if settings.quoting else [True, False] if '"' in text else [True]
    readings = []
    for delimiter in sorted(delimiters, key=lambda each: each != usual_delimiter):
        readings += [Reading.of(text, Dialect(delimiter, quoted), cut_short) for quoted in ways]
        if readings[-len(ways)].named and readings[-len(ways)].consistency == 1:
            break
    first_row: list[str] = next((row for row in Dialect("\t", True).reader(text) if not is_blank(row)), [])
    lone_header = len(first_row) == 1 and usual_name_count(first_row) and not any(each.named for each in readings)
    tables = [] if lone_header else [reading for reading in readings if reading.is_table]
    if not tables and may_be_prose:
        return None
    if not tables:
        # One column. A delimiter that no text holds keeps an unquoted comma from splitting a cell.
        quoted = Reading.of(text, Dialect(settings.delimiter or "\x1f", ways[0]), cut_short)
        return _choose_quoting(
            stream,
            quoted,
            Reading.of(text, Dialect(quoted.dialect.delimiter, ways[-1]), cut_short),
            not settings.quoting,
        )
    best = max(tables, key=lambda reading: (reading.named, reading.consistency, reading.dialect.delimiter == "\t"))
    rivals = {each.dialect.delimiter for each in tables if (each.named, each.consistency) == (best.named, 1)}
    if len(rivals - {settings.label_separator}) > 1 and "\t" not in rivals and not best.named:
        raise DataError(
            f"{stream.name}: every row splits evenly at each of {listing(sorted(rivals))}. Pass --delimiter."
        )
    if (
        best.dialect.delimiter != "\t"
        and ways[0]
        and any(cell.startswith(' "') for row in best.rows for cell in row[1:])
    ):
        spaced = Reading.of(text, Dialect(best.dialect.delimiter, True, spaced=True), cut_short)
        if spaced.consistency == 1 and all(cell[:1] in " " for cell in best.rows[-1][1:2]):
            return spaced
    twins = [reading for reading in readings if reading.dialect.delimiter == best.dialect.delimiter]
    return _choose_quoting(stream, twins[0], twins[-1], may_drop_quoting=not settings.quoting)


def _choose_quoting(stream: Stream, quoted: Reading, bare: Reading, may_drop_quoting: bool) -> Reading:
    """Quotes enclose cells unless that is illegal somewhere and the rows are regular without it.

    It is an error instead where many cells are quoted, or a quote runs over lines in a comma-separated file.
    """
    delimiter = quoted.dialect.delimiter
    if not quoted.dialect.quoted or not may_drop_quoting or bare.consistency < 1:
        return quoted
    bare = replace(bare, dialect=Dialect(delimiter, False))
    whole_file = stream.is_file and not stream.head_is_all
    blocks = Stream(stream.source, stream.encoding).blocks() if whole_file else [stream.head]
    complete, regular, unbalanced = whole_file or stream.head_is_all, delimiter == "\t", False
    try:
        for chunk in quoted_chunks(blocks, stream.name, delimiter, complete):
            if regular and b'"' in chunk.data:
                regular, odd_line = _tabs_and_quotes(chunk, bare.width)
                unbalanced |= odd_line is not None
    except QuoteError as error:
        enclosed = sum(any(cell.startswith('"') for cell in row) for row in bare.rows)
        is_mostly_bare = enclosed < max(3, len(bare.rows) / 3)
        if is_mostly_bare and (error.on_one_line or delimiter == "\t"):
            return bare
        raise
    if regular and unbalanced:  # stray quotes happen to pair up, and would merge the rows between them
        return bare
    return replace(quoted, in_doubt=regular and not complete)


def _tabs_and_quotes(chunk: Chunk, width: int) -> tuple[bool, int | None]:
    """Whether every line is a full row by its tabs alone, and the first line with an odd number of quotes."""
    data = np.frombuffer(chunk.data, np.uint8)
    ends = np.append(np.flatnonzero(data == ord("\n")), len(data))
    tabs, quotes = (np.diff(np.searchsorted(np.flatnonzero(data == ord(mark)), ends), prepend=0) for mark in '\t"')
    is_empty = np.diff(ends, prepend=-1) <= 2
    odd_lines = np.flatnonzero(quotes % 2)
    return bool(((tabs == width - 1) | is_empty).all()), int(odd_lines[0]) if len(odd_lines) else None
