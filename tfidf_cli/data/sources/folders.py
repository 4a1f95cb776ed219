"""Listing and reading a folder, on this machine or at a URL."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from urllib.parse import quote, unquote

from tfidf_cli.data.sources import File, Folder
from tfidf_cli.errors import FileError
from tfidf_cli.files import file_system_of, is_url, is_web_address
from tfidf_cli.frozen import frozen

READ_BYTES = 1 << 16
READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
FILES_PER_REQUEST = 64  # that fsspec fetches side by side


def open_folder(path: str) -> Folder:
    return RemoteFolder(path) if is_url(path) else LocalFolder(path)


def matches(pattern: str) -> list[str]:
    """The paths or URLs that a pattern with `*` matches."""
    if is_url(pattern):
        root, _, rest = pattern.partition("*")
        outer_url = "".join(rest.partition("::")[1:])
        folder = RemoteFolder(root[: root.rindex("/") + 1] + outer_url)
        with file_system_of(pattern) as (system, place):
            start = place.rfind("/", 0, place.index("*")) + 1
            found = [folder.file(folder.decoded(match[start:])).path for match in system.glob(place)]
    else:
        found = glob.glob(pattern, recursive=True)
    if not found:
        raise FileError(f"Nothing matches {pattern}. Check the pattern.")
    return sorted(found)


@frozen
class LocalFolder:
    """It calls the system directly, as `pathlib` and `open` take several times as long as reading a small file."""

    name: str

    def list_files(self) -> list[str]:
        files, unlisted = [], [""]
        while unlisted:
            prefix = unlisted.pop()
            with os.scandir(os.path.join(self.name, prefix)) as entries:
                for entry in entries:
                    if entry.is_dir() and not entry.name.startswith("."):
                        unlisted.append(f"{prefix}{entry.name}/")
                    else:
                        files.append(prefix + entry.name)
        return files

    def file(self, path: str) -> File:
        return File(os.path.join(self.name, path))

    def read(self, paths: Sequence[str], limit: int) -> Iterator[bytes]:
        root = os.path.join(self.name, "")
        for path in paths:
            descriptor = os.open(root + path, READ_FLAGS)
            try:
                content = os.read(descriptor, READ_BYTES)
                if len(content) == READ_BYTES:  # so there may be more
                    content += open(descriptor, "rb", closefd=False).read(limit)  # noqa: SIM115
            finally:
                os.close(descriptor)
            yield content


@frozen
class RemoteFolder:
    name: str

    def list_files(self) -> list[str]:
        with file_system_of(self.name) as (system, place):
            start = len(place.rstrip("/"))
            return [self.decoded(path[start:].lstrip("/")) for path in system.find(place) if not path.endswith("/")]

    def decoded(self, path: str) -> str:
        return unquote(path) if is_web_address(self.name) else path

    def file(self, path: str) -> File:
        own, *outer_url = self.name.partition("::")  # as in zip://folder::s3://bucket/a.zip
        encoded = quote(path) if is_web_address(self.name) else path
        return File("".join([own if own.endswith("/") else f"{own}/", encoded, *outer_url]))

    def read(self, paths: Sequence[str], limit: int) -> Iterator[bytes]:
        for start in range(0, len(paths), FILES_PER_REQUEST):
            urls = [self.file(path).path.partition("::")[0] for path in paths[start : start + FILES_PER_REQUEST]]
            with file_system_of(self.name) as (system, _):
                places = list(map(system._strip_protocol, urls))
                contents = system.cat_ranges(places, [None] * len(urls), [None] * len(urls), on_error="raise")
            yield from contents
