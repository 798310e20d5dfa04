"""A graph output as an object of NetworkX, igraph or NetworKit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from kiteboxes.boxes.shared.graph_as_tables import Outgoing
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graphs import objects
from kiteboxes.io.graphs.data import GraphData, from_parts
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Graph, Table
from kiteboxes.workspace.diagram import blaming

if TYPE_CHECKING:
    from kiteboxes.workspace.handle import Handle


def to_networkx(handle: Handle, *, key: str | None = None, directed: bool | None = None) -> Any:
    """Computes the graph and gives it to NetworkX, with all attributes.

    A segmentation without overlap is a node attribute, and any other is left out.

    It is a multigraph if it has parallel edges. An undefined value is an absent attribute.

    Args:
        key: The vertex attribute whose values are the nodes. By default the graph's key, or
            else the row number. They must be defined and unique.
        directed: By default, the graph's own direction.
    """
    out = _outgoing(handle, key, directed)
    if out.keys.dtype.is_nested():
        raise KiteboxesError(f"A value of type {out.keys.dtype} cannot be a node. Set `key`.")
    return objects.to_networkx(_computed(handle, out))


def to_igraph(handle: Handle, *, directed: bool | None = None) -> Any:
    """Computes the graph and gives it to igraph, with the attributes that `to_networkx` has.

    Vertices and edges keep their order. An undefined value is None.

    Args:
        directed: By default, the graph's own direction.
    """
    require_extra("igraph", "igraph")
    out = _outgoing(handle, None, directed)
    out.number_vertices()
    return objects.to_igraph(_computed(handle, out))


def to_networkit(handle: Handle, *, weight: str | None = None, directed: bool | None = None) -> Any:
    """Computes the edges and gives them to NetworKit. Node i is row i of `to_polars()`.

    Args:
        weight: The edge attribute to weigh by, which every edge must have. By default `weight`,
            if there is one. No other attribute is passed.
        directed: By default, the graph's own direction.
    """
    out = _outgoing(handle, None, directed)
    out.number_vertices()
    out.attributes = {"vertex": {}, "edge": out.weight_only(weight), "graph": {}}
    return objects.to_networkit(_computed(handle, out))


def _outgoing(handle: Handle, key: str | None, directed: bool | None) -> Outgoing:
    with blaming(handle.box_id):
        if not isinstance(state := handle.state, Graph):
            raise KiteboxesError(f"Its output is a {type(state).__name__.lower()}, not a graph.")
        return Outgoing.of(state, key, directed, handle.workspace.engine.value)


def _computed(handle: Handle, out: Outgoing) -> GraphData:
    parts = out.parts()
    tables = {name: part for name, part in parts.items() if isinstance(part, Table)}
    frames: dict[str, Any] = dict(zip(tables, handle._fetch([*tables.values()]), strict=True))
    with blaming(handle.box_id):
        return from_parts(**parts | frames)
