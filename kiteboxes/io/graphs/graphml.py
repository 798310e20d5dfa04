"""GraphML, as the schema has it and as Gephi, Neo4j, NetworkX and yEd depart from that."""

import itertools
import operator
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graphs import declared, xml
from kiteboxes.io.graphs.data import ID, NETWORKX_KEY, Columns, GraphData, counting
from kiteboxes.io.graphs.declared import CELLS, Declared
from kiteboxes.io.graphs.lines import Lines, Piece, joined, optional
from kiteboxes.io.graphs.sources import Source

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_NESTED = "Of data that is itself XML, only yEd's labels, shapes and places are read."
_TYPE_ATTRIBUTES = {"node": "labels", "edge": "label"}
"""Where Neo4j and TinkerPop 2 have the types, with or without <data> that repeats them."""
_ELEMENTS = {"graph", "node", "edge", "data", "key", "desc", "port"}
_TAG, _TEXT = operator.attrgetter("tag"), operator.attrgetter("text")


def read(source: Source) -> GraphData:
    root, prefix = xml.parse(source.raw(), "graphml")
    graph = xml.only_graph(root)
    tags = set(map(_TAG, graph.iter()))
    if prefix + "hyperedge" in tags:
        raise KiteboxesError("It has hyperedges, and an edge here has exactly two ends.")
    if prefix + "locator" in tags:
        raise KiteboxesError("Part of its graph is in another file, which a <locator> names.")
    graphs = list(graph.iter(prefix + "graph"))
    nodes, edges = (
        [element for each in graphs for element in each.findall(prefix + kind)]
        for kind in ("node", "edge")
    )
    xml.require_known(
        itertools.chain.from_iterable([root, *graphs, *nodes, *edges]), prefix, _ELEMENTS
    )
    if len(nodes) + len(edges) < len([*root.iter(prefix + "node"), *root.iter(prefix + "edge")]):
        raise KiteboxesError("It has a <node> or an <edge> that is not directly in a <graph>.")
    directed = xml.direction(graph.get("edgedefault"), True)
    for inner in graphs[1:]:
        default = xml.direction(inner.get("edgedefault"), directed)
        for edge in inner.iterfind(prefix + "edge"):
            edge.attrib.setdefault("directed", str(default))
    stated = xml.attributes_of(edges, "source", "target", "id", "directed", "type")
    data = xml.graph_of(xml.attributes_of(nodes, "id")["id"], stated)
    keys = list(root.iter(prefix + "key"))
    data.vertex = _columns("node", nodes, len(data.keys), keys, prefix, data.notes)
    data.edge = _columns("edge", edges, len(edges), keys, prefix, data.notes)
    data.graph = _columns("graph", [graph], 1, keys, prefix, data.notes)
    data.edge = data.merged(data.edge, xml.edge_ids(stated["id"]))
    data.directed = directed
    data.set_directions(_directions(stated).fill_null(directed))
    if graphs[1:]:
        data.notes.append("The graph has nested graphs. They are read as one flat graph.")
    if prefix + "port" in tags:
        data.notes.append("The ports of nodes are left out.")
    return data


def _columns(
    kind: str,
    elements: Sequence[Element],
    size: int,
    keys: Sequence[Element],
    prefix: str,
    notes: list[str],
) -> Columns:
    """The attributes of the nodes, the edges or the graph, padded to `size` rows."""
    cells, drawn = _cells(elements, prefix, notes)
    if cells["name"].has_nulls():
        raise KiteboxesError("A <data> lacks its `key`.")
    used = cells["name"].unique(maintain_order=True).to_list()
    own = _keys_for(kind, keys, used)
    names = {key.get("id", ""): _name(key) for key in own}
    if undeclared := [key for key in used if key not in names]:
        listed = ", ".join(map(repr, undeclared[:10]))
        notes.append(f"These {kind} attributes have no <key>, so they are text: {listed}.")
    if drawing := [key.get("id") for key in own if _is_drawing(key)]:
        cells = cells.filter(~pl.col("name").is_in(drawing))
    cells = cells.with_columns(pl.col("name").replace(names), pl.col("text").fill_null(""))
    types = [
        Declared(
            _name(key),
            key.get("attr.type", "string"),
            key.findtext("{*}default") if _is_for(kind, key) else None,
            _is_for(kind, key),
        )
        for key in own
        if not _is_drawing(key)
    ]
    if drawn.height:
        cells = pl.concat([cells, drawn]).sort("row", maintain_order=True)
        types += [Declared(name, "double", binding=False) for name in "xy" if name in drawn["name"]]
    found = declared.columns(cells, size, types, notes)
    if (name := _TYPE_ATTRIBUTES.get(kind)) and name not in found:
        written = xml.attributes_of(elements, name)[name]
        if written.count():
            found[name] = written.extend_constant(None, size - len(written))
    return found


def _cells(
    elements: Sequence[Element], prefix: str, notes: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The CELLS of the elements' <data> that is text, by key, and of that which is yEd's XML."""
    items = list(itertools.chain.from_iterable(elements))
    rows = np.repeat(np.arange(len(elements)), list(map(len, elements)))
    is_data = pl.Series(list(map(_TAG, items)), dtype=pl.String) == prefix + "data"
    is_xml = is_data & (pl.Series(list(map(len, items)), dtype=pl.Int64) > 0)
    if is_xml.any() and _NESTED not in notes:
        notes.append(_NESTED)
    drawn = [(name, rows[i], text) for i in is_xml.arg_true() for name, text in _of_yed(items[i])]
    keys, texts = xml.attributes_of(items, "key")["key"], list(map(_TEXT, items))
    cells = pl.DataFrame({"name": keys, "row": rows, "text": texts}, CELLS)
    return cells.filter(is_data & ~is_xml), pl.DataFrame(drawn, CELLS, orient="row")


def _keys_for(kind: str, keys: Sequence[Element], used: Sequence[str]) -> list[Element]:
    """Nodes and edges may each have a key of the same id, or use one that is for the other."""
    own = [key for key in keys if key.get("for") == kind]
    taken, wanted = {key.get("id") for key in own}, set(used)
    for key in sorted(keys, key=lambda key: not _is_for(kind, key)):
        has_default = _is_for(kind, key) and key.find("{*}default") is not None
        if key.get("id") not in taken and (key.get("id") in wanted or has_default):
            own.append(key)
            taken.add(key.get("id"))
    return own


def _is_for(kind: str, key: Element) -> bool:
    return key.get("for", "all") in (kind, "all")


def _name(key: Element) -> str:
    return key.get("attr.name", key.get("id", ""))


def _is_drawing(key: Element) -> bool:
    """yEd's desktop program marks such keys. Its web editor gives them a URI."""
    return "yfiles.type" in key.attrib or any(name.endswith("}attr.uri") for name in key.attrib)


def _of_yed(data: Element) -> Iterator[tuple[str, str | None]]:
    """The first label, shape and place. A group has one of each for open, and for closed."""
    labels = (
        label.get("Text") or label.text or ""
        for tag in ("NodeLabel", "EdgeLabel", "Label.Text", "Label")
        for label in data.iterfind(f".//{{*}}{tag}")
    )
    if label := next(filter(str.strip, labels), None):
        yield "label", label
    for tag, field in {"Shape": "type", "GenericNode": "configuration"}.items():
        if (shape := data.find(f".//{{*}}{tag}")) is not None:
            yield "shape_type", shape.get(field)
            break
    if (place := data.find(".//{*}Geometry")) is not None:
        yield from ((name, place.get(name)) for name in "xy")


def _directions(edges: pl.DataFrame) -> pl.Series:
    """Null for an edge that does not say. Gephi writes `type` in place of `directed`."""
    stated = declared.parsed("directed", edges["directed"], "boolean")
    as_type = edges["type"].replace_strict(xml.DIRECTIONS, default=None, return_dtype=pl.Boolean)
    return stated.fill_null(as_type)


def write(data: GraphData) -> Lines:
    yield xml.DECLARATION
    yield f'<graphml xmlns="{NAMESPACE}">'
    values: dict[str, list[Piece]] = {"graph": [], "node": [], "edge": []}
    for kind, columns in zip(values, [data.graph, data.vertex, data.edge], strict=True):
        for number, (name, column) in enumerate(columns.items()):
            key = f"{kind[0]}{number}"
            title, type_name = xml.escaped_name(name), declared.type_name(column.dtype)
            yield f'<key id="{key}" for="{kind}" attr.name="{title}" attr.type="{type_name}"/>'
            values[kind].append(
                optional(f'<data key="{key}">', xml.escaped(column, name), "</data>")
            )
    direction = "directed" if data.directed else "undirected"
    keys = xml.escaped(data.keys, ID)
    src, dst = keys.gather(data.src), keys.gather(data.dst)
    yield joined(f'<graph edgedefault="{direction}">', *values["graph"])
    yield joined('<node id="', keys, '">', *values["node"], "</node>")
    # NetworkX merges parallel edges of the same `key`, unless they have ids.
    needs_ids = NETWORKX_KEY in data.edge and data.has_parallel_edges()
    ids: list[Piece] = [' id="', counting(len(src)), '"'] if needs_ids else []
    yield joined(
        "<edge", *ids, ' source="', src, '" target="', dst, '">', *values["edge"], "</edge>"
    )
    yield "</graph>\n</graphml>"
