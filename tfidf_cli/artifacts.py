"""The container that vectorizers, features and models share: an uncompressed .npz with a JSON header."""

from __future__ import annotations

import json
import math
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tfidf_cli.errors import ArtifactError, SettingError
from tfidf_cli.files import StrPath, atomic_write, is_pipe, open_binary

FORMAT, FORMAT_VERSION = "tfidf-cli", 1
MAKERS = {"vectorizer": "fit-vectorizer", "features": "transform", "model": "train"}
MOST_HEADER_BYTES = 64_000_000
# What reading a damaged zip, array header or JSON header can raise.
DAMAGE = (zipfile.BadZipFile, EOFError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, OSError)


class GrowingArray:
    """A 1-D member that is appended to, and moves to a temporary file once it is large."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype, self.size = np.dtype(dtype), 0
        self.file = tempfile.SpooledTemporaryFile(16_000_000)  # noqa: SIM115

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    def append(self, values: NDArray[Any]) -> None:
        self.file.write(np.ascontiguousarray(values, self.dtype).data)
        self.size += len(values)


def narrowed(integers: NDArray[Any]) -> NDArray[Any]:
    """Non-negative integers in the smallest type that holds them."""
    return integers.astype(np.min_scalar_type(integers.max(initial=0)))


def save(path: StrPath, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    with atomic_write(path) as stream:
        if is_pipe(os.fspath(path)):  # writing a zip needs to seek
            with tempfile.TemporaryFile() as draft:
                write(draft, kind, header, arrays)
                draft.seek(0)
                shutil.copyfileobj(draft, stream)
        else:
            write(stream, kind, header, arrays)


def write(stream: IO[bytes], kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            _write_member(archive, name, array)
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "kind": kind, **header}
        header["checksum"] = _checksum(header, archive)
        _write_member(archive, "header", np.array(json.dumps(header, allow_nan=False).encode()))


def _write_member(archive: zipfile.ZipFile, name: str, array: Any) -> None:
    # A ZipInfo made by hand has a fixed date, so equal content gives equal bytes.
    with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
        layout = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
        np.lib.format.write_array_header_1_0(member, layout)
        if isinstance(array, GrowingArray):
            with array.file:
                array.file.seek(0)
                shutil.copyfileobj(array.file, member, 1 << 20)
        else:
            member.write(array.reshape(-1).view(np.uint8).data)


def _checksum(header: Mapping[str, Any], archive: zipfile.ZipFile) -> str:
    """Ties the header to the members' own checksums, so that an edit that rewrites the zip is noticed too."""
    members = sorted((info.filename, info.CRC) for info in archive.infolist() if info.filename != "header.npy")
    fields = {name: value for name, value in header.items() if name != "checksum"}
    return f"{zlib.crc32(json.dumps([fields, members], sort_keys=True).encode()):08x}"


def is_artifact(source: str) -> bool:
    """Whether a data argument names an artifact, by its extension or by being a zip that starts with an array."""
    if source.endswith(".npz") or not os.path.isfile(source):
        return source.endswith(".npz")
    with open(source, "rb") as file:
        start = file.read(80)
    return start.startswith(b"PK\x03\x04") and b".npy" in start


def require(condition: Any, what: str) -> None:
    """Kernels check no bounds, so whatever is loaded is checked first."""
    if not condition:
        raise ValueError(f"{what} is not valid")


class Member:
    """An array that is read in order, a slice at a time. Its checksum is tested as the last slice is read."""

    def __init__(self, stream: IO[bytes], name: str, size: int) -> None:
        self._stream, self._name = stream, name
        require(np.lib.format.read_magic(stream) == (1, 0), name)
        self.shape, fortran_order, self.dtype = np.lib.format.read_array_header_1_0(stream)
        require(not fortran_order and self.dtype.kind in "biufS", name)
        require(math.prod(self.shape) * self.dtype.itemsize == size - stream.tell(), f"the declared size of {name}")

    def read(self, count: int, dtype: DTypeLike) -> NDArray[Any]:
        data = self._stream.read(max(count, 0) * self.dtype.itemsize)
        require(len(data) == count * self.dtype.itemsize, self._name)
        return np.frombuffer(data, self.dtype).astype(dtype, casting="same_kind", copy=False)


class Archive:
    def __init__(self, archive: zipfile.ZipFile, size: int, path: StrPath) -> None:
        self._archive, self._size, self.path = archive, size, path
        self.header: dict[str, Any] = {}

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._archive.namelist()

    def member(self, name: str) -> Member:
        info = self._archive.getinfo(f"{name}.npy")
        require(info.compress_type == zipfile.ZIP_STORED, f"{name}, being compressed,")
        require(
            info.file_size <= (MOST_HEADER_BYTES if name == "header" else self._size), f"the declared size of {name}"
        )
        return Member(self._archive.open(info), name, info.file_size)

    def array(self, name: str, dtype: DTypeLike, dimensions: int = 1) -> NDArray[Any]:
        member = self.member(name)
        require(len(member.shape) == dimensions, name)
        return member.read(math.prod(member.shape), dtype).reshape(member.shape)

    def verify(self) -> None:
        require(self._archive.testzip() is None, "a checksum")


@contextmanager
def open_artifact(path: StrPath, *kinds: str) -> Iterator[Archive]:
    """Open an artifact of one of these kinds. Any sign of damage inside the block becomes an ArtifactError."""
    foreign = ArtifactError(f"{path} is not a tfidf artifact. Make one with `tfidf {MAKERS[kinds[0]]}`.")
    with open_binary(path) as stream:
        if stream.read(2) != b"PK":
            raise foreign
        try:
            zipped = zipfile.ZipFile(stream)
            archive = Archive(zipped, stream.seek(0, os.SEEK_END), path)
            if "header" not in archive:
                raise foreign
            archive.header = json.loads(archive.array("header", "S", 0).item())
            if archive.header.get("format") != FORMAT:
                raise foreign
            _check_version_and_kind(archive, kinds)
            if archive.header["checksum"] != _checksum(archive.header, zipped):
                raise ValueError("it was altered after it was saved")
            yield archive
        except (*DAMAGE, SettingError) as error:
            cause = f"{type(error).__name__}: {error}" if isinstance(error, LookupError) else error
            raise ArtifactError(f"{path} is damaged or incomplete ({cause}). Copy or make it again.") from None


def _check_version_and_kind(archive: Archive, kinds: tuple[str, ...]) -> None:
    version, kind = archive.header["format_version"], archive.header["kind"]
    if version > FORMAT_VERSION:
        raise ArtifactError(
            f"{archive.path} has format version {version}, from a newer tfidf; this one reads up to version "
            f"{FORMAT_VERSION}. Upgrade tfidf-cli."
        )
    require(version >= 1, "the format version")
    if kind not in kinds:
        raise ArtifactError(
            f"{archive.path} is a {kind} file, but a {kinds[0]} file is needed here. "
            f"Make one with `tfidf {MAKERS[kinds[0]]}`."
        )
