"""How much memory this process may use."""

import contextlib
import functools
import sys
from pathlib import Path

CGROUP_LIMIT_FILES = ("/sys/fs/cgroup{}/memory.max", "/sys/fs/cgroup/memory{}/memory.limit_in_bytes")


@functools.cache
def available_memory() -> int:
    """In bytes: the least of free memory, the container's limit and `ulimit`."""
    import psutil

    limits = [psutil.virtual_memory().available, *_container_limits(), *_process_limits()]
    return min(limit for limit in limits if limit > 0)


def _container_limits() -> list[int]:
    """The limits of this process's control groups and their parents. Only Linux has these."""
    with contextlib.suppress(OSError):
        groups = [Path(line.split(":", 2)[2]) for line in Path("/proc/self/cgroup").read_text().splitlines()]
        folders = {folder for group in groups for folder in (group, *group.parents)}
        files = [Path(pattern.format(folder)) for pattern in CGROUP_LIMIT_FILES for folder in folders]
        contents = [file.read_text().strip() for file in files if file.exists()]
        return [int(content) for content in contents if content.isdigit()]
    return []


def _process_limits() -> list[int]:
    if sys.platform == "win32":
        return []
    import resource

    return [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
