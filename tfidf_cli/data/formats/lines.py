"""One document on each line."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import EMPTY_ROWS, Column, ParsedChunk, Table
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import LINE_FEED, RETURN

HOW_TO_LABEL = (
    "If each line starts with its label, pass --input-format label-first. If the file is named after the label of all "
    "its lines, pass --label-from-name. For a table, set --delimiter."
)


def read(stream: Stream, request: ReadRequest) -> Table:
    empty_lines_are_documents = stream.file.label is None
    parsers = (partial(_parse, chunk, empty_lines_are_documents) for chunk in line_chunks(stream))
    return Table(["text"], [], parsers, has_fixed_columns=True, how_to_label=HOW_TO_LABEL)


def _parse(chunk: Chunk, empty_lines_are_documents: bool, wanted: Sequence[int]) -> ParsedChunk:
    lines = split_lines(chunk)
    non_data_rows = {} if empty_lines_are_documents else {EMPTY_ROWS: lines.strip().lengths == 0}
    return ParsedChunk({0: Column(lines)}, non_data_rows=non_data_rows)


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
