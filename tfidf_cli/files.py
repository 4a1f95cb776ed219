"""Opening files and URLs to read, and writing them so that each is either complete or not there."""

from __future__ import annotations

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tfidf_cli.errors import FileError, TfidfError

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

StrPath = str | os.PathLike[str]

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def plain_path(path: StrPath) -> str:
    """A `file://` URL as a local path, and anything else as it is."""
    if not isinstance(path, str | os.PathLike):
        raise FileError(f"Give the path of a file, not {type(path).__name__}.")
    path = os.fspath(path)
    if path.startswith(("file://", "local://")):
        from urllib.request import url2pathname

        return url2pathname(re.sub(r"^\w+://(localhost(?=/))?", "", path))
    return path


def is_url(path: str) -> bool:
    return bool(re.match(r"([\w+]+::)*[\w+]+://", path))


def is_web_address(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def is_pipe(source: str) -> bool:
    """Whether it is a standard stream, a pipe or a device, which can be neither read twice nor replaced."""
    if source == "-" or source.startswith(("/dev/std", "/dev/fd/")):
        return True
    return os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source)


@contextmanager
def explaining_bad_paths() -> Iterator[None]:
    """Turn the system's errors about a path into FileError."""
    try:
        yield
    except OSError as error:
        if not error.filename or error.errno in DISK_FULL:
            raise
        raise FileError(f"{error.filename}: {error.strerror}. Check the path.") from None


@contextmanager
def file_system_of(url: str) -> Iterator[tuple[AbstractFileSystem, str]]:
    """fsspec's file system for a URL, and the path within it. Errors inside the block become FileError."""
    import fsspec

    try:
        yield fsspec.url_to_fs(url)
    except TfidfError:
        raise
    except Exception as error:  # each file system has errors of its own
        cause = error.__cause__ or ("not found" if isinstance(error, FileNotFoundError) else error)
        raise FileError(f"{url} cannot be reached ({cause}). Check the address.") from None


def open_binary(path: StrPath) -> IO[bytes]:
    """Open a local path or a URL, to be read from start to end."""
    path = plain_path(path)
    if not is_url(path):
        with explaining_bad_paths():
            return open(path, "rb")
    with file_system_of(path) as (system, place):
        in_one_request = {"block_size": 0} if is_web_address(path) else {}  # not every server can send a range
        file = system.open(place, "rb", **in_one_request)
    file.file_system = system  # that of an archive closes its files once nothing refers to it
    return file


def open_seekable(path: StrPath) -> IO[bytes]:
    """Like `open_binary`, for a file that is read out of order. One on the web is downloaded first."""
    if not is_web_address(url := plain_path(path)):
        return open_binary(path)
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with file_system_of(url) as (system, place):
        system.get_file(place, copy)
    copy.seek(0)
    return copy


@contextmanager
def atomic_write(path: StrPath) -> Iterator[IO[bytes]]:
    """Yield a file that replaces `path` once the block ends without error."""
    path = plain_path(path)
    open_output = _upload if is_url(path) else _append if is_pipe(path) else _replace
    with explaining_bad_paths(), open_output(path) as stream:
        yield stream


@contextmanager
def _append(path: str) -> Iterator[IO[bytes]]:
    with open(path, "ab") as stream:
        yield stream


@contextmanager
def _upload(url: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        with file_system_of(url) as (system, place), system.open(place, "wb") as remote:
            shutil.copyfileobj(draft, remote)


@contextmanager
def _replace(path: str) -> Iterator[IO[bytes]]:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        os.replace(draft, target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = path
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str) -> None:
    """Raise now the error that `atomic_write` would raise once the work is done."""
    if is_web_address(path):
        raise FileError(f"{path} cannot be written to. Give a local path, or a URL such as s3://BUCKET/NAME.")
    if is_url(path):
        with file_system_of(path) as (system, place):
            system.exists(place)
    elif os.path.isdir(path) or path.endswith(("/", os.sep)):
        raise FileError(f"{path} is a folder. Give the name of a file.")
    elif not is_pipe(path):
        target = Path(os.path.realpath(path))
        try:
            with suppress(FileNotFoundError):
                target.stat()  # unlike `exists`, it raises for a name that no file can have
                if not os.access(target, os.W_OK):
                    raise PermissionError(errno.EACCES, "it is read-only")
            tempfile.TemporaryFile(dir=next(folder for folder in target.parents if folder.exists())).close()
        except OSError as error:
            raise FileError(f"{path} cannot be written ({error.strerror}). Check the path.") from None


def holds_anything(path: str) -> bool:
    """Whether writing to this path or URL would replace a file that is not empty."""
    if not is_url(path):
        return not is_pipe(path) and os.path.isfile(path) and os.path.getsize(path) > 0
    with file_system_of(path) as (system, place):
        return system.isfile(place) and system.size(place) != 0
