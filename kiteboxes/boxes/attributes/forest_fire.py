"""The box that scores edges with the forest fire model."""

from typing import Annotated

import polars as pl

from kiteboxes.boxes.declare import Category, Name, Range, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.boxes.shared.numbers import Positive
from kiteboxes.kernels.algorithms import forest_fire
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Score edges with the forest fire model", Category.EDGE_ATTRIBUTES)
def score_edges_with_the_forest_fire_model(
    graph: Graph,
    *,
    name: Name = "forest_fire_score",
    spread_prob: Annotated[float, Range(high=1, above=0)] = 0.99,
    burn_ratio: Positive = 10,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Scores each edge by how often random fires spread along it, from 0 to 1 for the most burnt.

    Keeping the edges that score high thins a graph and keeps much of its shape. Direction and
    weights play no part, parallel edges share one score, and loops get 0. The time grows with
    `burn_ratio` times the number of edges. It runs on one machine.

    Args:
        name: The new edge attribute.
        spread_prob: The chance that a burning vertex sets fire to one more neighbor.
        burn_ratio: Fires are lit until an edge has burnt this many times on average.
        seed: Decides the fires.
    """
    op = stoppable(
        forest_fire.forest_fire, plain_network(graph), spread_prob, burn_ratio, seed, run_anyway
    )
    return graph.with_edge_attributes({name: op.attribute("scores", graph.edges.rows, pl.Float64)})
