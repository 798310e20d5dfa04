"""The row check: results are used together only if they come from runs that gave the same data.

An operation can give other rows, or another order, when it runs again: a user's function may
shuffle them. Results are cached column by column, so each remembers the runs that it rests on.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

Record = tuple[str, str, bool]


class PlanAgain(Exception):
    """A result turned out to come from another run than the plan had counted on."""


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Run:
    """One run of one operation."""

    key: str = ""
    """Names the operation and its outputs. It is empty if those needed no fingerprint."""
    fingerprint: str = ""
    volatile: bool = False
    sources: tuple[Run, ...] = ()
    """The runs that made its inputs."""

    def records(self) -> list[Record]:
        """What a stored result must remember."""
        return sorted({(r.key, r.fingerprint, r.volatile) for r in _lineage(self, set()) if r.key})

    @classmethod
    def of(cls, records: Iterable[Record]) -> Run:
        return cls(sources=tuple(cls(*record) for record in records))


class Agreement:
    """The fingerprints that the results of one request share."""

    def __init__(self, latest: Callable[[str], str | None]) -> None:
        """`latest` gives the fingerprint that an operation last had in this engine."""
        self.fingerprints: dict[str, str] = {}
        self.awaited: set[str] = set()
        """Volatile operations whose run may prove a stored result to be current."""
        self._latest = latest
        self._checked: set[Run] = set()
        self._lock = threading.Lock()

    def accepts(self, run: Run) -> bool:
        """Whether a result fits those accepted so far. If so, later ones must fit it too."""
        return self._admit(run, lambda _: True)

    def accepts_held(self, run: Run) -> bool:
        """Like `accepts`, and the result must not have been superseded."""
        return self._admit(run, lambda each: self._latest(each.key) in (None, each.fingerprint))

    def accepts_stored(self, run: Run) -> bool:
        """Like `accepts_held`, and any user code behind it must have run again in this engine."""
        unknown = {r.key for r in run.sources if r.volatile and self._latest(r.key) is None}
        self.awaited |= unknown
        return not unknown and self.accepts_held(run)

    def _admit(self, run: Run, is_current: Callable[[Run], bool]) -> bool:
        with self._lock:
            new = list(_lineage(run, self._checked))
            for each in new:
                agreed = self.fingerprints.get(each.key)
                if each.key and not (agreed == each.fingerprint if agreed else is_current(each)):
                    return False
            self.fingerprints.update((each.key, each.fingerprint) for each in new if each.key)
            self._checked.update(new)
            return True


def _lineage(run: Run, skipped: set[Run]) -> Iterator[Run]:
    seen, stack = set(), [run]
    while stack:
        run = stack.pop()
        if run not in seen and run not in skipped:
            seen.add(run)
            stack += run.sources
            yield run
