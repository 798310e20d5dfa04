"""Boxes that convert attributes to numbers or text, or hash them."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    EdgeAttribute,
    Types,
    VertexAttribute,
    box,
    edge_attribute,
    vertex_attribute,
)
from kiteboxes.boxes.declare.secret import Secret, reveal
from kiteboxes.kernels.columns import conversion
from kiteboxes.kernels.columns.dtypes import is_text
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.key_spellings import as_label
from kiteboxes.operations.per_partition import map_columns
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Graph, Table

NumberType = Literal["float", "integer"]
_CONVERTIBLE = Types(
    "text, numeric or boolean",
    lambda dtype: is_text(dtype) or dtype.is_numeric() or dtype in (pl.Boolean, pl.Null),
)


def _numbers(table: Table, kind: NumberType) -> dict[str, Attribute]:
    def converted(name: str, column: Attribute) -> Attribute:
        if column.dtype == pl.Boolean:
            return ops.derive(pl.col("value").cast(pl.Int64), column.rows, value=column)
        if column.dtype.is_integer() or (column.dtype.is_numeric() and kind == "float"):
            return column
        dtype = pl.Float64() if kind == "float" else pl.Int64()
        return map_columns(conversion.to_number, dtype, column, dtype, name)

    return {name: converted(name, column) for name, column in table.columns.items()}


@box("Convert vertex attribute to number", Category.VERTEX_ATTRIBUTES)
def convert_vertex_attribute_to_number(
    graph: Graph,
    *,
    attr: list[Annotated[str, vertex_attribute(_CONVERTIBLE)]] = [],
    type: NumberType = "float",
) -> Graph:
    """Reads text vertex attributes as numbers, in place.

    Surrounding spaces, `1e3`, `NaN` and `Infinity` are understood, and blank text is undefined.
    Any other text is an error, and so is an integer with more digits than a float can hold.
    Booleans become 0 and 1, and integer attributes stay as they are.

    Args:
        attr: The attributes to convert.
        type: The type of number that text becomes. With "integer", float attributes are converted
            too, and their values must be whole numbers.
    """
    return graph.with_vertex_attributes(_numbers(graph.vertex_table.select(attr), type))


@box("Convert edge attribute to number", Category.EDGE_ATTRIBUTES)
def convert_edge_attribute_to_number(
    graph: Graph,
    *,
    attr: list[Annotated[str, edge_attribute(_CONVERTIBLE)]] = [],
    type: NumberType = "float",
) -> Graph:
    """Reads text edge attributes as numbers, in place.

    The rules are those of Convert vertex attribute to number.

    Args:
        attr: The attributes to convert.
        type: The type of number that text becomes. With "integer", float attributes are converted
            too, and their values must be whole numbers.
    """
    return graph.with_edge_attributes(_numbers(graph.edge_table.select(attr), type))


def _as_in_file(context: Context, table: Table) -> dict[str, Attribute]:
    return {name: as_label(column, context.fetch) for name, column in table.columns.items()}


def _texts(context: Context, table: Table) -> dict[str, Attribute]:
    columns = _as_in_file(context, table)
    return {name: map_columns(conversion.to_text, pl.String, c) for name, c in columns.items()}


@box("Convert vertex attribute to String", Category.VERTEX_ATTRIBUTES)
def convert_vertex_attribute_to_string(
    context: Context, graph: Graph, *, attr: list[VertexAttribute] = []
) -> Graph:
    """Turns vertex attributes into text, in place.

    A float keeps all its digits, and has no exponent or trailing zeros: 1.0 becomes `1`. Dates
    are ISO 8601, vectors are JSON and bytes are hexadecimal. Undefined values stay undefined. If
    an import read ids such as `1.10` and `1.2` as numbers, they get the text that is in the file.

    Args:
        attr: The attributes to convert.
    """
    return graph.with_vertex_attributes(_texts(context, graph.vertex_table.select(attr)))


@box("Convert edge attribute to String", Category.EDGE_ATTRIBUTES)
def convert_edge_attribute_to_string(
    context: Context, graph: Graph, *, attr: list[EdgeAttribute] = []
) -> Graph:
    """Turns edge attributes into text, in place.

    The rules are those of Convert vertex attribute to String.

    Args:
        attr: The attributes to convert.
    """
    return graph.with_edge_attributes(_texts(context, graph.edge_table.select(attr)))


@box("Hash vertex attribute", Category.VERTEX_ATTRIBUTES)
def hash_vertex_attribute(
    context: Context, graph: Graph, *, attr: list[VertexAttribute] = [], salt: Secret
) -> Graph:
    """Replaces values with salted hashes, so that they can be matched but not read.

    The hash is the upper-case hexadecimal SHA-256 of the value as text, followed by the salt.
    Undefined values stay undefined. Copies of the values are not hashed, such as the edge
    attributes that Use table as graph makes, and the result cache may still hold the originals.
    It needs the `hash` extra.

    Args:
        attr: The attributes to hash.
        salt: A long random text, or `${NAME}` to read it from that environment variable, which
            also keeps it out of your notebook. A workspace file never holds a typed salt, so type
            it again after opening one.
    """
    require_extra("hash", "polars_hash")
    secret = reveal(context, salt)
    columns = _as_in_file(context, graph.vertex_table.select(attr))
    return graph.with_vertex_attributes(
        {name: map_columns(conversion.sha256, pl.String, c, secret) for name, c in columns.items()}
    )
