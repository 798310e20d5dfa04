"""How much memory the machine, the container and `ulimit` leave to this process."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from kiteboxes import environment
from kiteboxes.runtime.compiled import thread_count

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
LAST_FREE_BYTES = 64 << 20
"""No box may take these."""
CONTAINER_RESERVE = 128 << 20
"""Kept free for allocations that are too small to be announced."""
ADDRESS_RESERVE, ADDRESS_RESERVE_PER_THREAD = 256 << 20, 16 << 20
"""The same for address space, of which new threads and libraries take much more than they use."""


class Allowance(NamedTuple):
    limit: int
    free: int


class _Controller(NamedTuple):
    """The names that one version of cgroups gives to its folder, files and counters."""

    folder: str
    limit: str
    usage: str
    file_cache: tuple[str, str]


_V1 = _Controller(
    "memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_V2 = _Controller("", "memory.max", "memory.current", ("active_file", "inactive_file"))


def allowances() -> list[Allowance]:
    """Everything that bounds what this process can allocate."""
    machine = psutil.virtual_memory()
    in_containers = (Allowance(c.limit, _usable(c.free, CONTAINER_RESERVE)) for c in _containers())
    return [Allowance(machine.total, machine.available), *in_containers, *_ulimits()]


def is_limited() -> bool:
    """Whether a container or `ulimit` gives this process less than the machine has."""
    return len(allowances()) > 1


def until_killing(child_bytes: int) -> int:
    """The bytes that can still be taken before Linux kills a process, given a child's size."""
    machine = psutil.virtual_memory().available
    if machine < CONTAINER_RESERVE * 2:  # Reading the swap's size is slow.
        machine += psutil.swap_memory().free
    return int(min([machine, *(each.free for each in _containers(child_bytes))]))


def _containers(child_bytes: int = 0) -> Iterator[Allowance]:
    """This process's control group and its parents, where they have a limit.

    A group that does not tell its usage is charged with this process, and `child_bytes`.
    """
    machine = psutil.virtual_memory().total
    for controller, folder in _control_groups():
        limit = _number(folder / controller.limit)
        if limit is None or limit >= machine:
            continue
        if (usage := _number(folder / controller.usage)) is None:
            usage = psutil.Process().memory_info().rss + child_bytes
        else:
            counters = dict(line.split() for line in _lines(folder / "memory.stat"))
            usage -= sum(int(counters.get(name, 0)) for name in controller.file_cache)
        yield Allowance(limit, limit - usage)


def _control_groups() -> Iterator[tuple[_Controller, Path]]:
    """A container sees its own group at the root, whatever path the kernel gives for it."""
    paths = {_V1: "", _V2: ""}
    for line in _lines(OWN_CGROUPS):
        _, names, path = line.split(":", 2)
        if not names or "memory" in names.split(","):
            paths[_V1 if names else _V2] = path.lstrip("/")
    for controller, path in paths.items():
        for group in (Path(path), *Path(path).parents):
            yield controller, CGROUPS / controller.folder / group


def _ulimits() -> Iterator[Allowance]:
    """They count address space, used or not."""
    for counter, limit in environment.ulimits().items():
        free = limit - getattr(psutil.Process().memory_info(), counter)
        reserve = ADDRESS_RESERVE + ADDRESS_RESERVE_PER_THREAD * thread_count()
        yield Allowance(limit, _usable(free, reserve))


def _usable(free: int, reserve: int) -> int:
    """Small work may use some of the reserve, so that one large box does not block all others."""
    return max(free - reserve, (free - LAST_FREE_BYTES) // 4)


def _lines(path: Path) -> list[str]:
    with contextlib.suppress(OSError):
        return path.read_text().splitlines()
    return []


def _number(path: Path) -> int | None:
    """None if the file is absent, or says `max`."""
    text = "".join(_lines(path))
    return int(text) if text.isdecimal() else None
