"""The box that makes a graph with Python code."""

from dataclasses import replace

import polars as pl

from kiteboxes.boxes.declare import Category, Python, box
from kiteboxes.boxes.shared import python_declarations
from kiteboxes.boxes.shared.python_code import check_outputs, python_operation, with_results
from kiteboxes.boxes.shared.python_declarations import Schemas
from kiteboxes.kernels.user_code.python_box import SCALARS
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph


@box("Create graph in Python", Category.BUILD_GRAPH)
def create_graph_in_python(code: Python, *, outputs: list[str] = [], seed: int = 0) -> Graph:
    """Makes a graph with Python code.

    The code fills the empty pandas frames `vs` and `es` and the namespace `graph_attributes`.
    Each row of `vs` is a vertex. Each row of `es` is an edge, whose `src` and `dst` are row
    positions in `vs`. Every other column needs a type, as in `vs["name"]: str = ["a", "b"]`.
    A vertex attribute `id` is the graph's key, and `graph_attributes.directed: bool = False` makes
    it undirected. Types, imports and the process are as in Compute in Python.

    Args:
        code: The code. It runs only in a workspace that you trust.
        outputs: The attributes, such as `vs.name: str, es.weight: float`. By default, those that
            have a type in the code.
        seed: Seeds `random` and `np.random`.
    """
    schemas: Schemas = {"vs": {}, "es": {}, SCALARS: {}} | python_declarations.outputs_of(
        python_declarations.parse(code), outputs
    )
    check_outputs(schemas, ["vs", "es", SCALARS])
    ends = dict.fromkeys(["src", "dst"], pl.Int64())
    op = python_operation(code, {}, {}, {**schemas, "es": schemas["es"] | ends}, None, seed)
    vertices, rows = op.vertex_set("vs"), op.vertex_set("es")
    edges = EdgeBundle(*(op.positions(f"es.{end}", rows, vertices) for end in ends))
    schemas["es"] = {name: dtype for name, dtype in schemas["es"].items() if name not in ends}
    return replace(with_results(Graph(vertices, edge_bundle=edges), op, schemas, rows), key="id")
