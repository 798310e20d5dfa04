"""The box that colors vertices so that neighbors differ."""

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.kernels.algorithms.coloring import coloring
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Find vertex coloring", Category.GRAPH_COMPUTATION)
def find_vertex_coloring(graph: Graph, *, name: Name = "color") -> Graph:
    """Gives the vertices few colors, numbered from 1, so that neighbors never have the same one.

    Each vertex in turn takes the lowest free color. Those with the most distinct incoming and
    outgoing edges go first, and the later vertex wins a tie. The box then colors again for as long
    as that saves a color. The result may not be the fewest possible. Weights and loops play no
    part. It takes nearly linear time, on one machine.

    Args:
        name: The new vertex attribute.
    """
    op = stoppable(coloring, plain_network(graph), plain_network(graph, "outgoing edges").csr)
    return graph.with_vertex_attributes({name: op.attribute("colors", graph.vertices, pl.Int64)})
