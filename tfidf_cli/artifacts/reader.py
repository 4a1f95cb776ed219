"""Opening an artifact. Kernels check no bounds, so whatever is loaded is checked first, with `require`."""

from __future__ import annotations

import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from tfidf_cli.artifacts.format import (
    COMMAND_THAT_MAKES,
    FORMAT,
    FORMAT_VERSION,
    KINDS,
    ZIP_SIGNATURE,
    checksum,
    starts_like_artifact,
)
from tfidf_cli.artifacts.migrations import migrate
from tfidf_cli.errors import ArtifactError, SettingError
from tfidf_cli.files import StrPath, open_seekable
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import Json, JsonObject
from tfidf_cli.runtime.array_types import Array

MAX_HEADER_BYTES = 64_000_000
# What reading a damaged zip, array header or JSON header can raise.
SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError),
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError, RuntimeError),
)


class FromNewerRelease(Exception):
    """Raised while loading an intact artifact that holds something unknown here. The message says what."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} is not valid")


def require_count(value: Json, what: str, least: int = 0) -> int:
    require(type(value) is int and least <= value < 2**62, what)
    return value


def require_names(value: Json, what: str) -> list[str]:
    """A list of distinct strings."""
    require(isinstance(value, list), what)
    require(all(isinstance(name, str) for name in value) and len(set(value)) == len(value), what)
    return value


def known_kind[T](kinds: Mapping[str, T], kind: str, what: str) -> T:
    if kind not in kinds:
        raise FromNewerRelease(f"it has a {what} of the kind {kind!r}")
    return kinds[kind]


class ArrayStream:
    """An array that is read in order, a slice at a time. Its checksum is tested as the last slice is read."""

    def __init__(self, stream: IO[bytes], name: str, size: int) -> None:
        self._stream, self._name = stream, name
        require(np.lib.format.read_magic(stream) == (1, 0), name)
        self.shape, fortran_order, self.dtype = np.lib.format.read_array_header_1_0(stream)
        require(not fortran_order and self.dtype.kind in "biufS", name)
        require(math.prod(self.shape) * self.dtype.itemsize == size - stream.tell(), f"the declared size of {name}")

    def read(self, count: int, dtype: DTypeLike) -> Array:
        data = self._stream.read(max(count, 0) * self.dtype.itemsize)
        require(len(data) == count * self.dtype.itemsize, f"the length of {self._name}")
        with np.errstate(over="ignore"):  # a number that overflows is refused next
            values = np.frombuffer(data, self.dtype).astype(dtype, casting="same_kind", copy=False)
        require(values.dtype.kind != "f" or np.isfinite(values).all(), f"{self._name}, which holds NaN or infinity,")
        return values


@frozen
class Artifact:
    """An open artifact, or the part of one that belongs to a block or a scorer."""

    path: str
    header: JsonObject  # in the current format, whichever one it was saved in
    archive: zipfile.ZipFile
    file_size: int
    prefix: str = ""  # of the names of this part's arrays

    def part(self, header: JsonObject, prefix: str = "") -> Artifact:
        return replace(self, header=header, prefix=prefix)

    def __contains__(self, name: str) -> bool:
        return f"{self.prefix}{name}.npy" in self.archive.namelist()

    def stream(self, name: str) -> ArrayStream:
        name = self.prefix + name
        info = self.archive.getinfo(f"{name}.npy")
        if name == "header":  # even a compressed one is read, as it may say that the file is newer
            require(info.file_size <= MAX_HEADER_BYTES, "the declared size of the header")
        else:
            require(info.compress_type == zipfile.ZIP_STORED, f"{name}, being compressed,")
            require(info.file_size <= self.file_size, f"the declared size of {name}")
        return ArrayStream(self.archive.open(info), name, info.file_size)

    def array(self, name: str, dtype: DTypeLike, dimensions: int = 1) -> Array:
        stream = self.stream(name)
        require(len(stream.shape) == dimensions, f"the shape of {name}")
        return stream.read(math.prod(stream.shape), dtype).reshape(stream.shape)

    def verify_checksums(self) -> None:
        require(self.archive.testzip() is None, "a checksum")


def is_artifact(source: str) -> bool:
    """Whether a data argument names an artifact, by its extension or by being a zip that starts with an array."""
    return source.endswith(".npz") or (os.path.isfile(source) and starts_like_artifact(source))


@contextmanager
def open_artifact(path: StrPath, *kinds: str) -> Iterator[Artifact]:
    """Open an artifact of one of these kinds. Any sign of damage inside the block becomes an ArtifactError."""
    with open_seekable(path) as stream:
        try:
            yield _read_header(stream, os.fspath(path), kinds)
        except (FromNewerRelease, SettingError) as error:  # the checksum holds, so a release wrote that setting
            cause = str(error).split(". ")[0].removesuffix(".")
            raise ArtifactError(f"{path} is from a newer tfidf ({cause}). Upgrade tfidf-cli to use it.") from None
        except SIGNS_OF_DAMAGE as error:
            cause = f"{type(error).__name__}: {error}" if isinstance(error, LookupError) else str(error)
            raise ArtifactError(f"{path} is damaged or incomplete ({cause}). Copy or make it again.") from None


def _read_header(stream: IO[bytes], path: str, kinds: tuple[str, ...]) -> Artifact:
    how_to_make = f"Make one with `tfidf {COMMAND_THAT_MAKES[kinds[0]]}`."
    not_ours = ArtifactError(f"{path} is not a tfidf artifact. {how_to_make}")
    if stream.read(2) != ZIP_SIGNATURE[:2]:
        raise not_ours
    artifact = Artifact(path, {}, zipfile.ZipFile(stream), stream.seek(0, os.SEEK_END))
    if "header" not in artifact:
        raise not_ours
    text = artifact.array("header", "S", dimensions=0).item()
    header = json.loads(text, parse_float=_finite_number, parse_constant=_finite_number)
    if header.get("format") != FORMAT:
        raise not_ours

    version = require_count(header["format_version"], "the format version", least=1)
    if version > FORMAT_VERSION:
        raise FromNewerRelease(f"it has format version {version}, and this one reads up to {FORMAT_VERSION}")
    if header["checksum"] != checksum(header, artifact.archive):
        raise ValueError("it was altered after it was saved")
    if header["kind"] not in KINDS:
        raise FromNewerRelease(f"it is of the kind {header['kind']!r}")
    if header["kind"] not in kinds:
        raise ArtifactError(f"{path} is a {header['kind']} file, but a {kinds[0]} file is needed here. {how_to_make}")
    return artifact.part(migrate(header))


def _finite_number(text: str) -> float:
    require(math.isfinite(number := float(text)), f"the number {text} in the header")
    return number
