"""Cutting a stream into chunks of whole lines, so that workers can parse them side by side."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfidf_cli.data.stream import Stream, decode_utf8
from tfidf_cli.data.table import DOCUMENT_TOO_LONG, MAX_DOCUMENT_BYTES
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.kernels.text import LINE_FEED


@frozen
class Chunk:
    data: bytes
    source_name: str
    first_line: int

    def decode(self) -> str:
        return decode_utf8(self.data, self.source_name, self.first_line)

    def location(self, line_in_chunk: int) -> str:
        """The file and line, for a message."""
        return f"{self.source_name}, line {self.first_line + line_in_chunk:,}"


def line_chunks(stream: Stream) -> Iterator[Chunk]:
    """Only a line feed ends a line, unless the stream starts with lines that end in a carriage return alone."""
    ends_lines_in_return = b"\n" not in stream.head and b"\r" in stream.head.rstrip(b"\r")
    unfinished, line = b"", 1
    for block in stream.blocks():
        if len(unfinished) > MAX_DOCUMENT_BYTES:
            raise DataError(f"{stream.name}, line {line:,}: {DOCUMENT_TOO_LONG}. Is there one record on each line?")
        if ends_lines_in_return:
            block = block.replace(b"\r", b"\n")
        if end := block.rfind(b"\n") + 1:
            chunk = Chunk(b"".join([unfinished, memoryview(block)[:end]]), stream.name, line)
            yield chunk
            unfinished, line = b"", line + count_lines(chunk.data)
        unfinished += block[end:]
    if unfinished:
        yield Chunk(unfinished, stream.name, line)


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == LINE_FEED)) or data.count(b"\r")
