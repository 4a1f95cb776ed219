"""Process-wide settings that suit a short, array-heavy run. The Python API leaves its caller's process alone."""

import contextlib
import ctypes
import gc
import os
import signal
import sys

# Parameters of glibc's mallopt
TRIM_THRESHOLD, MMAP_THRESHOLD, MMAP_MAX, ARENA_MAX = -1, -3, -4, -8


def configure_process() -> None:
    _replace_closed_streams()
    for name in ("SIGTERM", "SIGHUP"):  # like Ctrl-C, so that half-written outputs are removed
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    # The work is split by --jobs, so the libraries' own thread pools and arenas would only cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    # Each batch reuses the pages of the last, in any thread, instead of faulting in new ones.
    _set_allocator({TRIM_THRESHOLD: 128 << 20, MMAP_THRESHOLD: 32 << 20, ARENA_MAX: 1})


def reuse_large_arrays() -> None:
    """For a job that frees and makes whole matrices again and again. Fresh pages would take a fifth of its time."""
    _set_allocator({TRIM_THRESHOLD: 2000 << 20, MMAP_MAX: 0})


def _set_allocator(parameters: dict[int, int]) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):
            for parameter, value in parameters.items():
                ctypes.CDLL(None).mallopt(parameter, value)


def _replace_closed_streams() -> None:
    """Otherwise the next file to be opened would take the number of one, and get what is meant for it."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
