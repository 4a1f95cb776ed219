"""Holding results in memory up to a limit, and on disk beyond it."""

from __future__ import annotations

import contextlib
import functools
import pickle
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO, Any

import numpy as np

HELD_SHARE = 0.2  # of the limit; the rest is for the vocabulary, the weights and the batches in flight
# Beyond this, values that are only passing go to disk: the system's cache keeps that quick, and unlike the
# heap it gives the memory back.
PASSING_BYTES = 120_000_000
SMALL_BYTES = 40_000_000  # not worth asking the system about
CGROUP_LIMITS = ("/sys/fs/cgroup{}/memory.max", "/sys/fs/cgroup/memory{}/memory.limit_in_bytes")


@functools.cache
def available_memory() -> int:
    """The least of free memory, the limits of this process's control groups, and its own limits."""
    import psutil

    limits = [psutil.virtual_memory().available]
    with contextlib.suppress(OSError):
        groups = [Path(line.split(":", 2)[2]) for line in Path("/proc/self/cgroup").read_text().splitlines()]
        folders = {folder for group in groups for folder in (group, *group.parents)}
        files = [Path(pattern.format(folder)) for pattern in CGROUP_LIMITS for folder in folders]
        limits += [int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdigit()]
    with contextlib.suppress(ImportError):
        import resource

        limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


class SpillFile:
    """A temporary file with no name, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @functools.cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _close_quietly, file)
        return file

    def append(self, buffers: list[memoryview]) -> int:
        with self._lock:
            start = self._file.seek(0, 2)
            self._file.writelines(buffers)
            self._file.flush()
            return start

    def read(self, start: int, sizes: list[int]) -> list[Any]:
        buffers = [np.empty(size, np.uint8) for size in sizes]
        with self._lock:
            self._file.seek(start)
            for buffer in buffers:
                self._file.readinto(buffer)  # type: ignore[attr-defined]
        return buffers


def _close_quietly(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # a full disk has been reported already
        file.close()


class Held:
    """A value in memory."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def get(self) -> Any:
        return self._value


class Spilled(Held):
    """A value on disk. Only its arrays are there; what is unpickled never leaves this process."""

    def __init__(self, skeleton: bytes, buffers: list[memoryview], file: SpillFile) -> None:
        self._skeleton, self._file = skeleton, file
        self._start, self._sizes = file.append(buffers), [buffer.nbytes for buffer in buffers]

    def get(self) -> Any:
        return pickle.loads(self._skeleton, buffers=self._file.read(self._start, self._sizes))


class Store:
    def __init__(self, memory_limit: int | None) -> None:
        self._limit, self._used = memory_limit, 0
        self._lock = threading.RLock()

    def hold(self, value: Any, file: SpillFile, passing: bool) -> Held:
        arrays: list[pickle.PickleBuffer] = []
        skeleton = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)  # copies no array
        buffers = [array.raw() for array in arrays]
        size = sum(buffer.nbytes for buffer in buffers)
        if not self._fits(self._used + size, passing):
            return Spilled(skeleton, buffers, file)
        held = Held(value)
        self._account(size)
        weakref.finalize(held, self._account, -size).atexit = False
        return held

    def _fits(self, size: int, passing: bool) -> bool:
        if passing and size > PASSING_BYTES:
            return False
        if not self._limit and size <= SMALL_BYTES:
            return True
        return size <= HELD_SHARE * (self._limit or available_memory())

    def _account(self, size: int) -> None:
        with self._lock:
            self._used += size
