"""What a data argument stands for. `arguments` finds these sources, and `formats` opens each as a table."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field
from typing import IO, TYPE_CHECKING, Protocol

from tfidf_cli.data.sources.paths import without_compression, without_query
from tfidf_cli.files import is_pipe, open_binary, open_seekable
from tfidf_cli.frozen import frozen

if TYPE_CHECKING:
    from pyarrow import RecordBatch


@frozen
class File:
    """A file, a URL, standard input (`-`), or a member of the archive at `path`."""

    path: str
    member: str | None = None
    split: str | None = None  # to choose from among those in the file
    partitions: Mapping[str, str] = field(default_factory=dict)  # columns whose values are in the path
    label: str | None = None  # of every row, under --label-from-name

    @property
    def name(self) -> str:
        """What messages call it."""
        if self.member is not None:
            return f"{self.path}/{self.member}"
        return "standard input" if self.path == "-" else self.path

    @property
    def stem_and_extension(self) -> tuple[str, str]:
        """Of its own name, once that has lost any ending for compression, and a URL its query."""
        path = self.member or without_query(self.path)
        return os.path.splitext(without_compression(os.path.basename(path.partition("::")[0])))

    @property
    def can_be_reread(self) -> bool:
        return not is_pipe(self.path)

    def open(self, seekable: bool = False) -> IO[bytes]:
        if self.member is not None:
            from tfidf_cli.data.sources.archives import open_member

            return open_member(self.path, self.member)
        if self.path == "-":  # unbuffered, because Python cannot exit while a thread waits on a buffered stream
            return io.FileIO(sys.stdin.fileno(), closefd=False)
        return open_seekable(self.path) if seekable else open_binary(self.path)


class Folder(Protocol):
    """A local or remote folder, or an archive. Paths within it are relative, and use `/`."""

    @property
    def name(self) -> str: ...

    def list_files(self) -> list[str]:
        """At every depth. Hidden ones may be left out."""

    def file(self, path: str) -> File: ...

    def read(self, paths: Sequence[str], limit: int) -> Iterator[bytes]:
        """The content of each file. Of one that is longer than `limit`, it may give only that much and a bit."""


@frozen
class Documents:
    """Files that are one document each."""

    folder: Folder
    paths: list[str]
    labels: list[str] | None  # the subfolder of each
    left_out: int  # files beside the subfolders

    @property
    def name(self) -> str:
        return self.folder.name


@frozen
class HubDataset:
    name: str  # hf:OWNER/NAME and so on
    split: str | None  # if the name has none


@frozen
class TableInMemory:
    """A data frame or the like, from Python."""

    name: str
    batches: Callable[[], Iterator[RecordBatch]]
    first_number: int = 1  # see `Table`


type Source = File | Documents | HubDataset | TableInMemory
