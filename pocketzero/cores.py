"""The cores that this process may really use."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def available_cores() -> int:
    """Return the number of cores in the process's affinity, capped by its cgroups' quotas."""
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    return min([len(os.sched_getaffinity(0)), *map(math.ceil, cpu_quotas())])


def cpu_quotas(cgroups: Path = CGROUPS, membership: Path = MEMBERSHIP) -> Iterator[float]:
    """Yield the quota, in cores, of each cgroup that holds this process and has one."""
    if not membership.exists():
        return
    for line in membership.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # Version 2.
            root = cgroups
            files = ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root = cgroups / "cpu"
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            with contextlib.suppress(OSError):  # A container shows only some of its groups.
                text = " ".join((root / group / name).read_text() for name in files)
                quota, period = text.split()
                if quota not in ("max", "-1"):
                    yield int(quota) / int(period)
