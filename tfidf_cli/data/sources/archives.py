"""A zip or tar archive as the folder that it holds. Nothing is unpacked to a path that the archive names."""

from __future__ import annotations

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, cast

from tfidf_cli.data.sources import File
from tfidf_cli.data.sources.paths import without_query
from tfidf_cli.errors import DataError
from tfidf_cli.files import open_seekable
from tfidf_cli.frozen import frozen

MAX_UNPACKED_BYTES, MAX_MEMBERS = 2_000_000_000, 1_000_000
MAX_EXPANSION, ALWAYS_ALLOWED_BYTES = 100, 100_000_000  # text shrinks about 4 times; a "zip bomb", 1,000 times
SIGNS_OF_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)

Member = tuple[str, int, Callable[[], Any]]  # its path, its unpacked size, and a function that opens it


@frozen
class Archive:
    name: str

    def list_files(self) -> list[str]:
        """Also refuses an archive that is too large, as soon as its sizes show that."""
        paths, unpacked = [], 0
        with open_seekable(self.name) as stream, _explaining_damage(self.name):
            limit = min(max(MAX_EXPANSION * stream.seek(0, os.SEEK_END), ALWAYS_ALLOWED_BYTES), MAX_UNPACKED_BYTES)
            for path, size, _ in _members(stream, self.name):
                paths.append(path)
                unpacked += size
                if unpacked > limit or len(paths) > MAX_MEMBERS:
                    raise DataError(
                        f"{self.name} unpacks to more than the limit of {limit // 10**6:,} MB or {MAX_MEMBERS:,} "
                        "files. If you trust it, unpack it and give the folder."
                    )
        if len(set(paths)) < len(paths):
            raise DataError(f"{self.name} holds several files of one name. Unpack it, and give the folder.")
        return paths

    def file(self, path: str) -> File:
        return File(self.name, member=path)

    def read(self, paths: Sequence[str], limit: int) -> Iterator[bytes]:
        """In one pass, since going back in a compressed tar means unpacking it again from the start."""
        wanted = set(paths)
        with open_seekable(self.name) as stream, _explaining_damage(self.name):
            members = _members(stream, self.name)
            contents = {path: open_it().read(limit + 1) for path, _, open_it in members if path in wanted}
        return map(contents.pop, paths)


def open_member(archive: str, path: str) -> IO[bytes]:
    stream = open_seekable(archive)
    with _explaining_damage(archive):
        return cast(IO[bytes], next(open_it() for own, _, open_it in _members(stream, archive) if own == path))


def _members(stream: IO[bytes], name: str) -> Iterator[Member]:
    """The regular files. Links are left out."""
    stream.seek(0)
    if without_query(name).lower().endswith(".zip"):
        zipped = zipfile.ZipFile(stream)
        for info in zipped.infolist():
            if not info.is_dir():
                yield _tidy(info.filename), info.file_size, partial(zipped.open, info)
    else:
        tar = tarfile.open(fileobj=stream)  # noqa: SIM115
        for entry in tar:
            if entry.isfile():
                yield _tidy(entry.name), entry.size, partial(tar.extractfile, entry)


def _tidy(path: str) -> str:
    return "/".join(part for part in path.replace("\\", "/").split("/") if part not in ("", ".", ".."))


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except SIGNS_OF_DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise DataError(f"{name} cannot be read as an archive ({cause}). Unpack it, or copy it again.") from None
