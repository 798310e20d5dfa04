"""Refusing work whose result could not fit, before the operating system kills the process."""

import contextlib
import functools
from pathlib import Path

import psutil

from kiteboxes.errors import KiteboxesError

CONTAINER_LIMITS = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]


@functools.cache
def total_memory() -> int:
    """The machine's or, as on most JupyterHubs, the container's."""
    limits = [psutil.virtual_memory().total]
    for path in CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return int(min(limits))


def require_memory(size: float, what: str) -> None:
    """Raises unless `size` bytes are free. `what` starts the message: "Making 9 edges"."""
    unused = max(0, total_memory() - psutil.Process().memory_info().rss)
    available = min(psutil.virtual_memory().available, unused)
    if size > available:
        raise KiteboxesError(
            f"{what} needs about {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB "
            "is free. Ask for less, or filter the input first."
        )
