"""fastText's format: one document on each line, with its labels as words that start with `__label__`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.chunks import Chunk, line_chunks
from tfidf_cli.data.formats.lines import split_lines
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.stream import Stream
from tfidf_cli.data.table import Column, ParsedChunk, Table
from tfidf_cli.runtime.array_types import Bytes, Longs
from tfidf_cli.runtime.arrays.ragged import copy_pieces, offsets_of
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import SPACE

LABEL_PREFIX = b"__label__"
SAMPLE_LINES, SAMPLE_BYTES = 20, 20_000


def looks_like(head: bytes) -> bool:
    """Whether most of the first lines start or end with a label."""
    lines = [line.split() for line in head[:SAMPLE_BYTES].splitlines()[:SAMPLE_LINES] if line.strip()]
    labelled = sum(words[0].startswith(LABEL_PREFIX) or words[-1].startswith(LABEL_PREFIX) for words in lines)
    return labelled > len(lines) / 2


def read(stream: Stream, request: ReadRequest) -> Table:
    parsers = (partial(_parse, chunk) for chunk in line_chunks(stream))
    return Table(["text", "label"], [], parsers, has_fixed_columns=True)


def _parse(chunk: Chunk, wanted: Sequence[int]) -> ParsedChunk:
    lines = split_lines(chunk).strip()
    lines = lines[lines.lengths > 0]
    starts, ends = _find_label_words(lines.data)
    texts = Strings(_with_spaces_at(lines.data, starts, ends), lines.starts, lines.ends).strip()
    labels = Strings(lines.data, starts + len(LABEL_PREFIX), ends)
    line_of_label = np.searchsorted(lines.starts, starts, side="right") - 1
    return ParsedChunk(
        {0: Column(texts), 1: Column(labels, offsets_of(np.bincount(line_of_label, minlength=len(lines))))}
    )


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
