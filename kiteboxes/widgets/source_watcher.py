"""Noticing that what a plan rests on, such as a source file, has changed."""

import math
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from kiteboxes.io.remote.versions import without_rereading
from kiteboxes.workspace.planning import Plan

SHORTEST_PAUSE = 1.0
PAUSE_PER_SECOND_LOOKED = 50
"""A source that is slow to look at, such as a distant server, is looked at less often."""


@dataclass
class _Schedule:
    pause: float = SHORTEST_PAUSE
    due: float = 0


class SourceWatcher:
    """Marks plans as stale. Each look has a thread of its own, so a slow one delays no other."""

    def __init__(self, found: Callable[[], None]) -> None:
        self._found = found
        self._schedules: weakref.WeakKeyDictionary[Plan, _Schedule] = weakref.WeakKeyDictionary()

    def look_at(self, plans: Iterable[Plan]) -> None:
        """Starts the looks that are due."""
        now = time.monotonic()
        for plan in plans:
            if plan.context.watches and not plan.stale:
                schedule = self._schedules.setdefault(plan, _Schedule())
                if schedule.due <= now:
                    schedule.due = math.inf
                    threading.Thread(target=self._look, args=[plan, schedule], daemon=True).start()

    def _look(self, plan: Plan, schedule: _Schedule) -> None:
        start = time.monotonic()
        with without_rereading():
            changed = plan.context.outdated
        if changed:
            plan.stale = True
            self._found()
        fair = (time.monotonic() - start) * PAUSE_PER_SECOND_LOOKED
        # The pause only doubles, since one slow look may be due to a busy machine.
        schedule.pause = max(SHORTEST_PAUSE, min(fair, 2 * schedule.pause))
        schedule.due = time.monotonic() + schedule.pause
