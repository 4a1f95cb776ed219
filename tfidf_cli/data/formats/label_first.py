"""One document on each line, after its label and a space."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.formats.lines import split_lines
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import EMPTY_ROWS, Column, ParsedChunk, Table
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import SPACE


def read(stream: Stream, request: ReadRequest) -> Table:
    parsers = (partial(_parse, chunk) for chunk in line_chunks(stream))
    return Table(["text", "label"], [], parsers, has_fixed_columns=True)


def _parse(chunk: Chunk, wanted: Sequence[int]) -> ParsedChunk:
    lines = split_lines(chunk).strip()
    spaces = np.append(np.flatnonzero(lines.data <= SPACE), len(lines.data))
    label_ends = np.minimum(spaces[np.searchsorted(spaces, lines.starts)], lines.ends)
    texts, labels = Strings(lines.data, label_ends, lines.ends).strip(), Strings(lines.data, lines.starts, label_ends)
    return ParsedChunk({0: Column(texts), 1: Column(labels)}, non_data_rows={EMPTY_ROWS: lines.lengths == 0})
