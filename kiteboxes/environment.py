"""What the process inherits: its number of threads, its `ulimit`, and the effects of a fork."""

import contextlib
import ctypes
import os
import re
import sys
from pathlib import Path


def _threads(setting: str) -> int | None:
    """OpenMP takes a list, with a count for each level of nesting, and ignores what is invalid."""
    outermost = setting.partition(",")[0].strip()
    return int(outermost) or None if outermost.isdecimal() else None


THREADS = _threads(os.environ.get("OMP_NUM_THREADS", ""))
"""It is read once, because starting a LocalCluster sets the variable to 1 in the notebook too."""

_polars_has_threads = _lost_its_threads = False


def thread_count() -> int:
    """Threads for one kernel. Dask sets OMP_NUM_THREADS=1 on workers, which share a machine."""
    import polars  # It must load after this module has set up its allocator.

    return THREADS or polars.thread_pool_size()


def lost_polars_threads() -> bool:
    """A fork keeps Polars' thread pool but not its threads, so any query would wait for ever."""
    return _lost_its_threads


def _before_fork() -> None:
    global _polars_has_threads
    _polars_has_threads = "polars" in sys.modules
    with contextlib.suppress(OSError):  # Linux can tell whether its pool has started.
        names = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
        _polars_has_threads = any(re.match(r"polars-\d|async-executor|tokio", n) for n in names)


def _after_fork() -> None:
    global _lost_its_threads
    _lost_its_threads |= _polars_has_threads


def ulimits() -> dict[str, int]:
    """The limits that are set, by the name of psutil's counter. Only Linux enforces them."""
    if sys.platform != "linux":
        return {}
    import resource

    kinds = {"vms": resource.RLIMIT_AS, "data": resource.RLIMIT_DATA}
    limits = {counter: resource.getrlimit(kind)[0] for counter, kind in kinds.items()}
    return {counter: limit for counter, limit in limits.items() if limit != resource.RLIM_INFINITY}


def _spare_address_space() -> None:
    """Polars' allocator never unmaps what it has freed, and glibc maps 64 MB for each thread.

    PyArrow's own allocator maps 1 GB for its first array.
    """
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    name, most_arenas = "_RJEM_MALLOC_CONF", -8
    os.environ[name] = ",".join(filter(None, ["retain:false", os.environ.get(name)]))
    with contextlib.suppress(AttributeError):  # It is not glibc.
        ctypes.CDLL(None).mallopt(most_arenas, 2)


POLARS_UNMAPS = bool(ulimits()) and "polars" not in sys.modules
"""Whether Polars gives freed address space back. It reads that setting only when it is imported."""

if ulimits():
    _spare_address_space()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
