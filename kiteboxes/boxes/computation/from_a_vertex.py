"""Boxes that spread from one vertex: its community, and an epidemic."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.computation.source_and_target import ChosenBy, chosen_vertex
from kiteboxes.boxes.declare import Category, Context, Name, Range, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network, weighted_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.numbers import Share
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.kernels.algorithms import epidemic
from kiteboxes.kernels.algorithms.local_communities import Method, community_around
from kiteboxes.state import Graph, Table

Steps = Annotated[int, Range(1, 100_000)]


@box("Find the community around a vertex", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_the_community_around_a_vertex(
    context: Context,
    graph: Graph,
    *,
    source: str,
    attr: ChosenBy | None = None,
    name: Name = "in_community",
    method: Method = "PageRank-Nibble",
    weight: Strength | None = None,
    tolerance: Annotated[float, Range(1e-8, 0.1)] = 0.0001,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Marks the community that one vertex is in, without dividing up the rest of the graph.

    The graph attribute `<name>_conductance` is the weight of the edges that leave the community,
    over the summed degrees inside it or outside it, whichever is less. Lower is better. It is
    undefined if either side has no edges.

    Direction and loops are ignored, and without a weight parallel edges count once. It runs on one
    machine. Beyond reading the graph, it costs only what it explores.

    Args:
        source: The vertex to start from. It is always a member.
        name: The new vertex attribute, which is true for the members.
        method: PageRank-Nibble orders the nearby vertices by personalized PageRank, and cuts that
            list where the conductance is lowest. LFM adds and removes vertices while the share of
            inner edges rises. Triangle expansion follows the edges that are in the most triangles.
            The last two tend to give smaller communities.
        weight: The strength of each edge. Those between the same two vertices add up.
        tolerance: For PageRank-Nibble: it explores up to about 1 / `tolerance` edges.
        seed: Breaks ties in LFM.
    """
    network = weighted_network(context, graph, weight, STRENGTH)
    start = chosen_vertex(graph, attr, source, "source")
    op = ops.isolated(community_around, network, start, method, tolerance, seed, run_anyway)
    members = op.attribute("members", graph.vertices, pl.Boolean)
    conductance = {f"{name}_conductance": op.scalar("conductance", pl.Float64)}
    return graph.with_vertex_attributes({name: members}).with_graph_attributes(conductance)


@box("Simulate an epidemic", Category.GRAPH_COMPUTATION, lynxkite=[])
def simulate_an_epidemic(
    graph: Graph,
    *,
    source: str,
    attr: ChosenBy | None = None,
    probability: Share = 0.1,
    exposed_steps: Steps = 2,
    infectious_steps: Steps = 5,
    steps: Steps = 100,
    direction: EdgeDirection = "outgoing edges",
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Table:
    """Spreads an infection from one vertex by the SEIR model, and counts the cases after each step.

    The table has the `step` from 0, and how many vertices are `susceptible`, `exposed`,
    `infectious` and `removed`. It is one random outcome, so compare several seeds. Weights and
    loops play no part, and parallel edges count once. A step takes linear time on one machine.

    Args:
        source: The first case. It is infectious from before step 0, so for one step more than the
            others.
        probability: The chance, in each step, that an infectious vertex exposes each neighbor.
        exposed_steps: How long an exposed vertex takes to become infectious.
        infectious_steps: For how many steps it then exposes others, before it is removed for good.
        steps: How many steps to simulate.
        direction: The infection follows the edges as they are, backwards, or both ways.
        seed: The same seed gives the same outcome.
    """
    start = chosen_vertex(graph, attr, source, "source")
    settings = probability, exposed_steps, infectious_steps, steps, seed, run_anyway
    op = ops.isolated(epidemic.epidemic, plain_network(graph, direction), start, *settings)
    return op.table(epidemic.SCHEMA)
