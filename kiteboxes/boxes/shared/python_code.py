"""Running the code of the Python boxes, and putting its results on a graph."""

from collections.abc import Collection, Mapping

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.python_declarations import Schemas
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code.python_box import SCALARS, run_python
from kiteboxes.metagraph import Attribute, Operation, VertexSet
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Graph, Table


def check_outputs(schemas: Schemas, allowed: Collection[str]) -> None:
    if not schemas:
        raise KiteboxesError('The code has no results. Give one a type: vs["x"]: float = ...')
    for variable in schemas:
        if variable not in allowed:
            raise KiteboxesError(f"Results can go to {' or '.join(allowed)} here, not {variable}.")


def python_operation(
    code: str,
    tables: Mapping[str, Table],
    scalars: Mapping[str, Attribute],
    outputs: Schemas,
    page: str | None,
    seed: int,
) -> Operation:
    """The operation that runs the code. The caller declares its outputs, such as `vs.x`."""
    require_extra("python", "pandas", *["matplotlib"] * (page == "matplotlib"))
    frames = {name: [table, table.rows] for name, table in tables.items()}
    op = ops.isolated(run_python, code, frames, dict(scalars), outputs, page=page, seed=seed)
    op.volatile = True
    return op


def with_results(graph: Graph, op: Operation, schemas: Schemas, edge_rows: VertexSet) -> Graph:
    def attributes(variable: str, rows: VertexSet) -> dict[str, Attribute]:
        schema = schemas.get(variable, {})
        return {name: op.attribute(f"{variable}.{name}", rows, t) for name, t in schema.items()}

    scalars = {n: op.scalar(f"{SCALARS}.{n}", t) for n, t in schemas.get(SCALARS, {}).items()}
    return (
        graph.with_vertex_attributes(attributes("vs", graph.vertices))
        .with_edge_attributes(attributes("es", edge_rows))
        .with_graph_attributes(scalars)
    )
