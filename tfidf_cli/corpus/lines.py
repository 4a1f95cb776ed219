"""One document on each line, plain or with fastText's `__label__` words."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tfidf_cli.arrays.ragged import copy_pieces, offsets_of
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.chunks import Chunk, line_chunks, newline_of
from tfidf_cli.corpus.stream import Stream
from tfidf_cli.corpus.table import Cells, Column, Table
from tfidf_cli.kernels.text import LINE_FEED, RETURN, SPACE
from tfidf_cli.native import Bytes, Longs

LABEL_PREFIX = b"__label__"


def read_lines(stream: Stream, labelled: bool) -> Table:
    chunks = line_chunks(stream.blocks(), stream.name, newline_of(stream.head))
    if labelled:
        return Table(["text", "label"], [], (partial(_parse_fasttext, chunk) for chunk in chunks), plain=True)
    return Table(["text"], [], (partial(_parse_plain, chunk) for chunk in chunks), plain=True)


def looks_like_fasttext(head: bytes) -> bool:
    lines = [line.split() for line in head[:20_000].splitlines()[:20] if line.strip()]
    labelled = sum(words[0].startswith(LABEL_PREFIX) or words[-1].startswith(LABEL_PREFIX) for words in lines)
    return labelled > len(lines) / 2


def _split_lines(chunk: Chunk) -> Strings:
    if not chunk.data.isascii():
        chunk.decode()
    data = np.frombuffer(chunk.data, np.uint8)
    ends = np.flatnonzero(data == LINE_FEED)
    if not chunk.data.endswith(b"\n"):
        ends = np.append(ends, len(data))
    starts = np.concatenate([[0], ends[:-1] + 1])
    return Strings(data, starts, ends - ((ends > starts) & (data[ends - 1] == RETURN)))


def _parse_plain(chunk: Chunk, wanted: Sequence[int]) -> Cells:
    return Cells({0: Column(_split_lines(chunk))})


def _parse_fasttext(chunk: Chunk, wanted: Sequence[int]) -> Cells:
    lines = _split_lines(chunk).strip()
    lines = lines[lines.lengths > 0]
    starts, ends = _label_words(lines.data)
    text = lines.data.copy()
    blanks = np.full((ends - starts).max(initial=0), SPACE, np.uint8)
    copy_pieces(blanks, np.zeros_like(starts), ends - starts, text, starts)
    owners = np.searchsorted(lines.starts, starts, side="right") - 1
    labels = Strings(lines.data, starts + len(LABEL_PREFIX), ends)
    return Cells(
        {
            0: Column(Strings(text, lines.starts, lines.ends).strip()),
            1: Column(labels, offsets_of(np.bincount(owners, minlength=len(lines)))),
        }
    )


def _label_words(data: Bytes) -> tuple[Longs, Longs]:
    """Where the words that begin with the label prefix start and end."""
    starts = np.flatnonzero(data[: max(len(data) - len(LABEL_PREFIX), 0)] == LABEL_PREFIX[0])
    starts = starts[(starts == 0) | (data[starts - 1] <= SPACE)]
    for at, byte in enumerate(LABEL_PREFIX):
        starts = starts[data[starts + at] == byte]
    gaps = np.append(np.flatnonzero(data <= SPACE), len(data))
    return starts, gaps[np.searchsorted(gaps, starts)]
