"""Following a workspace from the background, so that no widget ever waits in the notebook."""

from __future__ import annotations

import contextlib
import functools
import logging
import math
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.boxes.declare.templates import referred_names
from kiteboxes.engine import Job
from kiteboxes.errors import BoxError, Cancelled, describe
from kiteboxes.io.remote.versions import without_rereading
from kiteboxes.widgets.source_watcher import SourceWatcher
from kiteboxes.workspace import Workspace, parameters
from kiteboxes.workspace.boxes import Boxes, upstream
from kiteboxes.workspace.custom import find_type
from kiteboxes.workspace.planning import Plan, is_next

T = TypeVar("T")

SHORTEST_PAUSE = 0.04
"""Jupyter drops messages that come much faster."""
ANSWER_SECONDS = 0.04
"""An edit is shown after this long, even if boxes far downstream are not planned yet."""
QUICK_READ_SECONDS = 0.3
"""Forms and inspectors keep what they show for this long, so that a quick read does not flicker."""
STOP_SECONDS = 0.5
"""Work that has not ended this long after Stop is left to end unseen."""
BUSY_PAUSE = 0.1
IDLE_PAUSE = 0.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    boxes: Boxes = field(default_factory=dict)
    plans: dict[str, Plan] = field(default_factory=dict)
    """Lacks the boxes that wait for a source to be read."""
    complete: bool = True
    """If not, it also lacks boxes that there was no time for. Another follows soon."""


@dataclass(eq=False)
class Request:
    box_id: str
    recipe: object
    """It is stopped if an edit changes this."""
    failed: Callable[[str], object] | None
    job: Job = field(default_factory=Job)
    started: float = field(default_factory=time.monotonic)
    deadline: float = math.inf
    """When to stop waiting for it, once it is cancelled."""


class Monitor:
    """Plans after each edit, runs requests on threads, and calls its followers with the news.

    Nothing on its own thread may wait. A box that looks at a source is planned as a request.
    """

    def __init__(self, workspace: Workspace) -> None:
        catalogue()  # Loads all boxes now, before other threads list them.
        self.workspace = workspace
        self.snapshot = Snapshot()
        self.requests: list[Request] = []
        self.failures: dict[str, tuple[object, str]] = {}
        """For each box whose computation failed: the outputs that it had then, and the cause."""
        self.receipts: dict[str, tuple[object, str]] = {}
        """For each export that was written: the outputs that it had then, and its receipt."""
        self._stopped_reads: dict[str, object] = {}
        self._watcher = SourceWatcher(self.refresh)
        self._types: object = {}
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
                self.workspace.saving.observe(self.notify, "revision")
                self._thread = threading.Thread(target=self._watch, daemon=True)
                self._thread.start()
        self.refresh()

    def unfollow(self, follower: Callable[[], None]) -> None:
        with self._lock:
            self._followers = [other for other in self._followers if other != follower]
        self._news.set()

    def notify(self, *_: object) -> None:
        """Calls the followers soon."""
        self._news.set()

    def refresh(self, *_: object) -> None:
        """Plans again, and then calls the followers."""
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
        request = Request(box_id, self._recipe(box_id), failed)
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
                if isinstance(error, BoxError) and (plan := self._latest(error.box_id)):
                    self.failures[error.box_id] = plan.outputs, error.cause
                self._fail(request, "Stopped." if isinstance(error, Cancelled) else describe(error))
            finally:
                self._finish(request)

        threading.Thread(target=run, daemon=True).start()
        self._news.set()
        return request.job

    def stop(self) -> None:
        for request in self.requests:
            if request.box_id not in self.snapshot.plans:
                self._stopped_reads[request.box_id] = request.recipe
            request.job.cancel()

    def retry(self) -> None:
        """Forgets failures and stops, so that what is asked for next runs afresh."""
        self.failures = {}
        self._stopped_reads = {}
        self.refresh()

    def _latest(self, box_id: str) -> Plan | None:
        """A request plans for itself, so the snapshot may be behind it."""
        with contextlib.suppress(KeyError):
            return self.workspace.planner.latest(box_id)
        return None

    def _fail(self, request: Request, message: str) -> None:
        with self._lock:
            failed, request.failed = request.failed, None
        if failed:
            failed(message)

    def _finish(self, request: Request) -> None:
        with self._lock:
            self.requests = [other for other in self.requests if other is not request]
        self.refresh()

    def _recipe(self, box_id: str) -> object:
        boxes = self.workspace.diagram.boxes
        needed = [boxes[i] for i in upstream(boxes, [box_id])]
        names = [name for box in needed for name in referred_names(box.parameters)]
        needed += [
            box
            for box in boxes.values()
            if box.kind in parameters.KINDS and box.parameters.get("name") in names
        ]
        return [(box.id, box.kind, box.inputs, box.parameters) for box in needed]

    def _watch(self) -> None:
        steps_seen = -1
        while True:
            news = self._news.wait(BUSY_PAUSE if self.requests else IDLE_PAUSE)
            self._news.clear()
            with self._lock:
                if not self._followers:
                    self.workspace.diagram.unobserve(self.refresh, "revision")
                    self.workspace.saving.unobserve(self.notify, "revision")
                    self._thread = None
                    return
            steps = self.workspace.engine.steps_done  # Code in a cell may have computed something.
            if news or self.requests or steps != steps_seen:
                steps_seen = steps
                _each([self._abandon_stopped, self._plan, *self._followers])
                time.sleep(SHORTEST_PAUSE)
            _each([self._look_for_changes, self.workspace.saving.refresh])

    def _abandon_stopped(self) -> None:
        now = time.monotonic()
        for request in self.requests:
            if request.job.cancelled:
                request.deadline = min(request.deadline, now + STOP_SECONDS)
            if now > request.deadline:
                self._finish(request)
                self._fail(request, "Stopped.")

    def _look_for_changes(self) -> None:
        self._watcher.look_at(self.snapshot.plans.values())
        with without_rereading():
            types = {
                kind: find_type(kind) for kind in {b.kind for b in self.snapshot.boxes.values()}
            }
        if types != self._types:  # A custom box's file was changed, removed or mended.
            self._types = types
            self.refresh()

    def _plan(self) -> None:
        if not self._replan and self.snapshot.complete:
            return
        self._replan = False
        planner, boxes = self.workspace.planner, self.workspace.diagram.boxes
        for request in self.requests:
            if request.recipe != self._recipe(request.box_id):
                request.job.cancel()
        # A read that ends during planning must not be taken for one that was never started.
        reading = {r.box_id: r.started for r in self.requests if not r.job.cancelled}
        until = math.inf if boxes is self.snapshot.boxes else time.monotonic() + ANSWER_SECONDS
        plans = planner.plans(boxes, boxes, None, until)
        now = time.monotonic()
        if now > until:
            self.snapshot = Snapshot(boxes, plans, complete=False)
            self.refresh()
            return
        unplanned = boxes.keys() - plans.keys()
        for box_id in unplanned - reading.keys():
            stopped = self._stopped_reads.get(box_id) == self._recipe(box_id)
            if is_next(boxes, box_id, plans) and not stopped:
                self.start(box_id, functools.partial(planner.catch_up, boxes, box_id))
                reading[box_id] = now
        expected = any(now - reading[i] < QUICK_READ_SECONDS for i in unplanned & reading.keys())
        self.snapshot = Snapshot(boxes, plans, complete=not expected)


def _each(steps: Iterable[Callable[[], None]]) -> None:
    for step in steps:
        try:
            step()
        except Exception:
            log.exception("A kiteboxes widget could not be updated.")


_monitors: weakref.WeakValueDictionary[Any, Monitor] = weakref.WeakValueDictionary()


def monitor_of(workspace: Workspace) -> Monitor:
    """The monitor that all widgets of a workspace share."""
    return _monitors.get(id(workspace)) or _monitors.setdefault(id(workspace), Monitor(workspace))
