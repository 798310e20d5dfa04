"""Boxes that measure how well the members of each segment hold together."""

from typing import cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.directions import distinct_edges, seen_from, undirected_edges
from kiteboxes.boxes.shared.edges import DST, SRC, select_edges
from kiteboxes.boxes.shared.segment_links import find_in, partition, per_segment
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations import aggregators
from kiteboxes.operations.programs import connected_components
from kiteboxes.operations.spans import matches
from kiteboxes.state import Graph, Segmentation
from kiteboxes.state.segmentation import group_or_singleton

N, SIZE = pl.col("n"), pl.col("size")


@box("Compute segment density", Category.SEGMENTATION_ATTRIBUTES)
def compute_segment_density(
    graph: Segmentation, *, name: Name = "density", as_stored: bool = False
) -> Graph:
    """Gives each segment the share of its pairs of members that are connected.

    A segment of one member gets 1, and an empty one is undefined. Segments must not overlap.
    Weights play no part. It takes nearly linear time and runs partitioned.

    Args:
        name: The new segment attribute.
        as_stored: Whether to count every edge, so that the result can exceed 1. By default,
            direction, loops and parallel edges are ignored.
    """
    segment, edges = partition(graph), graph.base.edges
    ends = {"a": ops.take(segment, edges.src), "b": ops.take(segment, edges.dst)}
    inner = ops.take_edges(edges, select_edges(edges, pl.col("a") == pl.col("b"), **ends))
    count = ops.tally(ops.take(segment, (inner if as_stored else _simple(inner)).src))
    density = pl.when(SIZE > 1).then(2 * N / SIZE / (SIZE - 1)).otherwise(1.0)
    return per_segment(graph, name, density, ops.tally(segment), n=count)


@box("Compute hub dominance", Category.SEGMENTATION_ATTRIBUTES)
def compute_hub_dominance(
    graph: Segmentation, *, name: Name = "hub_dominance", as_stored: bool = False
) -> Graph:
    """Gives each segment the share of its other members that its best-connected member links to.

    A segment of one member gets 1, and an empty one is undefined. Segments may overlap. Weights
    play no part. It runs partitioned, and takes a step for each edge and each segment that the
    edge's source is in.

    Args:
        name: The new segment attribute.
        as_stored: Whether to count every outgoing edge, so that the result can exceed 1. By
            default, direction, loops and parallel edges are ignored.
    """
    links = distinct_edges(graph.links)
    edges = seen_from(graph.base).edges if as_stored else _simple(graph.base.edges)
    pairs = matches(edges.src, links.src, "pairs")
    reached = EdgeBundle(ops.take(edges.dst, pairs.src), ops.take(links.dst, pairs.dst))
    far = find_in(reached, links)
    inner = ops.select(ops.derive(pl.col("far").is_not_null(), far.rows, far=far))
    near = ops.take(pairs.dst, inner)
    degree = ops.tally(near if as_stored else ops.concat([near, ops.take(far, inner)]))
    dominance = pl.when(SIZE > 1).then(N / (SIZE - 1)).otherwise(1.0)
    highest = aggregators.maximum(links.dst, degree)
    return per_segment(graph, name, dominance, ops.tally(links.dst), n=highest)


@box("Compute segment stability", Category.SEGMENTATION_ATTRIBUTES)
def compute_segment_stability(
    graph: Segmentation, *, name: Name = "stability", as_stored: bool = False
) -> Graph:
    """Gives each segment the share of its members that are stable.

    A member is stable if it has more neighbors in its own segment than in any other, or if it has
    no neighbors. A neighbor in no segment counts as a segment of its own. The result is undefined
    for an empty segment. Segments must not overlap. Weights play no part. It takes nearly linear
    time and runs partitioned.

    Args:
        name: The new segment attribute.
        as_stored: Whether to count every outgoing edge. By default, direction, loops and parallel
            edges are ignored.
    """
    base, segment, label = graph.base, partition(graph), group_or_singleton(partition(graph))
    edges = seen_from(
        base if as_stored else base.with_edges(_simple(base.edges), directed=False)
    ).edges
    groups = ops.group([edges.src, ops.take(label, edges.dst)])
    vertex, theirs = cast(Positions, groups.keys[0]), groups.keys[1]
    votes = {"n": ops.tally(groups.members[0]), "theirs": theirs, "own": ops.take(label, vertex)}
    home = pl.col("theirs") == pl.col("own")
    own, rival = (
        aggregators.maximum(vertex, ops.derive(pl.when(side).then(N), vertex.rows, **votes))
        for side in (home, ~home)
    )
    wins = (pl.col("own").fill_null(0) > pl.col("rival")).fill_null(True)
    stable = aggregators.total(segment, ops.derive(wins, base.vertices, own=own, rival=rival))
    return per_segment(graph, name, N / SIZE, ops.tally(segment), n=stable)


@box("Compute segment fragmentation", Category.SEGMENTATION_ATTRIBUTES)
def compute_segment_fragmentation(graph: Segmentation, *, name: Name = "fragmentation") -> Graph:
    """Gives each segment the share of its members outside the component that has most of them.

    The components are those of the whole graph, and ignore the direction of its edges. The result
    is undefined for an empty segment. Segments must not overlap. Weights play no part. It takes
    nearly linear time and runs partitioned.

    Args:
        name: The new segment attribute.
    """
    segment = partition(graph)
    component = connected_components(graph.base.edges, graph.base.sharding)
    largest = aggregators.UNWEIGHTED["count_most_common"].plan(segment, component)
    return per_segment(graph, name, 1 - N / SIZE, ops.tally(segment), n=largest)


def _simple(edges: EdgeBundle) -> EdgeBundle:
    pairs = undirected_edges(edges)
    return ops.take_edges(pairs, select_edges(pairs, SRC != DST))
