"""Opening files to read, and writing them so that each is either complete or not there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tfidf_cli.errors import DataError

StrPath = str | os.PathLike[str]


def open_binary(path: StrPath) -> BinaryIO:
    """Open a local path or an fsspec URL."""
    if "://" not in os.fspath(path):
        return open(path, "rb")
    import fsspec

    try:
        system, place = fsspec.url_to_fs(os.fspath(path))
        return system.open(place, "rb")
    except (ImportError, ValueError) as error:  # the scheme is unknown, or needs another package
        raise DataError(f"Cannot read {path}: {error}") from None


def is_pipe(source: str) -> bool:
    """Whether it is a standard stream, a pipe or a device, which can be neither read twice nor replaced."""
    if source == "-" or source.startswith(("/dev/std", "/dev/fd/")):
        return True
    return os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source)


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` once the block ends without error."""
    if is_pipe(os.fspath(path)):  # it must be written to, not replaced
        with open(path, "ab") as stream:
            yield stream
        return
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
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
