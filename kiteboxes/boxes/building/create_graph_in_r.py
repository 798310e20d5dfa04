"""The box that makes a graph with R code."""

from kiteboxes.boxes.declare import Category, R, box
from kiteboxes.boxes.shared.code_boxes import create_graph
from kiteboxes.boxes.shared.r_code import RScript
from kiteboxes.state import Graph


@box("Create graph in R", Category.BUILD_GRAPH)
def create_graph_in_r(code: R, *, outputs: list[str] = [], seed: int = 0) -> Graph:
    """Makes a graph with R code.

    The code fills the empty lists `vs`, `es` and `graph_attributes`, or replaces the first two with
    data frames. Each row of `vs` is a vertex. Each row of `es` is an edge, whose `src` and `dst`
    are row numbers in `vs`, from 1. A vertex attribute `id` is the graph's key, and the output
    `graph_attributes.directed: logical` can make it undirected. Types and the process are as in
    Compute in R.

    Args:
        code: The code. It runs only in a workspace that you trust.
        outputs: The attributes, such as `vs.name: character, es.weight: double`.
        seed: Goes to `set.seed`.
    """
    return create_graph(RScript(code, seed), outputs)
