"""The four-vertex graph that examples and LynxKite's documentation use."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, box
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph

_VERTICES = {
    "id": ["0", "1", "2", "3"],
    "name": ["Adam", "Eve", "Bob", "Isolated Joe"],
    "age": [20.3, 18.2, 50.3, 2.0],
    "gender": ["Male", "Female", "Male", "Male"],
    "income": [1000.0, None, 2000.0, None],
    "location": [
        [40.71448, -74.00598],
        [47.5269674, 19.0323968],
        [1.352083, 103.819836],
        [-33.8674869, 151.2069902],
    ],
}
_EDGES = {
    "src": [0, 1, 2, 2],
    "dst": [1, 0, 0, 1],
    "comment": ["Adam loves Eve", "Eve loves Adam", "Bob envies Adam", "Bob loves Eve"],
    "weight": [1.0, 2.0, 3.0, 4.0],
}


@box("Create example graph", Category.BUILD_GRAPH)
def create_example_graph() -> Graph:
    """Makes a tiny graph to try boxes on: four people and four relationships."""
    vertices = ops.literal_table(pl.DataFrame(_VERTICES))
    edges = ops.literal_table(pl.DataFrame(_EDGES))
    src, dst = (
        ops.derive_positions(pl.col("end"), edges.rows, vertices.rows, end=edges[end])
        for end in ("src", "dst")
    )
    return Graph(
        vertices.rows,
        vertices.columns,
        EdgeBundle(src, dst),
        edges.select(["comment", "weight"]).columns,
        {"greeting": ops.literal("Hello world! 😀 ", pl.String)},
        key="id",
    )
