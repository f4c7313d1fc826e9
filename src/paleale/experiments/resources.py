"""How much of the machine a job may use."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from paleale.parsing import count, real

GIGABYTE = 10**9


def core_count(workers: int | str | None) -> int:
    """The number asked for, or else the cores that this process may run on."""
    if workers is not None:
        return count("workers", workers, 1, 1024)
    return os.process_cpu_count() or 1


def memory_budget(gigabytes: float | str | None) -> float:
    """In bytes: the amount asked for, or else most of what is free."""
    if gigabytes is not None:
        return real("memory, in gigabytes,", gigabytes, 1e-6, 10**6) * GIGABYTE
    return 0.7 * min([psutil.virtual_memory().available, *_control_group_limits()])


def _control_group_limits() -> list[int]:
    """Containers and Slurm limit memory this way, and the system's free memory does not show it."""
    limits = []
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().splitlines()[-1].split(":/", 1)[1])
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int(Path("/sys/fs/cgroup", level, "memory.max").read_text()))
    return limits
