"""Writing an artifact."""

from __future__ import annotations

import json
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import field
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from tfidf_cli.artifacts.format import FORMAT, FORMAT_VERSION, check_may_replace, checksum
from tfidf_cli.files import StrPath, atomic_write, is_pipe, plain_path
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import JsonObject
from tfidf_cli.runtime.array_types import Array

MAX_BYTES_IN_MEMORY = 16_000_000  # of a growing array
COPY_BYTES = 1 << 20


class GrowingArray:
    """A 1-D array that is appended to, and moves to a temporary file once it is large."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype, self.size = np.dtype(dtype), 0
        self.file = tempfile.SpooledTemporaryFile(MAX_BYTES_IN_MEMORY)  # noqa: SIM115

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    def append(self, values: Array) -> None:
        self.file.write(np.ascontiguousarray(values, self.dtype).data)
        self.size += len(values)


@frozen
class Contents:
    """What something adds to an artifact: keys for the header, and named arrays. `|` joins two."""

    header: JsonObject = field(default_factory=dict)
    arrays: Mapping[str, Array | GrowingArray] = field(default_factory=dict)

    def __or__(self, other: Contents) -> Contents:
        return Contents(self.header | other.header, {**self.arrays, **other.arrays})


def in_smallest_type(integers: Array) -> Array:
    """Non-negative integers in the smallest type that holds them."""
    return integers.astype(np.min_scalar_type(integers.max(initial=0)))


def save_artifact(path: StrPath, kind: str, contents: Contents) -> None:
    path = plain_path(path)
    check_may_replace(path)
    with atomic_write(path) as stream:
        if is_pipe(path):  # writing a zip needs to seek
            with tempfile.TemporaryFile() as draft:
                write_artifact(draft, kind, contents)
                draft.seek(0)
                shutil.copyfileobj(draft, stream)
        else:
            write_artifact(stream, kind, contents)


def write_artifact(stream: IO[bytes], kind: str, contents: Contents) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in contents.arrays.items():
            _write_member(archive, name, array)
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "kind": kind, **contents.header}
        header["checksum"] = checksum(header, archive)
        _write_member(archive, "header", np.array(json.dumps(header, allow_nan=False).encode()))


def _write_member(archive: zipfile.ZipFile, name: str, array: Array | GrowingArray) -> None:
    # A ZipInfo made by hand has a fixed date, so equal content gives equal bytes.
    with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
        layout = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
        np.lib.format.write_array_header_1_0(member, layout)
        if isinstance(array, GrowingArray):
            with array.file:
                array.file.seek(0)
                shutil.copyfileobj(array.file, member, COPY_BYTES)
        else:
            member.write(array.reshape(-1).view(np.uint8).data)
