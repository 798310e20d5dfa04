"""What boxes share in declaring a graph's key, and in matching a table's rows by key."""

from dataclasses import replace

from kiteboxes.boxes.declare import Context
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.key_spellings import as_ids
from kiteboxes.operations.keys import checked_keys, unless_unmatched
from kiteboxes.state import Graph, Table


def with_key(context: Context, graph: Graph, name: str, *, checked: bool = True) -> Graph:
    """Makes the vertex attribute the key. If `checked`, its values must be unique."""
    [keys] = as_ids([graph.vertex_attributes[name]], context.fetch)
    keys = checked_keys(keys, name) if checked else keys
    return replace(graph.with_vertex_attributes({name: keys}), key=name)


def key_unless_set(graph: Graph, attribute: str | None, parameter: str) -> str:
    """The vertex attribute that a parameter names, or the graph's key if it is not set."""
    if (name := graph.key if attribute is None else attribute) is None:
        raise KiteboxesError(f"The graph has no key, so set `{parameter}` to a vertex attribute.")
    return name


def drop_unmatched(
    context: Context, reason: str, table: Table, where: Attribute, keys: tuple[Attribute, Attribute]
) -> Attribute:
    """Like `context.drop`. If no row stays, the error shows the table's and the graph's `keys`."""
    stays = context.drop(reason, table, where, all_may_go=True)
    return unless_unmatched(stays, stays, *keys, reason)
