"""Boxes that find communities by modularity: Louvain, Leiden and modular clustering."""

from collections.abc import Callable
from typing import Any

import polars as pl

from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.shared.algorithm_input import CountParallel, weighted_network
from kiteboxes.boxes.shared.numbers import NonNegative, PositiveInt
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.leiden import leiden, modular_clustering
from kiteboxes.kernels.algorithms.louvain import louvain
from kiteboxes.metagraph import Attribute, Operation, Scalar
from kiteboxes.operations.gather_or_shard import shard_if_large
from kiteboxes.operations.sharded.louvain import sharded_louvain
from kiteboxes.operations.single_machine import QUICK_SCANNED_ROWS, NetworkInput, stoppable
from kiteboxes.operations.tasks import Results, Tasks
from kiteboxes.state import Graph, segments_by


@box("Find communities with the Louvain method", Category.BUILD_SEGMENTATION)
def find_communities_with_the_louvain_method(
    context: Context,
    graph: Graph,
    *,
    name: Name = "communities",
    weight: Strength | None = None,
    resolution: NonNegative = 1.0,
    count_parallel_edges: CountParallel = False,
    seed: int = 0,
) -> Graph:
    """Splits the vertices into communities with many edges inside and few between them.

    Every vertex is in exactly one segment. Segments are numbered from 0, the largest first, and
    those of equal size are in the order of their first vertices. The segmentation gets the graph
    attribute `modularity`, at resolution 1; it is undefined without edges.

    Direction is ignored, and a loop adds twice to its vertex's degree. It takes nearly linear time,
    and a seed gives the same result on any number of threads. On a cluster, a graph that is too
    large for one worker runs sharded.

    Args:
        name: The new segmentation.
        weight: The strength of each edge. Those between the same two vertices add up.
        resolution: Above 1 gives more and smaller communities, below 1 fewer and larger.
        seed: Decides the order in which vertices are tried.
    """
    network = _network(context, graph, weight, count_parallel_edges)
    op = _search(louvain, network, resolution, seed)
    outputs = _outputs(op, graph)

    def sharded(tasks: Tasks) -> Results:
        return dict(zip(outputs, sharded_louvain(tasks, network, resolution, seed), strict=True))

    shard_if_large(op, network.edges, sharded)
    return _with_communities(graph, name, *outputs)


@box("Find modular clustering", Category.BUILD_SEGMENTATION)
def find_modular_clustering(
    context: Context,
    graph: Graph,
    *,
    name: Name = "modular_clusters",
    weights: Strength | None = None,
    max_iterations: int = -1,
    min_increment_per_iteration: NonNegative = 0.001,
    count_parallel_edges: CountParallel = False,
    seed: int = 0,
) -> Graph:
    """Searches for the clustering of highest modularity.

    It makes several random starts and keeps the best. A start is two passes of the Leiden method.
    Every segment is connected. It stops after 20 starts in a row without a gain. With over 50,000
    edges it stops sooner, and with over a million it makes only one start.

    Every vertex is in exactly one segment. Segments are numbered from 0, the largest first, and
    those of equal size are in the order of their first vertices. The segmentation gets the graph
    attribute `modularity`, which is undefined without edges. Direction is ignored, and a loop adds
    twice to its vertex's degree. A start takes nearly linear time, on one machine.

    Args:
        name: The new segmentation.
        weights: The strength of each edge. Those between the same two vertices add up.
        max_iterations: The most starts to make. A negative number sets no limit.
        min_increment_per_iteration: The rise in modularity that counts as a gain.
        seed: Decides the starts.
    """
    if max_iterations == 0:
        raise KiteboxesError("`max_iterations` must be at least 1, or negative for no limit.")
    network = _network(context, graph, weights, count_parallel_edges)
    starts = max_iterations if max_iterations > 0 else None
    op = _search(modular_clustering, network, starts, min_increment_per_iteration, seed)
    return _with_communities(graph, name, *_outputs(op, graph))


@box("Find communities with the Leiden method", Category.BUILD_SEGMENTATION, lynxkite=[])
def find_communities_with_the_leiden_method(
    context: Context,
    graph: Graph,
    *,
    name: Name = "communities",
    weight: Strength | None = None,
    resolution: NonNegative = 1.0,
    iterations: PositiveInt = 3,
    count_parallel_edges: CountParallel = False,
    seed: int = 0,
) -> Graph:
    """Finds communities like the Louvain method, but each is connected and they are often better.

    The segments, their order and their `modularity` are as in Find communities with the Louvain
    method. Direction is ignored, and a loop adds twice to its vertex's degree. A pass takes nearly
    linear time on one machine, and a seed always gives the same result.

    Args:
        name: The new segmentation.
        weight: The strength of each edge. Those between the same two vertices add up.
        resolution: Above 1 gives more and smaller communities, below 1 fewer and larger.
        iterations: How many passes to make, each starting from the result of the last.
        seed: Decides the order in which vertices are tried.
    """
    network = _network(context, graph, weight, count_parallel_edges)
    op = _search(leiden, network, resolution, iterations, seed)
    return _with_communities(graph, name, *_outputs(op, graph))


def _network(context: Context, graph: Graph, weight: str | None, parallel: bool) -> NetworkInput:
    return weighted_network(context, graph, weight, STRENGTH, loops=True, parallel=parallel)


def _search(kernel: Callable[..., Any], network: NetworkInput, *args: Any) -> Operation:
    """The kernels notice Stop between their passes over the vertices, so they can stay here."""
    return stoppable(kernel, network, *args, quick_rows=QUICK_SCANNED_ROWS)


def _outputs(op: Operation, graph: Graph) -> tuple[Attribute, Scalar]:
    return op.attribute("labels", graph.vertices, pl.Int64), op.scalar("modularity", pl.Float64)


def _with_communities(graph: Graph, name: str, labels: Attribute, modularity: Scalar) -> Graph:
    segments, _ = segments_by(labels)
    return graph.with_segmentation(name, segments.with_graph_attributes({"modularity": modularity}))
