"""The one way that exports run: write a draft, then publish it unless the job was stopped.

Stop, the task that publishes, and Dask's retries of that task each propose an outcome, and the
first proposal wins. On a cluster it is the scheduler that remembers it.
"""

import copy
import math
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import polars as pl

from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.io.destinations import Destination
from kiteboxes.metagraph import Operation, Scalar, VertexSet
from kiteboxes.operations.tasks import Cluster, Results, Tasks, Watcher
from kiteboxes.runtime import stopping

CLEANING_SECONDS = 1.0
"""How long Stop waits for a task to remove its draft."""
PATIENT_SECONDS = 10.0
"""If publishing still hangs this long after Ctrl-C, another Ctrl-C gives up on it."""
POLL_SECONDS = 0.05
STOPPED = "stopped"
PUBLISHED = "published"

W = TypeVar("W", bound=bool | str)
"""Whether an export wrote, or else its own sentence for what it wrote."""

_outcomes: dict[str, str] = {}
"""By export: STOPPED, PUBLISHED, or the id of the attempt that is publishing."""


class Export:
    """One run of an export. Its function publishes with `here` or with `on_a_worker`.

    Its tasks watch it in place of the job, so Stop reaches them only if they have not claimed.
    """

    def __init__(self, tasks: Tasks) -> None:
        self.token = uuid.uuid4().hex
        self.job = tasks.watcher
        self.tasks = copy.copy(tasks)
        self.tasks.watcher = self
        self._client = tasks.domain.client if isinstance(tasks.domain, Cluster) else None
        self._stopped: bool | None = None
        self._give_up = math.inf

    def here(self, write: Callable[..., bool], *args: Any) -> bool:
        """Calls `write(claim, *args)` in this process."""
        return _attempt(self.token, self._client, self.job, write, *args)

    def on_a_worker(self, write: Callable[..., W], *args: Any) -> W | bool:
        """Calls `write(claim, *args)` in a task. It is retried only if it has not claimed."""
        job = None if self._client else self.job
        task = self.tasks.add(_attempt, self.token, None, job, write, *args)
        wrote: W | bool = self.tasks.fetch([task])[0]
        return wrote

    def run(self, write: Callable[["Export"], W]) -> W:
        """`write` runs on another thread, where Ctrl-C cannot interrupt the publishing."""
        result: Future[W] = Future()

        def work() -> None:
            try:
                result.set_result(stopping.run_for(self.token, write, self))
            except BaseException as error:
                result.set_exception(error)

        # No daemon, so that the interpreter's exit waits for it too.
        thread, interrupted = threading.Thread(target=work, daemon=False), math.inf
        while not result.done():
            try:
                if not thread.ident:
                    thread.start()
                if interrupted < math.inf or _is_cancelled(self.job):
                    self.stop()
                wait([result], POLL_SECONDS)
            except KeyboardInterrupt:
                interrupted = min(interrupted, time.monotonic())
                if time.monotonic() > interrupted + PATIENT_SECONDS:
                    raise
        if result.exception() is None:
            self.job.mark_published()
        elif interrupted < math.inf and self.stop():
            raise KeyboardInterrupt
        elif _is_cancelled(self.job) and self.stop():
            raise Cancelled("Stopped.")  # Libraries wrap it in errors of their own.
        return result.result()

    def stop(self) -> bool:
        """Stops the export, and says whether that came before it began to publish."""
        if self._stopped is None:
            if in_time := _ask(self._client, _propose, self.token, STOPPED) == STOPPED:
                self._give_up = time.monotonic() + CLEANING_SECONDS
                stopping.stop(self.token)
                if self._client:
                    self._client.run(stopping.stop, self.token)
            self._stopped = in_time
        return self._stopped

    def raise_if_cancelled(self) -> None:
        if time.monotonic() > self._give_up:
            raise Cancelled("Stopped.")

    def report(self, fraction: float) -> None:
        self.job.report(fraction)

    def mark_published(self) -> None:
        self.job.mark_published()


def receipt_of(
    op: Operation,
    to: Destination | str,
    write: Callable[[Export], bool | str],
    rows: VertexSet | None = None,
) -> Scalar:
    """Makes `op` an export. `write` says whether it wrote, or left the destination alone."""
    op.has_effect = True
    receipt = op.scalar("receipt", pl.String)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        wrote = Export(tasks).run(write)
        place = to if isinstance(to, str) else to.path
        if isinstance(to, Destination) and not to.is_remote and to.target.is_dir():
            place = f"the folder {place}"
        text = f"Wrote {place}."
        if rows is not None:
            count = tasks.count(rows)
            text = f"Wrote {count:,} row{'s' * (count != 1)} to {place}."
        if not wrote and isinstance(to, Destination):
            text = f"{to.path} already exists, so nothing was written."
        return {receipt: [tasks.add(pl.Series, [wrote if isinstance(wrote, str) else text])]}

    return receipt


def _ask(client: Any, function: Callable[..., Any], *args: str) -> Any:
    """Calls the function where the outcomes are: on the client's scheduler, or else here."""
    return function(*args) if client is None else client.run_on_scheduler(function, *args)


def _outcome(export: str) -> str | None:
    return _outcomes.get(export)


def _propose(export: str, outcome: str) -> str:
    return _outcomes.setdefault(export, outcome)


def _record_published(export: str) -> None:
    _outcomes[export] = PUBLISHED


def _attempt(
    export: str, client: Any, job: Watcher | None, write: Callable[..., W], *args: Any
) -> W | bool:
    """Runs `write` unless an earlier attempt has published. On a worker, `job` is None."""
    if job is None:
        import distributed

        client = distributed.get_client()
    attempt = uuid.uuid4().hex

    def require_own(outcome: str | None) -> None:
        if outcome == STOPPED:
            raise Cancelled("Stopped.")
        if outcome not in (None, attempt):
            raise KiteboxesError(
                "A worker was lost while it published the export, so either all of it is there or "
                "none. Look at the destination before you run it again."
            )

    def claim() -> None:
        proposal = STOPPED if job and _is_cancelled(job) else attempt
        require_own(_ask(client, _propose, export, proposal))

    if (earlier := _ask(client, _outcome, export)) == PUBLISHED:
        return True
    require_own(earlier)

    if wrote := write(claim, *args):
        _ask(client, _record_published, export)
    return wrote


def _is_cancelled(job: Watcher) -> bool:
    try:
        job.raise_if_cancelled()
    except Cancelled:
        return True
    return False
