"""Boxes that make segments of triangles, of maximal cliques, and of overlapping cliques."""

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import BothDirections, RunAnyway, linked_network
from kiteboxes.boxes.shared.numbers import PositiveInt, Share
from kiteboxes.boxes.shared.segment_links import declared_segments
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import cliques, infocom, triangles
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Find triangles", Category.BUILD_SEGMENTATION)
def find_triangles(
    graph: Graph, *, name: Name = "triangles", bothdir: BothDirections = False
) -> Graph:
    """Makes one segment for each three vertices that are all linked to each other.

    Segments are in the order of their members. Weights, loops and parallel edges play no part. It
    takes at most edges^1.5 steps, on one machine, and refuses a list that cannot fit in memory. For
    the number alone, Count triangles is much cheaper.

    Args:
        name: The new segmentation.
    """
    op = stoppable(triangles.list_triangles, linked_network(graph, bothdir))
    return graph.with_segmentation(name, declared_segments(graph, op))


@box("Find maximal cliques", Category.BUILD_SEGMENTATION)
def find_maximal_cliques(
    graph: Graph,
    *,
    name: Name = "maximal_cliques",
    bothdir: BothDirections = False,
    min: PositiveInt = 3,
    run_anyway: bool = False,
) -> Graph:
    """Makes one segment for each group of vertices that are all linked and that none can join.

    Segments overlap, and a vertex may be in none. The largest come first, and those of equal size
    are in the order of their members. Weights, loops and parallel edges play no part.

    It runs on one machine. Sparse graphs are quick, but a dense core can hold exponentially many
    cliques. The box estimates their number first, and says so if they would not fit in memory or
    would take over an hour.

    Args:
        name: The new segmentation.
        min: The fewest vertices that a clique must have.
        run_anyway: Start whatever the estimate. It still stops before memory runs out.
    """
    op = stoppable(cliques.maximal_cliques, linked_network(graph, bothdir), min, run_anyway)
    return graph.with_segmentation(name, declared_segments(graph, op))


@box("Find infocom communities", Category.BUILD_SEGMENTATION)
def find_infocom_communities(
    graph: Graph,
    *,
    cliques_name: Name = "maximal_cliques",
    communities_name: Name = "communities",
    bothdir: BothDirections = False,
    min_cliques: PositiveInt = 3,
    adjacency_threshold: Share = 0.6,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Finds overlapping communities by joining maximal cliques that share many vertices.

    Cliques of a and b vertices are joined if they share at least one, and at least
    `adjacency_threshold * (a + b) * (a^2 + b^2) / (4ab)`. A community has the vertices of all
    cliques that are joined, directly or not. A vertex in no clique is in no community.

    The largest cliques and communities come first, and those of equal size are in the order of
    their members. Weights, loops and parallel edges play no part. It runs on one machine. On top of
    Find maximal cliques, it takes a step for every two cliques that share a vertex.

    Args:
        cliques_name: The new segmentation of cliques.
        communities_name: The new segmentation of communities.
        min_cliques: The fewest vertices that a clique must have.
        adjacency_threshold: Higher values give more and smaller communities.
    """
    if cliques_name == communities_name:
        raise KiteboxesError("`cliques_name` and `communities_name` need different names.")
    graph = find_maximal_cliques(
        graph, name=cliques_name, bothdir=bothdir, min=min_cliques, run_anyway=run_anyway
    )
    links = graph.segmentations[cliques_name].parent_links
    op = stoppable(infocom.infocom_communities, links, adjacency_threshold, run_anyway)
    return graph.with_segmentation(communities_name, declared_segments(graph, op))
