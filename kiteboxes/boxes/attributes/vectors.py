"""Boxes that make vector attributes."""

from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import NUMERIC, VECTOR, Category, Name, Types, box, vertex_attribute
from kiteboxes.boxes.shared.literals import Value, one_of
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.dtypes import require_common_dtype
from kiteboxes.kernels.columns.parts import with_room_for_vectors
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.key_spellings import unless_ambiguous
from kiteboxes.operations.per_partition import map_columns
from kiteboxes.operations.unifying import exactly_as
from kiteboxes.state import Graph

_ELEMENT = Types("numeric or vector", lambda dtype: NUMERIC.fits(dtype) or VECTOR.fits(dtype))
_SINGLE = Types("single-valued", lambda dtype: not dtype.is_nested())


@box("Bundle vertex attributes into a Vector", Category.VERTEX_ATTRIBUTES)
def bundle_vertex_attributes_into_a_vector(
    graph: Graph, *, output: Name, elements: list[Annotated[str, vertex_attribute(_ELEMENT)]]
) -> Graph:
    """Joins numbers and vectors into one vector, such as a position or a model's features.

    The vector is undefined wherever one of its parts is. It holds integers if all the parts do, and
    otherwise floats.

    Args:
        output: The new vertex attribute.
        elements: The attributes to join, in this order.
    """
    if not elements:
        raise KiteboxesError("Choose at least one attribute for 'elements'.")
    inputs = {str(i): graph.vertex_attributes[name] for i, name in enumerate(elements)}
    number = require_common_dtype([pl.Int64(), *map(_element_type, inputs.values())], output)
    number = number if number.is_integer() else pl.Float64()
    inputs = {
        name: exactly_as(a, pl.List(number) if VECTOR.fits(a.dtype) else number, output)
        for name, a in inputs.items()
    }
    parts = list(map(pl.col, inputs))
    nested = any(attribute.dtype.is_nested() for attribute in inputs.values())
    joined = pl.concat_list(parts) if nested else _vector(parts)
    complete = pl.all_horizontal(pl.col(name).is_not_null() for name in inputs)
    vector = ops.derive(pl.when(complete).then(joined), graph.vertices, **inputs)
    return graph.with_vertex_attributes({output: vector})


@box("One-hot encode attribute", Category.VERTEX_ATTRIBUTES)
def one_hot_encode_attribute(
    graph: Graph,
    *,
    output: Name,
    cat_attr: Annotated[str, vertex_attribute(_SINGLE)],
    categories: list[Value],
) -> Graph:
    """Turns a category into a vector with 1 in that category's place and 0 in the others.

    A value that is not listed gives all zeros, and an undefined one stays undefined.

    Args:
        output: The new vertex attribute.
        cat_attr: The attribute with the categories.
        categories: The values that get a place, in this order.
    """
    if not categories:
        raise KiteboxesError("List at least one value in 'categories'.")
    [category], value = unless_ambiguous([graph.vertex_attributes[cat_attr]]), pl.col("value")
    flags = [one_of(value, category.dtype, [text]).cast(pl.Int64) for text in categories]
    encoded = pl.when(value.is_not_null()).then(_vector(flags))
    checked = map_columns(with_room_for_vectors, category.dtype, category, len(categories))
    return graph.with_vertex_attributes(
        {output: ops.derive(encoded, graph.vertices, value=checked)}
    )


def _element_type(attribute: Attribute) -> Any:
    return attribute.dtype.inner if isinstance(attribute.dtype, pl.List) else attribute.dtype


def _vector(numbers: list[pl.Expr]) -> pl.Expr:
    """Several times faster than `concat_list`."""
    return pl.concat_arr(numbers).arr.to_list()
