"""The box for users' own vertex programs."""

from collections.abc import Mapping
from typing import Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.computation.polars_text import Expression, parse
from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.directions import EdgeDirection, followed
from kiteboxes.boxes.shared.numbers import NonNegative, NonNegativeInt
from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.kernels.programs.custom import GATHERED, ROUND, SENT, Custom
from kiteboxes.kernels.programs.program import VALUE
from kiteboxes.metagraph import Attribute, VertexSet
from kiteboxes.operations.programs import vertex_program
from kiteboxes.state import Graph


@box("Run vertex program", Category.GRAPH_COMPUTATION, lynxkite=[])
def run_vertex_program(
    graph: Graph,
    *,
    name: Name = "value",
    initial: Expression,
    scatter: Expression = "value",
    gather: Expression = "sent",
    combine: Literal["sum", "min", "max"] = "sum",
    apply: Expression,
    iterations: NonNegativeInt | None = None,
    tolerance: NonNegative = 1e-12,
    direction: EdgeDirection = "outgoing edges",
) -> Graph:
    """Runs your own gather-apply-scatter program, written as Polars expressions.

    Each vertex has a `value`. In a round, all vertices at once send something along their edges,
    what arrives at each vertex is combined, and the vertex computes its next value. It runs
    sharded. Shortest distances, for example, are `initial="start"`, `gather="sent + weight"`,
    `combine="min"` and `apply="pl.min_horizontal(value, gathered)"`.

    Give each expression as a `pl.Expr` or as its Python text, in which `x` is short for
    `pl.col("x")`. It is saved as text, and never run as Python. It can have operators, `pl.when`,
    `pl.coalesce`, `pl.min_horizontal`, `pl.max_horizontal`, and row-wise methods such as `abs`,
    `cast`, `clip`, `fill_null`, `is_null` and `log`. All can read the graph attributes and
    `vertex_count`. The names in backticks below hide attributes of the same name.

    Args:
        name: The new vertex attribute, with the last values.
        initial: The first value, from the vertex attributes.
        scatter: What a vertex sends, from `value` and its attributes.
        gather: What an edge delivers, from `sent` and the edge attributes. Null delivers nothing.
        combine: How the deliveries to one vertex become one.
        apply: The next value, from `value`, the vertex attributes, `round` (from 0) and
            `gathered`, which is null if nothing was delivered.
        iterations: Exactly this many rounds. By default, until a round changes no value. A
            program that never settles then runs until you stop it.
        tolerance: A floating-point value has not changed if it moves by no more than this, or
            by this share of itself if that is more.
        direction: Send along the edges, against them, or both ways.
    """
    constants = {**graph.graph_attributes, "vertex_count": ops.count(graph.vertices)}
    vertices = _Inputs(graph.vertices, {**constants, **graph.vertex_attributes})
    edges = _Inputs(graph.edges.rows, {**constants, **graph.edge_attributes})
    merge: pl.Expr = getattr(pl.col(GATHERED), combine)()
    first, dtype = vertices.read("initial", initial)
    tried = []
    while dtype not in tried:  # A value that starts as an integer may become a float.
        tried.append(dtype)
        to_send, sent = vertices.read("scatter", scatter, **{VALUE: dtype})
        to_deliver, delivered = edges.read("gather", gather, **{SENT: sent})
        gathered = _type("combine", merge, {GATHERED: delivered})
        own = {VALUE: dtype, GATHERED: gathered, ROUND: pl.Int64()}
        to_keep, kept = vertices.read("apply", apply, **own)
        dtype = _type("apply", pl.coalesce("old", "new"), {"old": dtype, "new": kept})
    course = followed(graph, direction)
    program = Custom(
        iterations,
        both_ways=course.both_ways,
        to_send=to_send,
        to_deliver=to_deliver,
        combine=combine,
        gathered_type=gathered,
        to_keep=to_keep.cast(dtype),
        tolerance=tolerance,
    )
    start = ops.derive(first.cast(dtype), graph.vertices, **vertices.used)
    inputs = {**vertices.used, VALUE: start}, edges.used
    values = vertex_program(program, course.edges, graph.sharding, dtype, *inputs)
    return graph.with_vertex_attributes({name: values})


class _Inputs:
    """The attributes that expressions on these rows can read. `used` has those that they name."""

    def __init__(self, rows: VertexSet, attributes: Mapping[str, Attribute]) -> None:
        self._rows, self._attributes = rows, attributes
        self.used: dict[str, Attribute] = {}

    def read(self, parameter: str, text: str, **own: pl.DataType) -> tuple[pl.Expr, pl.DataType]:
        expression = parse(text)
        if expression.meta.has_multiple_outputs() or not expression.meta.is_row_separable():
            raise KiteboxesError(f"Parameter {parameter!r}: It must give one value from each row.")
        for name in expression.meta.root_names():
            if name in own:
                continue
            if name not in self._attributes:
                error = no_such("name", name, [*own, *self._attributes])
                raise KiteboxesError(f"Parameter {parameter!r}: {error}")
            # This also repeats a graph attribute on every row.
            self.used[name] = ops.derive(pl.col("x"), self._rows, x=self._attributes[name])
        schema = {name: attribute.dtype for name, attribute in self.used.items()} | own
        dtype = _type(parameter, expression, schema)
        return expression.cast(dtype), dtype


def _type(parameter: str, expression: pl.Expr, schema: Mapping[str, pl.DataType]) -> pl.DataType:
    """Numbers get 64 bits, since sums over many edges and rounds outgrow fewer."""
    try:
        dtype = pl.DataFrame(schema=schema).select(expression).dtypes[0]
    except pl.exceptions.PolarsError as error:
        raise KiteboxesError(f"Parameter {parameter!r}: {str(error).splitlines()[0]}") from None
    if dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128):
        return pl.Int64()
    return pl.Float64() if dtype.is_float() else dtype
