"""How much memory a run may still take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def available_memory(processes: int = 1) -> int:
    """In bytes, within the limits of the machine, the container and `ulimit -v`."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available, *(cap - used.rss for cap in _container_limits())]
    if hasattr(psutil, "RLIMIT_AS"):
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            room.append(processes * (cap - used.vms))
    return max(0, min(room))


def _container_limits() -> Iterator[int]:
    """Those of this process's control group on Linux, and of each group above it."""
    if not _MEMBERSHIP.exists():
        return
    # By the controller's name, which is empty in version 2.
    files = {"": "memory.max", "memory": "memory.limit_in_bytes"}
    for line in _MEMBERSHIP.read_text().splitlines():
        _, controller, group = line.split(":", 2)
        if controller in files:
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                # A group without a limit has no such file, or one that says "max".
                with suppress(OSError, ValueError):
                    yield int((_GROUPS / controller / folder / files[controller]).read_text())
