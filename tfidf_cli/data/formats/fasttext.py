"""fastText's format: one document on each line, with its labels as words that start with `__label__`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.formats.lines import split_lines
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import EMPTY_ROWS, Column, ParsedChunk, Table
from tfidf_cli.errors import DataError
from tfidf_cli.runtime.array_types import Bytes, Longs
from tfidf_cli.runtime.arrays.ragged import copy_pieces, offsets_of
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import SPACE

LABEL_PREFIX = b"__label__"
TEXTS, LABELS = 0, 1  # the columns
SAMPLE_LINES, SAMPLE_BYTES = 20, 20_000
# What is left when such a file has been saved as CSV: quotes around a line or a label, or a delimiter after a label
QUOTED_LINE, QUOTED_LABEL = rb'(?m)^"(__label__.*)"[,;]*(?=\r?$)', rb'"(__label__[^\s"]+)"'
LABEL_AND_DELIMITER = rb"(__label__[^\s,;|]+)[,;|]"


def _first_lines(head: bytes) -> list[bytes]:
    return [line for line in _unquoted(head[:SAMPLE_BYTES]).splitlines()[:SAMPLE_LINES] if line.strip()]


def _unquoted(data: bytes) -> bytes:
    if b'"' + LABEL_PREFIX not in data:
        return data
    return re.sub(QUOTED_LINE, lambda line: line[1].replace(b'""', b'"'), re.sub(QUOTED_LABEL, rb"\1", data))


def looks_like(head: bytes) -> bool:
    """Whether most of the first lines start or end with a label."""
    lines = [line.split() for line in _first_lines(head)]
    labelled = sum(words[0].startswith(LABEL_PREFIX) or words[-1].startswith(LABEL_PREFIX) for words in lines)
    return labelled > len(lines) / 2


def read(stream: Stream, request: ReadRequest) -> Table:
    lines = _first_lines(stream.head)
    has_delimiters = not request.label_separator and all(re.match(LABEL_AND_DELIMITER, line) for line in lines)
    parsers = (partial(_parse, chunk, has_delimiters) for chunk in line_chunks(stream))
    description = "fastText's format, with a delimiter after each label" if has_delimiters else ""
    return Table(["text", "label"], [], parsers, description, has_fixed_columns=True)


def _parse(chunk: Chunk, has_delimiters: bool, wanted: Sequence[int]) -> ParsedChunk:
    data = re.sub(LABEL_AND_DELIMITER, rb"\1 ", _unquoted(chunk.data)) if has_delimiters else _unquoted(chunk.data)
    chunk = replace(chunk, data=data)
    lines = split_lines(chunk).strip()
    starts, ends = _find_label_words(lines.data)
    if LABELS in wanted and len(starts) < data.count(LABEL_PREFIX):
        _refuse_label_inside_word(chunk)
    texts = Strings(_with_spaces_at(lines.data, starts, ends), lines.starts, lines.ends).strip()
    labels = Strings(lines.data, starts + len(LABEL_PREFIX), ends)
    line_of_label = np.searchsorted(lines.starts, starts, side="right") - 1
    columns = {
        TEXTS: Column(texts),
        LABELS: Column(labels, offsets_of(np.bincount(line_of_label, minlength=len(lines)))),
    }
    return ParsedChunk(columns, non_data_rows={EMPTY_ROWS: lines.lengths == 0})


def _refuse_label_inside_word(chunk: Chunk) -> None:
    if found := re.search(rb"[^\0- ]__label__", chunk.data):
        location = chunk.location(chunk.data.count(b"\n", 0, found.start()))
        raise DataError(f"{location}: a __label__ is joined to what stands before it. Put a space between them.")


def _find_label_words(data: Bytes) -> tuple[Longs, Longs]:
    """Where the words that begin with the label prefix start and end."""
    starts = np.flatnonzero(data[: max(len(data) - len(LABEL_PREFIX), 0)] == LABEL_PREFIX[0])
    starts = starts[(starts == 0) | (data[starts - 1] <= SPACE)]
    for offset, byte in enumerate(LABEL_PREFIX):
        starts = starts[data[starts + offset] == byte]
    word_ends = np.append(np.flatnonzero(data <= SPACE), len(data))
    return starts, word_ends[np.searchsorted(word_ends, starts)]


def _with_spaces_at(data: Bytes, starts: Longs, ends: Longs) -> Bytes:
    blanked, lengths = data.copy(), ends - starts
    spaces = np.full(lengths.max(initial=0), SPACE, np.uint8)
    copy_pieces(spaces, np.zeros_like(starts), lengths, blanked, starts)
    return blanked
