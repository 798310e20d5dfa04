"""Importing a whole graph, as a table of vertices, one of edges, and one of graph attributes."""

from kiteboxes.io.graphs.data import GraphData
from kiteboxes.io.graphs.files import FORMATS, read_file
from kiteboxes.io.graphs.sources import Source
from kiteboxes.kernels.columns.frozen_values import Snapshot
from kiteboxes.metagraph import Attribute, Operation, Positions, VertexSet, operation
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.tasks import Part, Tasks


def read_graph(tasks: Tasks, source: Source, format: str) -> Parsed:
    add = tasks.add_isolated if FORMATS[format].isolated else tasks.add
    return _parsed(tasks, add(read_file, source, format))


def read_graph_object(tasks: Tasks, snapshot: Snapshot) -> Parsed:
    """The snapshot is of a `GraphData`."""
    return _parsed(tasks, tasks.add(GraphData.tables_and_notes, snapshot.value))


@operation()
def as_positions(op: Operation, values: Attribute, into: VertexSet) -> Positions:
    """Takes the numbers as positions, without a copy. The reader has checked their range."""
    positions = op.positions("positions", values.rows, into)
    op.lowers(lambda tasks: {positions: tasks.parts(values)})
    return positions


def _parsed(tasks: Tasks, read: Part) -> Parsed:
    tables = tasks.item(read, 0)
    frames = {name: [tasks.item(tables, name)] for name in ("vertices", "edges", "graph")}
    [notes] = tasks.fetch([tasks.item(read, 1)], hold=[frame for [frame] in frames.values()])
    return Parsed(frames.pop("vertices"), notes, others=frames)
