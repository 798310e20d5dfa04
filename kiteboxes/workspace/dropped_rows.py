"""The rows that boxes leave out, counted for those who fetch a result."""

import contextlib
import inspect
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from kiteboxes.engine import Job, OperationFailed
from kiteboxes.errors import DroppedRowsWarning
from kiteboxes.metagraph import Entity, Table, ancestry
from kiteboxes.operations.selection import selection_of
from kiteboxes.workspace.boxes import upstream
from kiteboxes.workspace.planning import Planner


@dataclass(frozen=True)
class Loss:
    box_id: str
    reason: str
    rows_id: str
    """The id of the dropped rows. It changes with the inputs, so a new loss gets a new warning."""
    count: int = field(compare=False)
    total: int | None = field(compare=False)

    def __str__(self) -> str:
        amount = f"{self.count:,} of {self.total:,}" if self.total else f"{self.count:,}"
        rows = "row" if (self.total or self.count) == 1 else "rows"
        return f"Box {self.box_id} left out {amount} {rows}: {self.reason}."


def tables(planner: Planner, box_id: str, job: Job) -> Iterator[tuple[str, str, Table]]:
    """The box, the reason and the rows, for this box and each one upstream of it."""
    planner.plan(box_id, job)
    for each in upstream(planner.diagram.boxes, [box_id]):
        for reason, table in planner.latest(each).context.dropped.items():
            yield each, reason, table


def losses(planner: Planner, box_id: str, wanted: Sequence[Entity], job: Job) -> list[Loss]:
    """Counts losses here and upstream. It starts no algorithm that `wanted` does not need."""
    needed, found = ancestry(wanted), []
    for each, reason, table in tables(planner, box_id, job):
        if reason in planner.latest(each).context.expected:
            continue
        extra = ancestry([table.rows], since=needed).values()
        if any(op.placement != "partitioned" for op in extra):
            continue
        # If the result needs what fails here, fetching it will say so.
        with contextlib.suppress(OperationFailed):
            if count := planner.engine.count(table.rows, job):
                among = selection_of(table.rows)
                total = planner.engine.count(among.into, job) if among else None
                found.append(Loss(each, reason, table.rows.id, count, total))
    return found


def warn_once(found: Sequence[Loss], reported: set[Loss]) -> None:
    if new := [loss for loss in found if loss not in reported]:
        lines = [*map(str, new), "Call `dropped()` on this handle to see those rows."]
        warnings.warn("\n".join(lines), DroppedRowsWarning, stacklevel=_users_level())
        reported.update(new)


def _users_level() -> int:
    """The `stacklevel` at which the caller's warning points at the user's own line."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("kiteboxes.", "contextlib")):
        level, frame = level + 1, frame.f_back
    return level
