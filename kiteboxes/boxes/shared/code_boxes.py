"""What the Python and R boxes share: handing a graph or a table to code, and taking its results."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import polars as pl

from kiteboxes.boxes.shared.code_declarations import Columns, Members, Schemas, inputs_of
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code.python_box import SCALARS
from kiteboxes.metagraph import ONE, Attribute, EdgeBundle, Operation, VertexSet
from kiteboxes.state import Graph, Html, Table

_ENDS = ("src", "dst")


class Script(Protocol):
    """A user's code."""

    language: str
    pages: Collection[str]
    """The outputs that stand for a page, such as `html`."""
    how_to_declare: str

    def outputs(self, declarations: Sequence[str], tables: Mapping[str, Table]) -> Schemas: ...

    def used(self, columns: Columns) -> Members:
        """Those of the columns that the code may read."""

    def operation(
        self, tables: Mapping[str, Table], outputs: Schemas, page: str | None
    ) -> Operation:
        """The operation that runs the code. The caller declares its outputs, such as `vs.x`."""


def compute(
    script: Script,
    state: Graph | Table,
    further: Mapping[str, Graph | Table | None],
    inputs: Sequence[str],
    outputs: Sequence[str],
) -> Graph | Table | Html:
    tables = _variables(state)
    page = outputs[0] if len(outputs) == 1 and outputs[0] in script.pages else None
    schemas = {} if page else script.outputs(outputs, tables)
    keeps_columns = isinstance(state, Table) and not outputs
    if inputs or not keeps_columns:
        available = {variable: list(table.columns) for variable, table in tables.items()}
        wanted = inputs_of(inputs, available, script.used)
        tables = {variable: table.select(wanted[variable]) for variable, table in tables.items()}
    if keeps_columns:
        schemas["df"] = {**tables["df"].schema, **schemas.get("df", {})}
    if not page:
        _check_outputs(script, schemas, ["df"] if "df" in schemas else tables)
    if schemas.get("es", {}).keys() & _ENDS:
        raise KiteboxesError(
            f"es.src and es.dst cannot change. Use Create graph in {script.language}."
        )
    for plug, other in further.items():
        if isinstance(other, Table):
            tables[plug] = other
        elif other:
            tables |= {f"{plug}.{v}": t for v, t in _variables(other).items() if v != SCALARS}
    op = _run(script, tables, schemas, page)
    if page:
        return Html(op.scalar("page", pl.String))
    if isinstance(state, Table) or "df" in schemas:
        return op.table(schemas["df"], "df")
    return _with_results(state, op, schemas, state.edges.rows if "es" in schemas else ONE)


def create_graph(script: Script, outputs: Sequence[str]) -> Graph:
    schemas: Schemas = {"vs": {}, "es": {}, SCALARS: {}} | script.outputs(outputs, {})
    _check_outputs(script, schemas, ["vs", "es", SCALARS])
    ends = dict.fromkeys(_ENDS, pl.Int64())
    op = _run(script, {}, {**schemas, "es": schemas["es"] | ends}, None)
    vertices, rows = op.vertex_set("vs"), op.vertex_set("es")
    edges = EdgeBundle(*(op.positions(f"es.{end}", rows, vertices) for end in ends))
    schemas["es"] = {name: dtype for name, dtype in schemas["es"].items() if name not in ends}
    return replace(_with_results(Graph(vertices, edge_bundle=edges), op, schemas, rows), key="id")


def _run(
    script: Script, tables: Mapping[str, Table], outputs: Schemas, page: str | None
) -> Operation:
    op = script.operation(tables, outputs, page)
    op.volatile = True
    return op


def _variables(state: Graph | Table) -> dict[str, Table]:
    if isinstance(state, Table):
        return {"df": state}
    tables = {"vs": state.vertex_table, SCALARS: Table(ONE, state.graph_attributes)}
    if edges := state.edge_bundle:
        tables["es"] = state.edge_table.with_columns({"src": edges.src, "dst": edges.dst})
    return tables


def _check_outputs(script: Script, schemas: Schemas, allowed: Collection[str]) -> None:
    if not schemas:
        raise KiteboxesError(f"The code has no results. {script.how_to_declare}")
    for variable in schemas:
        if variable not in allowed:
            raise KiteboxesError(f"Results can go to {' or '.join(allowed)} here, not {variable}.")


def _with_results(graph: Graph, op: Operation, schemas: Schemas, edge_rows: VertexSet) -> Graph:
    def attributes(variable: str, rows: VertexSet) -> dict[str, Attribute]:
        schema = schemas.get(variable, {})
        return {name: op.attribute(f"{variable}.{name}", rows, t) for name, t in schema.items()}

    scalars = {n: op.scalar(f"{SCALARS}.{n}", t) for n, t in schemas.get(SCALARS, {}).items()}
    return (
        graph.with_vertex_attributes(attributes("vs", graph.vertices))
        .with_edge_attributes(attributes("es", edge_rows))
        .with_graph_attributes(scalars)
    )
