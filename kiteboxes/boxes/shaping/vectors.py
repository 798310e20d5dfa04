"""Boxes that make vector attributes."""

from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    NUMERIC,
    VECTOR,
    Category,
    Name,
    Types,
    box,
    vertex_attribute,
)
from kiteboxes.errors import KiteboxesError
from kiteboxes.state import Graph

_ELEMENT = Types("numeric or vector", lambda dtype: NUMERIC.fits(dtype) or VECTOR.fits(dtype))


@box("Bundle vertex attributes into a Vector", Category.VERTEX_ATTRIBUTES)
def bundle_vertex_attributes_into_a_vector(
    graph: Graph, *, output: Name, elements: list[Annotated[str, vertex_attribute(_ELEMENT)]]
) -> Graph:
    """Joins numbers and vectors into one vector, such as a position or a model's features.

    It is undefined wherever one of them is. It holds integers if they all do, and otherwise floats.

    Args:
        output: The new vertex attribute.
        elements: The attributes to join, in this order.
    """
    if not elements:
        raise KiteboxesError("Choose at least one attribute for 'elements'.")
    inputs = {str(i): graph.vertex_attributes[name] for i, name in enumerate(elements)}
    dtypes = [a.dtype.inner if isinstance(a.dtype, pl.List) else a.dtype for a in inputs.values()]
    number = common_number(dtypes)
    parts = [
        pl.col(name).cast(pl.List(number) if VECTOR.fits(a.dtype) else number)
        for name, a in inputs.items()
    ]
    complete = pl.all_horizontal(pl.col(name).is_not_null() for name in inputs)
    vector = ops.derive(pl.when(complete).then(pl.concat_list(parts)), graph.vertices, **inputs)
    return graph.with_vertex_attributes({output: vector})


def common_number(dtypes: list[Any]) -> pl.DataType:
    if not all(dtype.is_integer() for dtype in dtypes):
        return pl.Float64()
    return pl.Int128() if set(dtypes) & {pl.UInt64(), pl.Int128()} else pl.Int64()
