"""The process as it was when kiteboxes was imported, and what a fork does to it."""

import contextlib
import os
import sys
from pathlib import Path

from kiteboxes.errors import KiteboxesError


def _threads(setting: str) -> int | None:
    """OpenMP takes a list, with a count for each level of nesting, and ignores what is invalid."""
    outermost = setting.partition(",")[0].strip()
    return int(outermost) or None if outermost.isdecimal() else None


THREADS = _threads(os.environ.get("OMP_NUM_THREADS", ""))
"""Starting a LocalCluster sets it to 1 for its workers, and leaves it so in the notebook too."""

_polars_has_threads = _lost_its_threads = False


def require_polars_threads() -> None:
    """A fork keeps Polars' thread pool but not its threads, so any query would wait for ever."""
    if _lost_its_threads:
        raise KiteboxesError(
            "This process was forked from one that had used Polars, so Polars cannot run in it. "
            'Start it with spawn instead: `multiprocessing.get_context("spawn")`.'
        )


def _before_fork() -> None:
    global _polars_has_threads
    _polars_has_threads = "polars" in sys.modules
    with contextlib.suppress(OSError):  # Linux can tell whether its pool has started.
        names = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
        _polars_has_threads = any(name.removeprefix("polars-")[0].isdigit() for name in names)


def _after_fork() -> None:
    global _lost_its_threads
    _lost_its_threads |= _polars_has_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
