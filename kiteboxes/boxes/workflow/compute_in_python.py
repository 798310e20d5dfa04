"""The box that runs Python code on a graph or a table."""

from kiteboxes.boxes.declare import Category, Python, box
from kiteboxes.boxes.shared.code_boxes import compute
from kiteboxes.boxes.shared.python_code import PythonScript
from kiteboxes.state import Graph, Html, Table


@box("Compute in Python", Category.WORKFLOW)
def compute_in_python(
    graph: Graph | Table,
    code: Python,
    two: Graph | Table | None = None,
    three: Graph | Table | None = None,
    four: Graph | Table | None = None,
    *,
    inputs: list[str] = [],
    outputs: list[str] = [],
    seed: int = 0,
) -> Graph | Table | Html:
    """Runs Python code that computes attributes, a table or a figure.

    A graph arrives as the pandas frames `vs` and `es` and the namespace `graph_attributes`.
    `es.src` and `es.dst` are row positions in `vs`. A table arrives as `df`. `np`, `pd` and `pl`
    are imported. Give each result a type, as in `vs["score"]: float = vs.age * 2`: `float`, `int`,
    `str`, `bool`, `np.ndarray`, `list[str]` and the like, `date` or `datetime`. NaN and None
    become undefined. Only typed columns are read back from `vs` and `es`, which must keep their
    rows. `df` can get any rows, and typed `df` columns make a table from a graph too.

    Further inputs can be read but not changed, and all their columns are loaded. A table arrives as
    the frame `two`, `three` or `four`, and a graph as `two.vs` and `two.es`.

    The code runs in a separate process on one machine, once for each Python session and input.

    Args:
        code: The code. It runs only in a workspace that you trust.
        inputs: What to load, such as `vs.age, es.src`. By default, whatever the code names.
        outputs: The results, such as `vs.x: float, graph_attributes.n: int`. By default, they are
            whatever has a type in the code, and a table also keeps its own columns. Write `html`
            to show the variable `html` as a page, or `matplotlib` to show the current figure.
        seed: Seeds `random` and `np.random`.
    """
    further = {"two": two, "three": three, "four": four}
    return compute(PythonScript(code, seed), graph, further, inputs, outputs)
