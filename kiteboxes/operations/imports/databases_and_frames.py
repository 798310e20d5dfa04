"""Reading what has no fingerprint: databases and Dask frames. And frames already in memory."""

import datetime
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from dask.task_spec import Task, TaskRef

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.databases import Database
from kiteboxes.io.tables.frames import from_pandas
from kiteboxes.kernels.columns.digests import frame_digest
from kiteboxes.kernels.columns.frozen_values import Snapshot
from kiteboxes.operations.imports.base import Parsed, conformed
from kiteboxes.operations.tasks import Part, TaskGraph, Tasks
from kiteboxes.runtime.placement import frugal


@dataclass(init=False)
class Visit:
    """One reading of a source. Its id is new, so no earlier result can stand in for it."""

    id: str

    def __init__(self) -> None:
        self.id = uuid.uuid4().hex
        self.seen: list[str] | None = None
        self.outdated = False

    def record(self, tasks: Tasks, frames: Sequence[Part]) -> list[str]:
        """A column that the caches lost is read again, and must line up with those they kept."""
        digests = tasks.fetch([tasks.add(frame_digest, frame) for frame in frames], hold=frames)
        self.seen = self.seen or digests
        if digests != self.seen:
            self.outdated = True
            raise KiteboxesError("The source has changed since it was read. Run again.")
        return [f"Read at {datetime.datetime.now():%Y-%m-%d %H:%M:%S}."]


def read_database(
    tasks: Tasks,
    visit: Visit,
    database: Database,
    source: str,
    columns: Sequence[str],
    limit: int | None,
) -> Parsed:
    frames = conformed(tasks, [source], [tasks.add(database.read, source, columns, limit)])
    return Parsed(frames, visit.record(tasks, frames))


def read_dask(tasks: Tasks, visit: Visit, snapshot: Snapshot) -> Parsed:
    """The partitions are computed in our domain, and stay there."""
    partitions = snapshot.value.to_delayed()
    if tasks.domain.name == "local":  # The frame may live on a cluster, which Dask then finds.
        import dask.base

        held = list(map(from_pandas, dask.base.compute(*partitions)))
    else:
        keys = [f"from-pandas-{uuid.uuid4().hex}" for _ in partitions]
        graph = TaskGraph(light=False)
        graph.update(partitions[0].__dask_graph__())
        for key, partition in zip(keys, partitions, strict=True):
            graph[key] = Task(key, from_pandas, TaskRef(partition.key))
        held, _ = tasks.domain.run(graph, keys, [], tasks.watcher)
    names = [f"partition {index}" for index in range(len(held))]
    frames = conformed(tasks, names, [tasks.add(_same, frame) for frame in held])
    return Parsed(frames, visit.record(tasks, frames))


def read_frame(tasks: Tasks, snapshot: Snapshot) -> Parsed:
    frame = snapshot.value
    spans = tasks.layout_of(frame.height).ranges
    slices = [tasks.add(_same, frame.slice(span.start, len(span))) for span in spans]
    return Parsed(conformed(tasks, ["the frame"] * len(slices), slices))


@frugal
def _same(frame: object) -> object:
    return frame
