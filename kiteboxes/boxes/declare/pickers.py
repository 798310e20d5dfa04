"""Annotations for parameters that name something in an input, or something new."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare.kinds import Choice, Code, File, Inputs, Json, Many, Options, Text
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute
from kiteboxes.state import Graph, Segmentation


@dataclass(frozen=True)
class Types:
    """The attribute types that a picker offers."""

    adjective: str
    fits: Callable[[pl.DataType], bool]


ANY = Types("", lambda dtype: True)
"""Lets a picker offer attributes of all types."""
NUMERIC = Types("numeric", lambda dtype: dtype.is_numeric())
"""Lets a picker offer only numbers."""
TEXT = Types("text", lambda dtype: dtype == pl.String)
"""Lets a picker offer only text."""
VECTOR = Types("vector", lambda dtype: isinstance(dtype, pl.List) and dtype.inner.is_numeric())
"""Lets a picker offer only lists of numbers."""

Picker = Callable[..., Choice]


def _input(inputs: Inputs, of: str | None) -> Any:
    """The input at the plug `of`, or else the first. For a segmentation, "base" is its graph."""
    state = inputs.states.get(of or "", next(iter(inputs.states.values())))
    if isinstance(state, Segmentation):
        return state.base if of == "base" else state.segments
    return state


def _picker(noun: str, named: Callable[[Any], Mapping[str, Attribute]]) -> Picker:
    def picker(types: Types = ANY, of: str | None = None) -> Choice:
        def options(inputs: Inputs) -> Options:
            attributes = named(_input(inputs, of)).items()
            return {name: a.dtype for name, a in attributes if types.fits(a.dtype)}

        def why_not(name: str, inputs: Inputs) -> str | None:
            state = _input(inputs, of)
            for own, attribute in named(state).items():
                if own.casefold() == name.casefold():
                    return _wrong_type(noun, own, attribute.dtype, types)
            return _elsewhere(noun, name, state) if isinstance(state, Graph) else None

        return Choice(f"{types.adjective} {noun}".strip(), options, why_not)

    return picker


def _wrong_type(noun: str, name: str, dtype: pl.DataType, types: Types) -> str:
    problem = f"The {noun} {name!r} is {dtype}, and this takes a {types.adjective} one."
    converts = noun in ("vertex attribute", "edge attribute") and not dtype.is_nested()
    if converts and dtype == pl.String and types.fits(pl.Datetime()):
        return f"{problem} Derive {noun} makes one with SQL, such as cast(x as timestamp)."
    if converts and types.fits(pl.Float64()) and not dtype.is_temporal():
        return f"{problem} Convert {noun} to number makes it one."
    if converts and types.fits(pl.String()):
        return f"{problem} Convert {noun} to String makes it one."
    if noun == "vertex attribute" and types.fits(pl.List(pl.Float64)):
        return f"{problem} Bundle vertex attributes into a Vector makes one."
    return f"{problem} Derive {noun} makes one with SQL."


def _elsewhere(noun: str, name: str, graph: Graph) -> str | None:
    if name in graph.segmentations:
        return (
            f"{name!r} is a segmentation. Derive vertex attribute with the expression `{name}`, or "
            "Aggregate from segmentation, makes an attribute of it."
        )
    places = {
        "a vertex": graph.vertex_attributes,
        "an edge": graph.edge_attributes,
        "a graph": graph.graph_attributes,
    }
    found = next((place for place, attributes in places.items() if name in attributes), None)
    return found and f"{name!r} is {found} attribute, and this takes one of the {noun}s."


vertex_attribute = _picker("vertex attribute", lambda graph: graph.vertex_attributes)
"""`vertex_attribute(types, of)` is a picker for the input named `of`, by default the first."""
edge_attribute = _picker("edge attribute", lambda graph: graph.edge_attributes)
"""Like `vertex_attribute`, for an edge attribute."""
graph_attribute = _picker("graph attribute", lambda graph: graph.graph_attributes)
"""Like `vertex_attribute`, for a graph attribute."""
column = _picker(
    "column", lambda state: state.vertex_attributes if isinstance(state, Graph) else state.columns
)
"""Like `vertex_attribute`, for a column of a table."""


def segmentation(of: str | None = None) -> Choice:
    """A picker for a segmentation, in the input named `of` or else the first."""
    return Choice("segmentation", lambda inputs: dict.fromkeys(_input(inputs, of).segmentations))


@dataclass(frozen=True)
class _VectorOrPair(Choice):
    """A vector attribute, or two numeric ones as a list or with a comma between them."""

    def check(self, value: Json, inputs: Inputs) -> Any:
        if isinstance(value, str) and ("," not in value or value in self.options(inputs)):
            return super().check(value, inputs)
        names = Many(vertex_attribute(NUMERIC)).check(value, inputs)
        if len(names) != 2:
            raise KiteboxesError(f"It takes a vector or two numeric attributes, not {len(names)}.")
        return names

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        is_pair = isinstance(value, list | tuple) and not any("," in str(name) for name in value)
        return ", ".join(map(str, value)) if is_pair else super().to_json(value, objects)

    def form(self, inputs: Inputs) -> dict[str, Json]:
        """If there is no vector attribute to choose, the user types the two names."""
        return super().form(inputs) if self.options(inputs) else {"kind": "text"}


def coordinates_of(graph: Graph, names: str | list[str]) -> Attribute:
    """The vector that a `Coordinates` parameter stands for. It is undefined if either part is."""
    if isinstance(names, str):
        return graph.vertex_attributes[names]
    first, second = (graph.vertex_attributes[name] for name in names)
    both = pl.col("first", "second").cast(pl.Float64)
    vector = pl.when(pl.all_horizontal(both.is_not_null())).then(pl.concat_list(both))
    return ops.derive(vector, graph.vertices, first=first, second=second)


_VECTORS = vertex_attribute(VECTOR)
Coordinates = Annotated[Any, _VectorOrPair(_VECTORS.noun, _VECTORS.options, _VECTORS.why_not)]
"""The name of a vector attribute, or the names of two numeric ones. See `coordinates_of`."""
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
R = Annotated[str, Code(language="r")]
