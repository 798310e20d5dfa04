"""Annotations for parameters that name something in an input, or something new."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl

from kiteboxes.boxes.declare.kinds import Choice, Code, File, Inputs, Options, Text
from kiteboxes.metagraph import Attribute
from kiteboxes.state import Graph, Segmentation


@dataclass(frozen=True)
class Types:
    """The attribute types that a picker offers."""

    adjective: str
    fits: Callable[[pl.DataType], bool]


ANY = Types("", lambda dtype: True)
NUMERIC = Types("numeric", lambda dtype: dtype.is_numeric())
TEXT = Types("text", lambda dtype: dtype == pl.String)
VECTOR = Types("vector", lambda dtype: isinstance(dtype, pl.List) and dtype.inner.is_numeric())

Picker = Callable[..., Choice]


def _input(inputs: Inputs, of: str | None) -> Any:
    """`of` names a plug, the first by default. Of a segmentation, `base` is the graph above."""
    state = inputs.states.get(of or "", next(iter(inputs.states.values())))
    if isinstance(state, Segmentation):
        return state.base if of == "base" else state.segments
    return state


def _picker(noun: str, named: Callable[[Any], Mapping[str, Attribute]]) -> Picker:
    def picker(types: Types = ANY, of: str | None = None) -> Choice:
        def options(inputs: Inputs) -> Options:
            attributes = named(_input(inputs, of)).items()
            return {name: a.dtype for name, a in attributes if types.fits(a.dtype)}

        return Choice(f"{types.adjective} {noun}".strip(), options)

    return picker


vertex_attribute = _picker("vertex attribute", lambda graph: graph.vertex_attributes)
edge_attribute = _picker("edge attribute", lambda graph: graph.edge_attributes)
graph_attribute = _picker("graph attribute", lambda graph: graph.graph_attributes)
column = _picker(
    "column", lambda state: state.vertex_attributes if isinstance(state, Graph) else state.columns
)


def segmentation(of: str | None = None) -> Choice:
    return Choice("segmentation", lambda inputs: dict.fromkeys(_input(inputs, of).segmentations))


VertexAttribute = Annotated[str, vertex_attribute()]
NumericVertexAttribute = Annotated[str, vertex_attribute(NUMERIC)]
TextVertexAttribute = Annotated[str, vertex_attribute(TEXT)]
VectorVertexAttribute = Annotated[str, vertex_attribute(VECTOR)]
EdgeAttribute = Annotated[str, edge_attribute()]
NumericEdgeAttribute = Annotated[str, edge_attribute(NUMERIC)]
GraphAttribute = Annotated[str, graph_attribute()]
SegmentationName = Annotated[str, segmentation()]
Column = Annotated[str, column(of="table")]
"""A column of the plug named `table`, or else of the first input."""

Name = Annotated[str, Text(empty=False)]
"""The name of something that the box makes."""
FilePath = Annotated[str, File()]
Sql = Annotated[str, Code(language="sql")]
Python = Annotated[str, Code(language="python")]
