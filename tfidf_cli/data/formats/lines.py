"""One document on each line."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import Column, ParsedChunk, Table
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import LINE_FEED, RETURN


def read(stream: Stream, request: ReadRequest) -> Table:
    return Table(["text"], [], (partial(_parse, chunk) for chunk in line_chunks(stream)), has_fixed_columns=True)


def _parse(chunk: Chunk, wanted: Sequence[int]) -> ParsedChunk:
    return ParsedChunk({0: Column(split_lines(chunk))})


def split_lines(chunk: Chunk) -> Strings:
    if not chunk.data.isascii():
        chunk.decode()  # refuses what is not UTF-8
    data = np.frombuffer(chunk.data, np.uint8)
    ends = np.flatnonzero(data == LINE_FEED)
    if not chunk.data.endswith(b"\n"):
        ends = np.append(ends, len(data))
    starts = np.concatenate([[0], ends[:-1] + 1])
    ends_in_return = (ends > starts) & (data[ends - 1] == RETURN)
    return Strings(data, starts, ends - ends_in_return)
