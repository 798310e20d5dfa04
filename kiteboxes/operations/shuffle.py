"""Moving rows between partitions. With a single partition, nothing moves."""

from collections.abc import Sequence

from kiteboxes.kernels.columns import parts, sorting
from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.kernels.columns.parts import ROW, TARGET
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.metagraph import Attribute, Positions, Table, VertexSet
from kiteboxes.operations.tasks import Part, Tasks


def key_table(rows: VertexSet, keys: Sequence[Attribute]) -> Table:
    return Table(rows, {f"key {i}": key for i, key in enumerate(keys)})


def typed_frames(tasks: Tasks, table: Table, positions_as: str | None = None) -> list[Part]:
    """The partitions in their declared types, perhaps with a column of each row's position."""
    frames = [tasks.add(parts.typed, frame, table.schema) for frame in tasks.frames(table)]
    if positions_as is None:
        return frames
    return [
        tasks.add(parts.with_column, frame, positions_as, positions)
        for frame, positions in zip(frames, tasks.positions(table.rows), strict=True)
    ]


def exchange(tasks: Tasks, senders: Sequence[Part], receivers: int) -> list[list[Part]]:
    """Each sender is a list with one piece per receiver. Returns each receiver's pieces."""
    # A sender without a home would often travel whole, to be taken apart on an idle worker.
    for sender in senders:
        sender.stay_beside_input()
    return [[tasks.item(sender, i) for sender in senders] for i in range(receivers)]


def to_owners(tasks: Tasks, frames: Sequence[Part], layout: Layout) -> list[list[Part]]:
    """Sends each row to the partition of `layout` that holds its TARGET, keeping row order."""
    split = [tasks.add(parts.split_by_owner, frame, layout) for frame in frames]
    return exchange(tasks, split, layout.partitions)


def rows_to_targets(tasks: Tasks, positions: Positions) -> list[list[Part]]:
    """For each partition of `positions.into`, frames of the ROWs that point at its TARGETs."""
    frames = [
        tasks.add(parts.frame_of, [TARGET, ROW], [targets, rows], 0)
        for targets, rows in zip(
            tasks.parts(positions), tasks.positions(positions.rows), strict=True
        )
    ]
    return to_owners(tasks, frames, tasks.owners(positions.into, len(frames)))


def to_key_ranges(
    tasks: Tasks, frames: Sequence[Part], directions: Sequence[Direction]
) -> list[list[Part]]:
    """Divides rows into as many consecutive key ranges as there are frames, of similar sizes."""
    ranges = len(frames)
    if ranges == 1:
        return [list(frames)]
    samples = [tasks.add(sorting.sample, frame) for frame in frames]
    starts = tasks.add(sorting.splitters, samples, directions, ranges)
    cuts = [tasks.add(sorting.cut, frame, starts, directions, ranges) for frame in frames]
    return exchange(tasks, cuts, ranges)
