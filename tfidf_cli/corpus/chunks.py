"""Cutting a stream into chunks of whole records, so that workers can parse them side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tfidf_cli.corpus.stream import decode
from tfidf_cli.corpus.table import LONGEST_DOCUMENT, TOO_LONG
from tfidf_cli.errors import DataError
from tfidf_cli.kernels.text import LINE_FEED, QUOTE, check_quotes


@dataclass(frozen=True)
class Chunk:
    data: bytes
    name: str
    first_line: int

    def decode(self) -> str:
        return decode(self.data, self.name, self.first_line)

    def place(self, lines_in: int) -> str:
        return f"{self.name}, line {self.first_line + lines_in:,}"


class QuoteError(DataError):
    def __init__(self, message: str, on_one_line: bool = False) -> None:
        super().__init__(message)
        self.on_one_line = on_one_line


def line_chunks(blocks: Iterable[bytes], name: str, newline: bytes = b"\n") -> Iterator[Chunk]:
    rest, line = b"", 1
    for block in blocks:
        if len(rest) > LONGEST_DOCUMENT:
            raise DataError(f"{name}, line {line:,}: {TOO_LONG}. Is there one record on each line?")
        if newline != b"\n":
            block = block.replace(newline, b"\n")
        if end := block.rfind(b"\n") + 1:
            chunk = Chunk(b"".join([rest, memoryview(block)[:end]]), name, line)
            yield chunk
            rest, line = b"", line + _count_lines(chunk.data)
        rest += block[end:]
    if rest:
        yield Chunk(rest, name, line)


def quoted_chunks(blocks: Iterable[bytes], name: str, delimiter: str, complete: bool = True) -> Iterator[Chunk]:
    """Chunks of CSV whose quoting is legal. pyarrow would let a broken quote swallow the rows after it."""
    rest, line, opened = b"", 1, -1
    for block in blocks:
        data = rest + block
        view, found = np.frombuffer(data, np.uint8), np.empty(3, np.int64)
        check_quotes(view, np.flatnonzero(view == QUOTE), ord(delimiter), found)
        end, opened, stray = found.tolist()
        if stray >= 0:
            first, last = (line + _count_lines(data[:at]) for at in (opened, stray))
            cause = "text follows the quote that closes a cell" if first == last else "a quote is not closed"
            raise QuoteError(_quote_message(name, first, cause), first == last)
        if end:
            chunk = Chunk(data[:end], name, line)
            yield chunk
            line += _count_lines(chunk.data)
        rest, opened = data[end:], opened - end
        if len(rest) > LONGEST_DOCUMENT:
            raise DataError(f"{name}, line {line:,}: {TOO_LONG}. Is a quote left open?")
    if opened >= 0 and complete:
        raise QuoteError(_quote_message(name, line + _count_lines(rest[:opened]), "a quote is not closed"))
    if rest and complete:
        yield Chunk(rest, name, line)


def newline_of(head: bytes) -> bytes:
    return b"\r" if b"\n" not in head and b"\r" in head.rstrip(b"\r") else b"\n"


def _quote_message(name: str, line: int, cause: str) -> str:
    return (
        f'{name}, line {line:,}: {cause}. Inside a quoted cell, write " as "". '
        "If quotes in this file are ordinary text, pass --quoting none."
    )


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == LINE_FEED)) or data.count(b"\r")
