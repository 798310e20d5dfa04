"""The box that makes a graph with Python code."""

from kiteboxes.boxes.declare import Category, Python, box
from kiteboxes.boxes.shared.code_boxes import create_graph
from kiteboxes.boxes.shared.python_code import PythonScript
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
    return create_graph(PythonScript(code, seed), outputs)
