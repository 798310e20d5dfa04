"""The box that runs Python code on a graph or a table."""

import polars as pl

from kiteboxes.boxes.declare import Category, Python, box
from kiteboxes.boxes.shared import python_declarations
from kiteboxes.boxes.shared.python_code import check_outputs, python_operation, with_results
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code.python_box import SCALARS
from kiteboxes.metagraph import ONE
from kiteboxes.state import Graph, Html, Table

PAGES = ("html", "matplotlib")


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
    tree, tables = python_declarations.parse(code), _variables(graph)
    page = outputs[0] if len(outputs) == 1 and outputs[0] in PAGES else None
    schemas = {} if page else python_declarations.outputs_of(tree, outputs)
    keeps_columns = isinstance(graph, Table) and not outputs
    available = {variable: table.columns for variable, table in tables.items()}
    if inputs or not keeps_columns:
        wanted = python_declarations.inputs_of(tree, inputs, available)
        tables = {variable: table.select(wanted[variable]) for variable, table in tables.items()}
    if keeps_columns:
        schemas["df"] = {**tables["df"].schema, **schemas.get("df", {})}
    if not page:
        check_outputs(schemas, ["df"] if "df" in schemas else tables)
    if schemas.get("es", {}).keys() & {"src", "dst"}:
        raise KiteboxesError("es.src and es.dst cannot change. Use Create graph in Python.")
    scalars = tables.pop(SCALARS, Table(ONE, {})).columns
    for plug, state in {"two": two, "three": three, "four": four}.items():
        if isinstance(state, Table):
            tables[plug] = state
        elif state:
            tables |= {f"{plug}.{v}": t for v, t in _variables(state).items() if v != SCALARS}
    op = python_operation(code, tables, scalars, schemas, page, seed)
    if page:
        return Html(op.scalar("page", pl.String))
    if isinstance(graph, Table) or "df" in schemas:
        return op.table(schemas["df"], "df")
    edge_rows = graph.edges.rows if "es" in schemas else ONE
    return with_results(graph, op, schemas, edge_rows)


def _variables(state: Graph | Table) -> dict[str, Table]:
    if isinstance(state, Table):
        return {"df": state}
    tables = {"vs": state.vertex_table, SCALARS: Table(ONE, state.graph_attributes)}
    if edges := state.edge_bundle:
        tables["es"] = state.edge_table.with_columns({"src": edges.src, "dst": edges.dst})
    return tables
