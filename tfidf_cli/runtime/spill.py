"""Keeping results in memory up to a limit, and on disk beyond it."""

from __future__ import annotations

import contextlib
import functools
import io
import pickle
import tempfile
import threading
import weakref

import numpy as np

from tfidf_cli.runtime.array_types import Bytes
from tfidf_cli.runtime.handles import Handle, InMemory
from tfidf_cli.runtime.limits import available_memory

STORED_SHARE = 0.2  # of the memory limit; the rest is for the vocabulary, the weights and the batches in flight
# Temporary values go to disk sooner. The system's file cache keeps that quick, and unlike the heap it gives the memory
# back.
TEMPORARY_SHARE, MAX_TEMPORARY_BYTES = 0.08, 500_000_000
ALWAYS_FITS_BYTES = 40_000_000  # too little to be worth asking the system how much memory is free


class SpillFile:
    """A temporary file with no name, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @functools.cached_property
    def _file(self) -> io.BufferedRandom:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _close_quietly, file)
        return file

    def append(self, buffers: list[memoryview]) -> int:
        """Write the buffers one after another, and return where they start."""
        with self._lock:
            start = self._file.seek(0, io.SEEK_END)
            self._file.writelines(buffers)
            self._file.flush()
            return start

    def read(self, start: int, sizes: list[int]) -> list[Bytes]:
        buffers = [np.empty(size, np.uint8) for size in sizes]
        with self._lock:
            self._file.seek(start)
            for buffer in buffers:
                self._file.readinto(buffer.data)
        return buffers


def _close_quietly(file: io.BufferedRandom) -> None:
    with contextlib.suppress(OSError):  # a full disk has been reported already
        file.close()


class OnDisk[T](Handle[T]):
    """A value whose arrays are on disk. Its pickle stays in memory, so nothing read from disk is unpickled."""

    def __init__(self, pickled: bytes, arrays: list[memoryview], file: SpillFile) -> None:
        self._pickled, self._file = pickled, file
        self._start = file.append(arrays)
        self._sizes = [array.nbytes for array in arrays]

    def load(self) -> T:
        return pickle.loads(self._pickled, buffers=self._file.read(self._start, self._sizes))


class Store:
    """Counts the bytes of the values that are kept in memory, and spills those that do not fit."""

    def __init__(self, memory_limit: int | None) -> None:
        self._limit, self._used = memory_limit, 0
        self._lock = threading.RLock()

    def put[T](self, value: T, file: SpillFile, temporary: bool) -> Handle[T]:
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)  # copies no array
        arrays = [buffer.raw() for buffer in buffers]
        size = sum(array.nbytes for array in arrays)
        if not self._fits(self._used + size, temporary):
            return OnDisk(pickled, arrays, file)
        handle = InMemory(value)
        self._count(size)
        weakref.finalize(handle, self._count, -size).atexit = False
        return handle

    def _fits(self, size: int, temporary: bool) -> bool:
        if temporary and size > MAX_TEMPORARY_BYTES:
            return False
        if not self._limit and size <= ALWAYS_FITS_BYTES:
            return True
        return size <= (TEMPORARY_SHARE if temporary else STORED_SHARE) * (self._limit or available_memory())

    def _count(self, size: int) -> None:
        with self._lock:
            self._used += size
