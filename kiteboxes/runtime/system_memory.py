"""How much memory the machine, the container and `ulimit` leave to this process."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from kiteboxes import environment

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
LAST_FREE_BYTES = 64 << 20
"""No box may take this last part of the memory."""
CONTAINER_RESERVE = 128 << 20
"""Kept free for allocations that are too small to be announced."""
ADDRESS_RESERVE, ADDRESS_RESERVE_PER_THREAD = 256 << 20, 16 << 20
"""Address space that is kept free, since new threads and libraries map far more than they use."""


class Allowance(NamedTuple):
    limit: int
    free: int


class _Controller(NamedTuple):
    """The names that one version of cgroups gives to its folder, files and counters."""

    folder: str
    limits: tuple[str, ...]
    usage: str
    reclaimable: tuple[str, ...]
    """Counters of `memory.stat` for the caches that the kernel drops before it kills anything."""


_V1 = _Controller(
    "memory",
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_V2 = _Controller(
    "",
    ("memory.max", "memory.high"),  # Above `high` nothing is killed, but everything stalls.
    "memory.current",
    ("active_file", "inactive_file", "slab_reclaimable"),
)


def allowances() -> list[Allowance]:
    """Everything that bounds what this process can allocate."""
    machine = psutil.virtual_memory()
    containers = _containers(machine.total)
    in_containers = (Allowance(c.limit, _usable(c.free, CONTAINER_RESERVE)) for c in containers)
    return [Allowance(machine.total, machine.available), *in_containers, *_ulimits()]


def until_killing(isolated_bytes: int) -> int:
    """The bytes that can still be taken before Linux kills a process."""
    machine = psutil.virtual_memory()
    free = machine.available
    if free < CONTAINER_RESERVE * 2:  # Reading the swap's size is slow.
        free += psutil.swap_memory().free
    return int(min([free, *(each.free for each in _containers(machine.total, isolated_bytes))]))


def _containers(machine: int, isolated_bytes: int = 0) -> Iterator[Allowance]:
    """This process's control group and its parents, where their limit is below the `machine`'s.

    A group that does not tell its usage is charged with this process, and `isolated_bytes`.
    """
    for controller, folders in _control_groups(CGROUPS, *_lines(OWN_CGROUPS)):
        for folder in folders:
            limits = [_number(folder / name) for name in controller.limits]
            if controller is _V1 and folder == folders[0]:  # A container cannot see its parents.
                limits.append(_counters(folder).get("hierarchical_memory_limit"))
            if (limit := min(filter(None, limits), default=machine)) >= machine:
                continue
            if (usage := _number(folder / controller.usage)) is None:
                usage = psutil.Process().memory_info().rss + isolated_bytes
            else:
                usage -= sum(n for k, n in _counters(folder).items() if k in controller.reclaimable)
            yield Allowance(limit, limit - usage)


@functools.lru_cache(maxsize=1)
def _control_groups(mount: Path, *memberships: str) -> list[tuple[_Controller, list[Path]]]:
    """For each version of cgroups, the folder of this process's group and those above it."""
    paths, groups = {_V1: "", _V2: ""}, []
    for line in memberships:
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            paths[_V1 if controllers else _V2] = path.lstrip("/")
    for controller, path in paths.items():
        # The path may be the host's, while a container has only a part of that tree mounted.
        root, names = mount / controller.folder, Path(path).parts
        tails = (Path(*names[start:]) for start in range(len(names)))
        own = next((tail for tail in tails if os.path.isdir(root / tail)), Path())
        groups.append((controller, [root / group for group in (own, *own.parents)]))
    return groups


def _ulimits() -> Iterator[Allowance]:
    """These limits count address space, whether it is used or not."""
    for counter, limit in environment.ulimits().items():
        free = limit - getattr(psutil.Process().memory_info(), counter)
        reserve = ADDRESS_RESERVE + ADDRESS_RESERVE_PER_THREAD * environment.thread_count()
        yield Allowance(limit, _usable(free, reserve))


def _usable(free: int, reserve: int) -> int:
    """Small work may use some of the reserve, so that one large box does not block all others."""
    return max(free - reserve, (free - LAST_FREE_BYTES) // 4)


def _lines(path: Path) -> list[str]:
    with contextlib.suppress(OSError):
        return path.read_text().splitlines()
    return []


def _counters(group: Path) -> dict[str, int]:
    return {name: int(value) for name, value in map(str.split, _lines(group / "memory.stat"))}


def _number(path: Path) -> int | None:
    """None if the file is absent, or says `max`."""
    text = "".join(_lines(path))
    return int(text) if text.isdecimal() else None
