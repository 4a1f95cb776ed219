"""A folder in which each file is a document, and its path is its id."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfidf_cli.data.sources import Documents
from tfidf_cli.data.stream import COMPRESSIONS, decode_utf8
from tfidf_cli.data.table import (
    DOCUMENT_TOO_LONG,
    MAX_DOCUMENT_BYTES,
    ChunkParser,
    Column,
    ParsedChunk,
    Table,
    in_batches,
)
from tfidf_cli.errors import DataError
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings

HOW_TO_LABEL = (
    "Put the documents in a subfolder for each class. If each file holds the lines of one class and is named after "
    "it, pass --label-from-name."
)
_has_unusual_start = re.compile(b"|".join(map(re.escape, (codecs.BOM_UTF8, *COMPRESSIONS)))).match


def read(source: Documents, encoding: str) -> Table:
    names, description = ["text", "id"], "one document in each file"
    if source.labels is not None:
        names.append("label")
        description = f"a folder for each of the classes {quoted_list(dict.fromkeys(source.labels))}"
        if source.left_out:
            description += f", leaving out {plural(source.left_out, 'file')} beside the folders"
        description += ". --exclude NAME leaves one out"
    return Table(names, [], _chunks(source, encoding), description, has_fixed_columns=True, how_to_label=HOW_TO_LABEL)


def _chunks(source: Documents, encoding: str) -> Iterator[ChunkParser]:
    start = 0
    for contents in in_batches(source.folder.read(source.paths, MAX_DOCUMENT_BYTES), len):
        rows = slice(start, start + len(contents))
        own = Documents(source.folder, source.paths[rows], source.labels and source.labels[rows], left_out=0)
        yield partial(_parse, own, contents, encoding)
        start = rows.stop


def _parse(source: Documents, contents: list[bytes], encoding: str, wanted: Sequence[int]) -> ParsedChunk:
    texts = Strings.from_buffer(np.frombuffer(b"".join(contents), np.uint8), offsets_of(list(map(len, contents))))
    is_plain = texts.lengths.max() <= MAX_DOCUMENT_BYTES and not any(map(_has_unusual_start, contents))
    if encoding != "utf-8" or not is_plain or not texts.is_valid_utf8():
        names = (source.folder.file(path).name for path in source.paths)
        texts = Strings.of(_decode(content, name, encoding) for content, name in zip(contents, names, strict=True))
    columns = [texts, Strings.of(source.paths), Strings.of(source.labels or ())]
    return ParsedChunk(dict(enumerate(map(Column, columns))))


def _decode(content: bytes, name: str, encoding: str) -> str:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise DataError(f"{name}: {DOCUMENT_TOO_LONG}. Leave it out with --exclude.")
    if content.startswith(tuple(COMPRESSIONS)):
        raise DataError(f"{name} is compressed. Unpack the documents in the folder.")
    try:
        return (decode_utf8(content, name) if encoding == "utf-8" else content.decode(encoding)).removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(f"{name} is not {encoding} text. Check --encoding.") from None
