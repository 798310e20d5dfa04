"""Boxes that make a random graph from nothing."""

import itertools
from collections.abc import Callable
from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Choice, Inputs, Range, SharedHelp, box
from kiteboxes.boxes.shared.numbers import NonNegative, Positive, Share
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import generators
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph

MOST_VERTICES = 2**31 - 1

SIZE_HELP = SharedHelp("The number of vertices. They are numbered from 0 in the key `id`.")
Size = Annotated[int, SIZE_HELP, Range(0, MOST_VERTICES)]
Directed = Annotated[bool, SharedHelp("Whether each edge leads only one way, as it is stored.")]
Seed = Annotated[int, SharedHelp("The same seed gives the same graph.")]
VertexCount = Annotated[int, Range(0, MOST_VERTICES)]
PositiveCount = Annotated[int, Range(1, MOST_VERTICES)]
Exponent = Annotated[float, Range(1, 100)]


class _DegreeModelChoice(Choice):
    """Also takes a hyphen for the dash, and LynxKite's spelling of Havel."""

    def check(self, value: Any, inputs: Inputs) -> Any:
        return super().check(str(value).replace("-", "–").replace("Haveli", "Havel"), inputs)


_DEGREE_MODELS = ["Chung–Lu", "Edge switching Markov chain", "Havel–Hakimi"]
DegreeModel = Annotated[
    str, _DegreeModelChoice("algorithm", lambda inputs: dict.fromkeys(_DEGREE_MODELS))
]


@box("Create Barabási–Albert graph", Category.BUILD_GRAPH)
def create_barabasi_albert_graph(
    *,
    size: Size = 100,
    attachments_per_vertex: PositiveCount = 1,
    connected_at_start: VertexCount = 0,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a scale-free graph, in which each new vertex prefers to link to well-linked ones.

    Each undirected edge is stored once, from the newer vertex to the older. There are no loops or
    parallel edges. It takes linear time on one machine.

    Args:
        attachments_per_vertex: How many edges each new vertex brings.
        connected_at_start: The graph grows from a ring of this many vertices, or of
            `attachments_per_vertex` if that is more.
    """
    if size:
        require_order(attachments_per_vertex=attachments_per_vertex, size=size)
    require_order(connected_at_start=connected_at_start, size=size)
    shape = size, attachments_per_vertex, connected_at_start
    return generated(generators.barabasi_albert, *shape, seed=seed, directed=directed)


@box("Create a graph with certain degrees", Category.BUILD_GRAPH)
def create_a_graph_with_certain_degrees(
    *,
    size: Size = 100,
    degrees: list[VertexCount] = [1, 2, 3, 4],
    algorithm: DegreeModel = "Chung–Lu",
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a graph whose vertices have the given degrees.

    Each undirected edge is stored once. There are no loops or parallel edges, so some vertices
    get fewer edges if the degrees cannot be met, as when their sum is odd. It runs on one machine.

    Args:
        degrees: The degrees of vertex 0, 1, 2 and so on. The list repeats to cover all vertices.
        algorithm: Chung–Lu meets the degrees on average. Havel–Hakimi meets them exactly and is not
            random. Edge switching shuffles that graph, with ten tries for each edge.
    """
    if not degrees:
        raise KiteboxesError("Parameter 'degrees' needs at least one number.")
    shape = size, degrees, algorithm
    return generated(generators.with_degrees, *shape, seed=seed, directed=directed)


@box("Create clustered random graph", Category.BUILD_GRAPH)
def create_clustered_random_graph(
    *,
    size: Size = 100,
    clusters: PositiveCount = 10,
    probability_in: Share = 0.6,
    probability_out: Share = 0.01,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a graph with planted clusters, which are given in the vertex attribute `cluster`.

    Each vertex falls in a random cluster. Each undirected edge is stored once, and there are no
    loops or parallel edges. It takes linear time on one machine.

    Args:
        clusters: The number of clusters.
        probability_in: The chance of an edge between two vertices of one cluster.
        probability_out: The chance of an edge between vertices of different clusters.
    """
    shape = size, clusters, probability_in, probability_out
    return generated(generators.clustered, *shape, seed=seed, directed=directed, groups="cluster")


@box("Create Dorogovtsev–Mendes random graph", Category.BUILD_GRAPH)
def create_dorogovtsev_mendes_random_graph(
    *,
    size: Annotated[int, SIZE_HELP, Range(3, MOST_VERTICES)] = 100,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a planar graph of triangles: each new vertex links to both ends of a random edge.

    It starts from a triangle and ends with `2 * size - 3` undirected edges, each stored once. It
    takes linear time on one machine.
    """
    return generated(generators.dorogovtsev_mendes, size, seed=seed, directed=directed)


@box("Create Erdős–Rényi graph", Category.BUILD_GRAPH)
def create_erdos_renyi_graph(
    *, size: Size = 100, probability: Share = 0.01, seed: Seed = 0
) -> Graph:
    """Makes a directed graph in which every possible edge is equally likely.

    Loops occur, and parallel edges do not. It takes linear time on one machine.

    Args:
        probability: The chance of each of the `size * size` edges.
    """
    return generated(generators.erdos_renyi, size, probability, seed=seed, directed=True)


@box("Create hyperbolic random graph", Category.BUILD_GRAPH)
def create_hyperbolic_random_graph(
    *,
    size: Annotated[int, SIZE_HELP, Range(1, MOST_VERTICES)] = 100,
    avg_degree: Positive = 4.5,
    exponent: Annotated[float, Range(above=2, high=100)] = 3.0,
    temperature: Annotated[float, Range(0, 0.99)] = 0.0,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a scale-free graph with many triangles, from nearby points in a hyperbolic disk.

    Each undirected edge is stored once, and there are no loops or parallel edges. It runs on one
    machine, in nearly linear time at temperature 0 and much more slowly above it.

    Args:
        avg_degree: The average degree to aim for. Small graphs with a high temperature, or an
            exponent near 2, fall well short of it.
        exponent: The exponent of the power law of degrees.
        temperature: At 0, two vertices are linked exactly if they are near each other. Higher
            values add randomness, and give fewer triangles.
    """
    shape = size, avg_degree, exponent, temperature
    if not generators.has_hyperbolic_radius(*shape):
        raise KiteboxesError(
            f"No hyperbolic disk gives {size:,} vertices an average degree of {avg_degree:g} with "
            f"the exponent {exponent:g} at temperature {temperature:g}. Bring the exponent nearer "
            "to 3, and keep avg_degree between 1 and half of the size."
        )
    return generated(generators.hyperbolic, *shape, seed=seed, directed=directed)


@box("Create LFR random graph", Category.BUILD_GRAPH)
def create_lfr_random_graph(
    *,
    size: Annotated[int, SIZE_HELP, Range(1, MOST_VERTICES)] = 100,
    avg_degree: PositiveCount = 3,
    max_degree: PositiveCount = 10,
    degree_exponent: Exponent = 2.5,
    min_community: PositiveCount = 5,
    max_community: PositiveCount = 30,
    community_exponent: Exponent = 1.5,
    avg_mixing: Share = 0.2,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a benchmark for community detection, with the answer in the attribute `community`.

    Degrees and community sizes follow power laws (Lancichinetti, Fortunato and Radicchi). Each
    undirected edge is stored once. There are no loops or parallel edges, so a few vertices get
    fewer edges than were drawn for them. It takes linear time on one machine.

    Args:
        avg_degree: The average degree to aim for.
        max_degree: The largest degree.
        degree_exponent: The exponent of the power law of degrees.
        min_community: The size of the smallest community.
        max_community: The largest size to draw. One community also takes the leftover vertices.
        community_exponent: The exponent of the power law of community sizes.
        avg_mixing: The chance that an edge of a vertex leaves its community.
    """
    require_order(avg_degree=avg_degree, max_degree=max_degree, **{"size - 1": size - 1})
    require_order(min_community=min_community, max_community=max_community)
    require_order(min_community=min_community, size=size)
    degrees = avg_degree, max_degree, degree_exponent
    communities = min_community, min(max_community, size), community_exponent
    shape = size, degrees, communities, avg_mixing
    return generated(generators.lfr, *shape, seed=seed, directed=directed, groups="community")


@box("Create Mocnik random graph", Category.BUILD_GRAPH)
def create_mocnik_random_graph(
    *,
    size: Size = 100,
    dimension: Annotated[int, Range(1, 10)] = 2,
    density: Annotated[float, Range(1)] = 2.5,
    seed: Seed = 0,
) -> Graph:
    """Makes a directed spatial graph, like a road network, from random points in a ball.

    Each vertex links to all that are at most `density` times as far as its nearest one, which
    gives it about `density ** dimension` edges. It runs on one machine.

    Args:
        dimension: The dimension of the space.
        density: How far edges reach, as a multiple of the distance to the nearest vertex.
    """
    return generated(generators.mocnik, size, dimension, density, seed=seed, directed=True)


@box("Create P2P random graph", Category.BUILD_GRAPH)
def create_p2p_random_graph(
    *,
    size: Size = 100,
    dense_areas: VertexCount = 10,
    max_degree: VertexCount = 10,
    neighborhood_radius: NonNegative = 0.2,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a graph like a peer-to-peer network, from random points with some crowded areas.

    The points lie on a unit square whose sides wrap around. Two are linked if each is among the
    other's `max_degree` nearest. Each undirected edge is stored once. It takes nearly linear time
    on one machine.

    Args:
        dense_areas: The number of crowded areas.
        max_degree: The largest degree.
        neighborhood_radius: No edge is longer than this.
    """
    shape = size, dense_areas, max_degree, neighborhood_radius
    return generated(generators.peer_to_peer, *shape, seed=seed, directed=directed)


def require_order(**values: int) -> None:
    """Each of the values must be at most the next."""
    for (name, value), (next_name, limit) in itertools.pairwise(values.items()):
        if value > limit:
            raise KiteboxesError(f"{name} is {value:,}, but cannot exceed {next_name} ({limit:,}).")


def generated(
    model: Callable[..., Any],
    size: int,
    *parameters: Any,
    seed: int,
    directed: bool,
    groups: str | None = None,
) -> Graph:
    """Runs a generator. `groups` names the vertex attribute for the groups that it plants."""
    op = ops.isolated(model, size, *parameters, seed % 2**64)
    vertices, rows = ops.new_rows(size), op.vertex_set("edges")
    op.inputs.append(vertices)
    edges = EdgeBundle(*(op.positions(f"edges.{end}", rows, vertices) for end in ("src", "dst")))
    planted = {groups: op.attribute(groups, vertices, pl.Int64)} if groups else {}
    return Graph(
        vertices, {"id": ops.row_numbers(vertices), **planted}, edges, key="id", directed=directed
    )
