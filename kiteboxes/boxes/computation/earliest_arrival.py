"""Boxes that follow edges in the order of their times."""

from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.computation.routes import Ends, Routes, Steps, Target, Targets
from kiteboxes.boxes.computation.source_and_target import ChosenBy, chosen_vertex
from kiteboxes.boxes.declare import Category, Context, Name, SharedHelp, box
from kiteboxes.boxes.shared import times
from kiteboxes.boxes.shared.directions import EdgeDirection, seen_from
from kiteboxes.boxes.shared.edges import DST, SRC, select_edges
from kiteboxes.boxes.shared.schedules import EdgeDuration, Schedule
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.earliest_arrival import earliest_arrival, fewest_hops
from kiteboxes.kernels.graph.network import Rules
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions, Scalar
from kiteboxes.operations import aggregators
from kiteboxes.operations.single_machine import NetworkInput, stoppable
from kiteboxes.state import Graph
from kiteboxes.state.segmentation import vertex_labels

QUICK_EDGES = 2_000_000
"""The search takes under a second on this many."""

Source = Annotated[
    Name, SharedHelp("The value of `attr` on the vertex to start from. Exactly one must have it.")
]
EqualTimes = Annotated[
    bool, SharedHelp("Whether an edge may leave at the very time that the one before it arrives.")
]


@box("Compute earliest arrival", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_earliest_arrival(
    context: Context,
    graph: Graph,
    *,
    source: Source,
    time: times.EdgeTime,
    attr: ChosenBy | None = None,
    duration: EdgeDuration | None = None,
    start: times.Moment = "",
    deadline: times.Moment = "",
    equal_times: EqualTimes = True,
    direction: EdgeDirection = "outgoing edges",
    name: Name = "arrival",
) -> Graph:
    """Finds when each vertex can first be reached from a source, by edges in the order of time.

    An edge can be taken at its time only, and a path may wait at a vertex for as long as it likes.
    The vertices get `arrival`, the number of edges taken as `arrival_hops`, and the key of the
    vertex before as `arrival_from`. All are undefined where no path leads. The edges that these
    paths take get `arrival` too, so filtering on it leaves their tree.

    A path reaches each vertex on it as early as possible. Of such paths it has the fewest edges,
    and then the first edge wins. It takes nearly linear time on one machine. Find earliest arrival
    path lists the steps.

    Args:
        time: When each edge leaves.
        start: When the source is reached. An edge may leave it at that very time. By default, when
            its first edge leaves, and undefined if it has none.
        deadline: Only arrivals up to and including this time count.
        direction: Follow edges as they are, backwards, or both ways. Time always runs forwards.
        name: The new attribute, and the beginning of the others' names.
    """
    origin = chosen_vertex(graph, attr, source, "source")
    schedule = Schedule.of(context, graph, time, duration)
    tree = _Tree.of(graph, schedule, origin, start, deadline, equal_times, direction)
    previous = ops.take(vertex_labels(graph), tree.previous)
    found = {name: tree.arrival, f"{name}_hops": tree.hops, f"{name}_from": previous}
    on_edges = aggregators.minimum(tree.edge, tree.arrival)
    return graph.with_vertex_attributes(found).with_edge_attributes({name: on_edges})


@box("Find earliest arrival path", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_earliest_arrival_path(
    context: Context,
    graph: Graph,
    *,
    source: Source,
    target: Target = "",
    targets: Targets = [],
    time: times.EdgeTime,
    attr: ChosenBy | None = None,
    duration: EdgeDuration | None = None,
    start: times.Moment = "",
    deadline: times.Moment = "",
    equal_times: EqualTimes = True,
    direction: EdgeDirection = "outgoing edges",
    name: Name = "path_step",
) -> Routes:
    """Finds the path that reaches a vertex first, by edges in the order of time.

    The table has a row for each vertex on the path: `step` (0 at the source), `arrival`, the
    vertex's attributes as `vertex_*`, and those of the edge into it as `edge_*`. A target that
    cannot be reached has no rows. The output `graph` has the step on the path's vertices and edges,
    for drawing or filtering. The path is the one of Compute earliest arrival, which has the rules.

    Args:
        time: When each edge leaves.
        start: When the source is reached. An edge may leave it at that very time. By default, when
            its first edge leaves, and undefined if it has none.
        deadline: Only arrivals up to and including this time count.
        direction: Follow edges as they are, backwards, or both ways. Time always runs forwards.
        name: The new vertex attribute and edge attribute.
    """
    ends = Ends.of(graph, attr, source, target, targets)
    schedule = Schedule.of(context, graph, time, duration)
    tree = _Tree.of(graph, schedule, ends.source, start, deadline, equal_times, direction)
    entered = ops.select(ops.derive(pl.col("hops") > 0, graph.vertices, hops=tree.hops))
    branches = EdgeBundle(ops.take(tree.previous, entered), entered)
    steps = Steps.of(NetworkInput(branches, None, Rules(directed=True), needs_csr=False), ends)
    steps = replace(steps, edge=ops.take(tree.edge, steps.vertex))
    columns = steps.without("path", "distance") | {"arrival": ops.take(tree.arrival, steps.vertex)}
    return steps.routes(graph, columns, name, "step")


@dataclass(frozen=True)
class _Tree:
    """For each vertex, when and how it is first reached."""

    arrival: Attribute
    hops: Attribute
    previous: Positions
    edge: Positions

    @classmethod
    def of(
        cls,
        graph: Graph,
        schedule: Schedule,
        source: Scalar,
        start: str,
        deadline: str,
        equal_times: bool,
        direction: EdgeDirection,
    ) -> "_Tree":
        first = times.moment_ticks(start, schedule.dtype, "start") if start else None
        if deadline:
            last = times.moment_ticks(deadline, schedule.dtype, "deadline", last=True)
            if first is not None and last < first:
                raise KiteboxesError("The deadline is before the start.")
            schedule = schedule.until(last)
        carried = {"departs": schedule.departures, "arrives": schedule.arrivals}
        carried["edge"] = ops.own_positions(graph.edges.rows)
        arcs = seen_from(graph.with_edges(graph.edges, carried, directed=graph.directed), direction)
        departs, arrives, edge = (arcs.edge_attributes[name] for name in carried)
        assert isinstance(edge, Positions)
        later = None if arrives == departs else arrives
        arguments = arcs.edges, departs, later, source, first, equal_times
        search = stoppable(earliest_arrival, *arguments, quick_rows=QUICK_EDGES)
        ticks = search.attribute("arrival", graph.vertices, departs.dtype)

        # Any path over the arcs that arrive first at their ends is one of earliest arrival.
        may_leave_now = (pl.col("source") == SRC) | equal_times
        leaves, ready = pl.col("departs"), pl.col("ready")
        in_time = (leaves > ready) | ((leaves == ready) & may_leave_now)
        earliest = select_edges(
            arcs.edges,
            in_time & (pl.col("arrives") == pl.col("earliest")) & (SRC != DST),
            departs=departs,
            arrives=arrives,
            ready=ops.take(ticks, arcs.edges.src),
            earliest=ops.take(ticks, arcs.edges.dst),
            source=source,
        )
        kept = ops.take_edges(arcs.edges, earliest)
        tree = stoppable(fewest_hops, kept, source, quick_rows=QUICK_EDGES)
        hops = tree.attribute("hops", graph.vertices, pl.Int64)
        taken = tree.positions("edge", graph.vertices, kept.rows)
        arrival = ops.derive(
            times.from_ticks(pl.col("ticks"), schedule.dtype), ticks.rows, ticks=ticks
        )
        return cls(
            arrival, hops, ops.take(kept.src, taken), ops.take(edge, ops.take(earliest, taken))
        )
