"""Deciding whether quotes enclose cells, and cutting a quoted file into chunks of whole rows.

A wrong decision is silent: under CSV's rules, a stray quote swallows the rows up to the next one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tfidf_cli.data.chunks import Chunk, count_lines, line_chunks
from tfidf_cli.data.formats.delimited.dialect import Dialect, Sample
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import DOCUMENT_TOO_LONG, MAX_DOCUMENT_BYTES
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Bytes, Longs
from tfidf_cli.runtime.kernels.text import LINE_FEED, QUOTE, check_quotes

# Quotes are meant as in CSV if at least this many rows, and this share of them, have a cell that starts with one.
MIN_QUOTED_ROWS, MIN_QUOTED_SHARE = 3, 1 / 3


class QuoteError(DataError):
    def __init__(self, location: str, on_one_line: bool = False) -> None:
        cause = "text follows the quote that closes a cell" if on_one_line else "a quote is not closed"
        super().__init__(
            f'{location}: {cause}. Inside a quoted cell, write " as "", not as \\". '
            'In Spark, set the option escape to ". '
            "If quotes in this file are ordinary text, pass --quoting none."
        )
        self.location, self.on_one_line = location, on_one_line

    def __reduce__(self) -> tuple[type, tuple[str, bool]]:  # so that it can come back from a cluster
        return QuoteError, (self.location, self.on_one_line)


def choose_quoting(stream: Stream, with_quoting: Sample, without_quoting: Sample) -> Sample:
    """Quotes enclose cells, unless that is illegal somewhere and the rows are regular without it.

    Illegal quoting is an error instead where many cells are quoted, or where a quote runs over several lines of a
    file that is not tab-separated. A file is checked to its end; a pipe only as far as its start.
    """
    if not without_quoting.is_regular:
        return with_quoting
    delimiter = with_quoting.dialect.delimiter
    unquoted = replace(without_quoting, dialect=Dialect(delimiter, quoted=False))
    can_reread = stream.file.can_be_reread and not stream.head_is_all
    if can_reread and not any(b'"' in block for block in Stream(stream.file, stream.encoding).blocks()):
        return with_quoting  # this search is several times as quick as the check below
    blocks = Stream(stream.file, stream.encoding).blocks() if can_reread else [stream.head]
    sees_everything = can_reread or stream.head_is_all

    tabs_alone_give_rows, has_unpaired_quote = delimiter == "\t", False
    try:
        for chunk in _quoted_chunks(blocks, stream.name, delimiter, sees_everything):
            if tabs_alone_give_rows and b'"' in chunk.data:
                lines = TabbedLines.of(chunk, unquoted.width)
                tabs_alone_give_rows = lines.are_full_rows
                has_unpaired_quote |= lines.first_with_unpaired_quote is not None
    except QuoteError as error:
        if not _often_quotes_cells(unquoted) and (error.on_one_line or delimiter == "\t"):
            return unquoted
        raise
    if tabs_alone_give_rows and has_unpaired_quote:  # stray quotes on different lines happen to pair up
        return unquoted
    return replace(with_quoting, quoting_is_unproven=tabs_alone_give_rows and not sees_everything)


def row_chunks(stream: Stream, sample: Sample) -> Iterator[Chunk]:
    """The stream as chunks of whole rows in the sample's dialect."""
    if not sample.dialect.quoted:
        yield from line_chunks(stream)
        return
    for chunk in _quoted_chunks(stream.blocks(), stream.name, sample.dialect.delimiter):
        if sample.quoting_is_unproven:
            lines = TabbedLines.of(chunk, sample.width)
            if lines.are_full_rows and lines.first_with_unpaired_quote is not None:
                raise DataError(
                    f"{chunk.location(lines.first_with_unpaired_quote)}: this quote may open a cell or be ordinary "
                    "text, and a pipe cannot be read twice to find out. Pass --quoting csv or --quoting none."
                )
        yield chunk


def _often_quotes_cells(unquoted: Sample) -> bool:
    quoted_rows = sum(any(cell.startswith('"') for cell in row) for row in unquoted.rows)
    return quoted_rows >= max(MIN_QUOTED_ROWS, MIN_QUOTED_SHARE * len(unquoted.rows))


def _quoted_chunks(blocks: Iterable[bytes], name: str, delimiter: str, complete: bool = True) -> Iterator[Chunk]:
    """Chunks whose quoting is legal, which pyarrow does not check. Unless `complete`, the last row may be cut off."""
    unfinished, line, open_quote = b"", 1, -1
    for block in blocks:
        data = unfinished + block
        array, found = np.frombuffer(data, np.uint8), np.empty(3, np.int64)
        quotes = np.flatnonzero(array == QUOTE) if b'"' in data else np.empty(0, np.int64)
        check_quotes(array, quotes, ord(delimiter), found)
        rows_end, open_quote, bad_closing_quote = found.tolist()
        if bad_closing_quote >= 0:
            opening_line = line + count_lines(data[:open_quote])
            closing_line = line + count_lines(data[:bad_closing_quote])
            raise QuoteError(f"{name}, line {opening_line:,}", on_one_line=opening_line == closing_line)
        if rows_end:
            chunk = Chunk(data[:rows_end], name, line)
            yield chunk
            line += count_lines(chunk.data)
        unfinished, open_quote = data[rows_end:], open_quote - rows_end
        if len(unfinished) > MAX_DOCUMENT_BYTES:
            raise DataError(f"{name}, line {line:,}: {DOCUMENT_TOO_LONG}. Is a quote left open?")
    if complete and open_quote >= 0:
        raise QuoteError(f"{name}, line {line + count_lines(unfinished[:open_quote]):,}")
    if complete and unfinished:
        yield Chunk(unfinished, name, line)


@frozen
class TabbedLines:
    """What the lines of a tab-separated chunk look like if quotes are ordinary text."""

    are_full_rows: bool  # every line is empty or has the table's width
    first_with_unpaired_quote: int | None

    @classmethod
    def of(cls, chunk: Chunk, width: int) -> TabbedLines:
        data = np.frombuffer(chunk.data, np.uint8)
        line_ends = np.append(np.flatnonzero(data == LINE_FEED), len(data))
        lengths = np.diff(line_ends, prepend=-1) - 1
        is_empty = lengths == _count_in_each_line(data, line_ends, ord("\r"))
        is_full = _count_in_each_line(data, line_ends, ord("\t")) == width - 1
        unpaired = np.flatnonzero(_count_in_each_line(data, line_ends, QUOTE) % 2)
        return cls(bool((is_full | is_empty).all()), int(unpaired[0]) if len(unpaired) else None)


def _count_in_each_line(data: Bytes, line_ends: Longs, byte: int) -> Longs:
    return np.diff(np.searchsorted(np.flatnonzero(data == byte), line_ends), prepend=0)
