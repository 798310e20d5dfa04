"""Following a workspace from the background, so that no widget ever waits in the notebook."""

from __future__ import annotations

import logging
import math
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kiteboxes.engine import Job
from kiteboxes.errors import BoxError, Cancelled, describe
from kiteboxes.workspace import Workspace
from kiteboxes.workspace.boxes import Boxes, upstream
from kiteboxes.workspace.planning import Plan

T = TypeVar("T")

SHORTEST_PAUSE = 0.04
"""Jupyter drops messages that come much faster."""
ANSWER_SECONDS = 0.04
"""An edit is shown after this long, even if boxes far downstream are not planned yet."""
BUSY_PAUSE = 0.1
IDLE_PAUSE = 0.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    boxes: Boxes = field(default_factory=dict)
    plans: dict[str, Plan] = field(default_factory=dict)
    """Lacks the boxes that wait for an import to be parsed."""
    complete: bool = True
    """If not, it also lacks boxes that there was no time for. Another follows at once."""


@dataclass(frozen=True)
class Request:
    box_id: str
    recipe: object
    """It is stopped if an edit changes this."""
    job: Job


class Monitor:
    """Plans after each edit, runs requests on threads, and calls its followers with the news."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.snapshot = Snapshot()
        self.requests: list[Request] = []
        self.failures: dict[str, tuple[object, str]] = {}
        """For each box whose computation failed: the outputs that it had then, and the cause."""
        self._stopped_imports: dict[str, object] = {}
        self._followers: list[Callable[[], None]] = []
        self._news = threading.Event()
        self._replan = True
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def follow(self, follower: Callable[[], None]) -> None:
        with self._lock:
            self._followers.append(follower)
            if not self._thread:
                self.workspace.diagram.observe(self.refresh, "revision")
                self._thread = threading.Thread(target=self._watch, daemon=True)
                self._thread.start()
        self.refresh()

    def unfollow(self, follower: Callable[[], None]) -> None:
        with self._lock:
            self._followers = [other for other in self._followers if other != follower]
        self._news.set()

    def refresh(self, *_: object) -> None:
        """Plans again, which also checks whether source files have changed."""
        self._replan = True
        self._news.set()

    def start(
        self,
        box_id: str,
        work: Callable[[Job], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> Job:
        """Runs `work` for a box on a thread. `failed` also hears of Stop."""
        request = Request(box_id, self._recipe(box_id), Job())
        with self._lock:
            self.requests = [*self.requests, request]

        def run() -> None:
            try:
                with self.workspace.planner.tracing(box_id):
                    result = work(request.job)
                request.job.raise_if_cancelled()
                if done:
                    done(result)
            except Exception as error:
                if isinstance(error, BoxError) and (plan := self.snapshot.plans.get(error.box_id)):
                    self.failures[error.box_id] = plan.outputs, error.cause
                if failed:
                    failed("Stopped." if isinstance(error, Cancelled) else describe(error))
            finally:
                self._finish(request)

        threading.Thread(target=run, daemon=True).start()
        self._news.set()
        return request.job

    def stop(self) -> None:
        for request in self.requests:
            if request.box_id not in self.snapshot.plans:
                self._stopped_imports[request.box_id] = request.recipe
            request.job.cancel()

    def retry(self) -> None:
        """Forgets failures and stops, so that what is asked for next runs afresh."""
        self.failures = {}
        self._stopped_imports = {}
        self.refresh()

    def _finish(self, request: Request) -> None:
        with self._lock:
            self.requests = [other for other in self.requests if other is not request]
        self.refresh()

    def _recipe(self, box_id: str) -> object:
        boxes = self.workspace.diagram.boxes
        needed = [boxes[i] for i in upstream(boxes, [box_id])]
        return [(box.id, box.kind, box.inputs, box.parameters) for box in needed]

    def _watch(self) -> None:
        steps_seen = -1
        while True:
            news = self._news.wait(BUSY_PAUSE if self.requests else IDLE_PAUSE)
            self._news.clear()
            with self._lock:
                if not self._followers:
                    self.workspace.diagram.unobserve(self.refresh, "revision")
                    self._thread = None
                    return
            steps = self.workspace.engine.steps_done  # Code in a cell may have computed something.
            if news or self.requests or steps != steps_seen:
                steps_seen = steps
                for step in [self._plan, *self._followers]:
                    try:
                        step()
                    except Exception:
                        log.exception("A kiteboxes widget could not be updated.")
                time.sleep(SHORTEST_PAUSE)

    def _plan(self) -> None:
        if not self._replan:
            return
        self._replan = False
        planner, boxes = self.workspace.planner, self.workspace.diagram.boxes
        for request in self.requests:
            if request.recipe != self._recipe(request.box_id):
                request.job.cancel()
        until = math.inf if boxes is self.snapshot.boxes else time.monotonic() + ANSWER_SECONDS
        plans = planner.plans(boxes, boxes, None, until)
        self.snapshot = Snapshot(boxes, plans, time.monotonic() < until)
        if not self.snapshot.complete:
            self.refresh()
            return
        reading = {request.box_id for request in self.requests}
        for box_id in boxes.keys() - plans.keys() - reading:
            is_next = all(
                w.box in plans or w.box not in boxes for w in boxes[box_id].inputs.values()
            )
            if is_next and self._stopped_imports.get(box_id) != self._recipe(box_id):
                self._read(box_id, boxes)

    def _read(self, box_id: str, boxes: Boxes) -> None:
        self.start(box_id, lambda job: self.workspace.planner.plans(boxes, [box_id], job))


_monitors: weakref.WeakValueDictionary[Any, Monitor] = weakref.WeakValueDictionary()


def monitor_of(workspace: Workspace) -> Monitor:
    """The monitor that all widgets of a workspace share."""
    return _monitors.get(id(workspace)) or _monitors.setdefault(id(workspace), Monitor(workspace))
