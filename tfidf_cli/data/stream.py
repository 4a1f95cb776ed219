"""A file or pipe as blocks of UTF-8, decompressed."""

from __future__ import annotations

import codecs
import io
import os
import select
from collections.abc import Iterator
from typing import IO, cast

from tfidf_cli.data.batch import BATCH_BYTES
from tfidf_cli.data.sources import File
from tfidf_cli.errors import DataError

SAMPLE_BYTES = 256_000
MAX_ZERO_SHARE = 0.05  # of the bytes in a text file; UTF-16 has far more
PIPE_WAIT_SECONDS = 0.001  # for more lines, before those that have arrived are passed on
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\x00": "xz", b"\x28\xb5\x2f\xfd": "zstd"} | {
    b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)
}


class Stream:
    """With `line_by_line`, a pipe's bytes are passed on as they arrive instead of in full blocks."""

    def __init__(self, file: File, encoding: str = "utf-8", line_by_line: bool = False) -> None:
        self.file, self.name, self.encoding = file, file.name, encoding
        self._file = file.open()
        self.passes_on_at_once = line_by_line and not file.can_be_reread and os.name == "posix"
        if self.passes_on_at_once and isinstance(self._file, io.BufferedReader):
            self._file = self._file.detach()  # type: ignore[assignment]
        self._first_block = self._read(SAMPLE_BYTES)
        self.compression = next(
            (name for magic, name in COMPRESSIONS.items() if self._first_block.startswith(magic)), None
        )
        if self.compression:
            self._file, self.passes_on_at_once = (
                _decompressor(_Rewound(self._first_block, self._file), self.compression),
                False,
            )
            self._first_block = self._read(SAMPLE_BYTES)
        self.first_bytes = self._first_block  # before any decoding, for recognising binary formats
        self._blocks = self._decoded()
        self._head: bytes | None = None

    @property
    def head(self) -> bytes:
        """The first block. It may end in the middle of a line or a character."""
        if self._head is None:
            self._head = next(self._blocks, b"").removeprefix(codecs.BOM_UTF8)
            if self._head.count(0) > MAX_ZERO_SHARE * len(self._head):
                raise DataError(
                    f"{self.name}, line 1: this is not {self.encoding} text, as it is full of zero bytes. "
                    "For a file saved as 'Unicode text', pass --encoding utf-16."
                )
        return self._head

    def extend_head(self) -> bool:
        """Add the next block to the head, and say whether there was one."""
        block = next(self._blocks, b"")
        self._head = self.head + block
        return bool(block)

    @property
    def head_is_all(self) -> bool:
        """Whether the first block is known to be the whole stream."""
        return not self.passes_on_at_once and len(self._first_block) < SAMPLE_BYTES

    def blocks(self) -> Iterator[bytes]:
        yield self.head
        yield from self._blocks

    def seekable(self) -> IO[bytes]:
        """The bytes as a file, for formats that are not read from front to back."""
        if self.file.can_be_reread and self.file.member is None and not self.compression:
            self._file.close()
            return self.file.open(seekable=True)
        return io.BytesIO(b"".join(self._raw()))

    def _raw(self) -> Iterator[bytes]:
        with self._file:
            block = self._first_block
            while block:
                yield block
                block = self._read(BATCH_BYTES)

    def _decoded(self) -> Iterator[bytes]:
        if self.encoding == "utf-8":
            yield from self._raw()
            return
        lines = 1
        try:
            for text in codecs.iterdecode(self._raw(), self.encoding):
                lines += text.count("\n")
                yield text.encode(errors="replace")
        except UnicodeError as error:
            lines += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
            raise DataError(
                f"{self.name}, line {lines:,}: this is not {self.encoding} text. Check --encoding."
            ) from None

    def _read(self, size: int) -> bytes:
        parts = []
        try:
            while size and (part := self._file.read(size)):
                parts.append(part)
                size -= len(part)
                if self.passes_on_at_once and not select.select([self._file], [], [], PIPE_WAIT_SECONDS)[0]:
                    break
        except Exception as error:  # each decompressor has errors of its own
            raise DataError(
                f"{self.name} cannot be read to its end ({error}). It may be damaged or cut short."
            ) from None
        return b"".join(parts)


class _Rewound(io.RawIOBase):
    """A stream with the bytes already read from it put back."""

    def __init__(self, first: bytes, rest: IO[bytes]) -> None:
        self._first_block, self._rest = io.BytesIO(first), rest

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._first_block.read(size) or self._rest.read(size)

    def close(self) -> None:
        self._rest.close()
        super().close()


def _decompressor(file: io.RawIOBase, compression: str) -> IO[bytes]:
    if compression == "xz":
        import lzma

        return lzma.open(cast(IO[bytes], file))
    import pyarrow

    return pyarrow.CompressedInputStream(file, compression)


def decode_utf8(data: bytes, name: str, first_line: int = 1, complete: bool = True) -> str:
    """Decode UTF-8, or say where it is not. Unless `complete`, the data may end in the middle of a character."""
    try:
        return codecs.utf_8_decode(data, "strict", complete)[0]
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise DataError(
            f"{name}, line {line:,}: byte 0x{data[error.start]:02x} is not UTF-8. Name the file's encoding, "
            "as in --encoding cp1252 for one saved on Windows, or save it as UTF-8."
        ) from None
