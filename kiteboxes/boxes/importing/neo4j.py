"""The box that reads a typed graph from Neo4j."""

from typing import Annotated, Any

from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.declare.cypher import Cypher, CypherValues
from kiteboxes.boxes.declare.kinds import Json
from kiteboxes.boxes.declare.notebook_object import note_call, watch_calls
from kiteboxes.boxes.shared.databases import BoltUrl
from kiteboxes.boxes.shared.imports import new_visit
from kiteboxes.boxes.shared.neo4j import (
    PASSWORD_VARIABLE,
    URL_HELP,
    DatabaseName,
    PasswordVariable,
    Username,
    server_at,
)
from kiteboxes.boxes.shared.typed_import import imported_graph
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.neo4j.reading import ALL_NODES, ALL_RELATIONSHIPS, Queries
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.neo4j import Options, read_neo4j
from kiteboxes.state import Graph

_PARAMETRIC_URL = "a parametric URL"


class _Source(BoltUrl):
    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        url = super().to_json(value, objects)
        note_call(objects, url if isinstance(url, str) else _PARAMETRIC_URL)
        return url


@box("Import from Neo4j", Category.IMPORT)
def import_from_neo4j(
    context: Context,
    url: Annotated[str, _Source(), URL_HELP],
    *,
    username: Username = "neo4j",
    password_variable: PasswordVariable = PASSWORD_VARIABLE,
    database: DatabaseName = "",
    vertex_query: Cypher = ALL_NODES,
    edge_query: Cypher = ALL_RELATIONSHIPS,
    parameters: CypherValues = {},
    key: str = "",
    keys: dict[str, Name] = {},
    element_ids: bool = False,
    directed: bool = True,
    version: int = 0,
) -> Graph:
    """Reads a typed graph from a Neo4j database: all of it, or what two queries return.

    Labels and relationship types become types, and properties become attributes. A relationship
    with an end that the vertex query did not return is left out and reported.

    The graph is read again whenever this box is called, changed or opened. In between, all results
    come from the same reading, whose time the box shows. See docs/neo4j.md for the types of values.

    Args:
        vertex_query: Returns nodes, also in paths and lists. Other columns beside a single node
            become its attributes. If it is empty, the vertices are the ends of the edges.
        edge_query: The same for relationships. If it is empty, the graph has no edges.
        parameters: A value for each `$name` in the queries.
        key: The property that identifies a node among those with the same labels, if one does.
        keys: The key by label, where it is not `key`, such as `{'Movie': 'title'}`.
        element_ids: Whether to keep Neo4j's ids as `<id>`, `<source_id>` and `<target_id>`.
        directed: Whether each edge leads one way. Neo4j cannot say.
        version: Change it to read the graph again.
    """
    from kiteboxes.boxes.shared.property_graph import parameter_values

    server = server_at(context, url, username, password_variable, database)
    values = parameter_values(vertex_query, parameter_values(edge_query, parameters))
    queries = Queries(vertex_query, edge_query, values)
    if not queries.vertices and not queries.edges:
        raise KiteboxesError("Both queries are empty. Give `vertex_query`, `edge_query` or both.")
    watch_calls(context, _PARAMETRIC_URL)
    options = Options(key, keys, element_ids)
    source = Import(read_neo4j, new_visit(context, url), server, queries, options)
    return imported_graph(context, source, directed)
