"""How many cores and how much memory this process may use."""

import functools
import math
import os
import sys
from pathlib import Path

OWN_GROUPS, GROUPS_FOLDER = "/proc/self/cgroup", "/sys/fs/cgroup"  # only Linux has control groups


def available_cores() -> int:
    """The least of the cores that it may run on and the container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_container_quotas()])


@functools.cache
def available_memory() -> int:
    """In bytes: the least of free memory, the container's limit and `ulimit`."""
    import psutil

    in_container = _group_numbers("", "memory.max") + _group_numbers("memory", "memory.limit_in_bytes")
    limits = [psutil.virtual_memory().available, *(limit for (limit,) in in_container), *_process_limits()]
    return min(limit for limit in limits if limit > 0)


@functools.cache
def _container_quotas() -> list[int]:
    """In cores, rounded up."""
    quotas = _group_numbers("", "cpu.max") + _group_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return [math.ceil(quota / period) for quota, period in quotas]


def _group_numbers(controller: str, *names: str) -> list[list[int]]:
    """The numbers in these files, for each control group above this process that sets a limit.

    Version 1 of control groups has a folder for each controller, and version 2 has none.
    """
    groups = [line.split(":", 2)[2].rstrip("/") for line in _read(OWN_GROUPS).splitlines()]
    folders = {
        "/".join(parts[:end]) for parts in (own.split("/") for own in groups) for end in range(1, len(parts) + 1)
    }
    words = [" ".join(_read(f"{GROUPS_FOLDER}/{controller}{own}/{name}") for name in names).split() for own in folders]
    return [list(map(int, own)) for own in words if own and all(map(str.isdigit, own))]  # not "max" or -1


def _read(path: str) -> str:
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def _process_limits() -> list[int]:
    if sys.platform == "win32":
        return []
    import resource

    return [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
