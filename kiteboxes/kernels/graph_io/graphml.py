"""GraphML. NetworkX only decodes yEd's markup: its graphs would merge and reorder edges."""

import itertools
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import first_rows
from kiteboxes.kernels.graph_io import values, xml
from kiteboxes.kernels.graph_io.data import ID, Columns, GraphData
from kiteboxes.kernels.graph_io.lines import Lines, Piece, joined, optional
from kiteboxes.kernels.graph_io.sources import Source

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_NESTED = "Of data that is itself XML, only yEd's labels, shapes and places are read."


def read(source: Source) -> GraphData:
    root, prefix = xml.parse(source.raw(), "graphml")
    graph = xml.only_graph(root)
    tags = {element.tag for element in graph.iter()}
    if prefix + "hyperedge" in tags:
        raise KiteboxesError("It has hyperedges, and an edge here has exactly two ends.")
    keys = {key: key.get("attr.name", key.get("id", "")) for key in root.findall(prefix + "key")}
    names = {key.get("id", ""): name for key, name in keys.items()}
    graphs = list(graph.iter(prefix + "graph"))
    nodes, edges = (
        [*itertools.chain(*(each.findall(prefix + tag) for each in graphs))]
        for tag in ("node", "edge")
    )
    data = xml.skeleton(nodes, edges)

    def columns(kind: str, elements: Sequence[Element], size: int) -> Columns:
        found = _texts(elements, size, prefix, names, data.notes)
        declared = [
            (name, key.get("attr.type", "string"), key.findtext("{*}default"))
            for key, name in keys.items()
            if (scope := key.get("for", "all")) in (kind, "all")
            and "yfiles.type" not in key.attrib
            and (scope == kind or name in found or key.find("{*}default") is not None)
        ]
        return xml.declared_columns(found, size, declared)

    data.vertex = columns("node", nodes, len(data.keys))
    data.edge = data.merged(columns("edge", edges, len(edges)), xml.edge_ids(edges))
    data.graph = columns("graph", [graph], 1)
    data.directed = graph.get("edgedefault") != "undirected"
    stated = xml.markup(edges, "directed").is_in(["true", "1"])
    data.set_directions(stated.fill_null(data.directed))
    if graphs[1:]:
        data.notes.append("The graph has nested graphs. They are read as one flat graph.")
    if prefix + "port" in tags:
        data.notes.append("The ports of nodes are left out.")
    return data


def _texts(
    elements: Sequence[Element], size: int, prefix: str, names: Mapping[str, str], notes: list[str]
) -> Columns:
    """The text in the elements' <data>, by the names of its keys."""
    tag = prefix + "data"
    owned = [element.findall(tag) for element in elements]
    items = list(itertools.chain.from_iterable(owned))
    if any(map(len, items)):
        notes += [_NESTED] * (_NESTED not in notes)
        padding = [dict[str, str]()] * (size - len(elements))
        return values.typed(values.by_name(_of_yed(elements, prefix, names) + padding), notes)
    keys = xml.markup(items, "key")
    for key in keys.filter(~keys.is_in(list(names)).fill_null(False)).head(1):
        raise KiteboxesError(f"It has data for the key {key!r}, which it does not declare.")
    cells = pl.DataFrame(
        {
            "name": keys.replace(names),
            "row": np.repeat(np.arange(len(owned)), np.fromiter(map(len, owned), int)),
            "text": pl.Series([item.text for item in items], dtype=pl.String).fill_null(""),
        }
    )
    groups = cells.partition_by("name", as_dict=True)
    values.require_cells(len(groups), size)
    return {
        n: group["text"].gather(first_rows(group["row"], size)) for (n,), group in groups.items()
    }


def _of_yed(
    elements: Sequence[Element], prefix: str, names: Mapping[str, str]
) -> list[dict[str, str]]:
    from networkx.readwrite.graphml import GraphMLReader

    reader = GraphMLReader()
    reader.NS_GRAPHML = prefix[1:-1]
    as_text = {key: {"name": name, "type": str} for key, name in names.items()}
    return [reader.decode_data_elements(as_text, element) for element in elements]


def write(data: GraphData) -> Lines:
    yield xml.DECLARATION
    yield f'<graphml xmlns="{NAMESPACE}">'
    values: dict[str, list[Piece]] = {"graph": [], "node": [], "edge": []}
    for kind, columns in zip(values, [data.graph, data.vertex, data.edge], strict=True):
        for number, (name, column) in enumerate(columns.items()):
            key = f"{kind[0]}{number}"
            described = (
                f'attr.name="{xml.escaped_name(name)}" attr.type="{xml.type_name(column.dtype)}"'
            )
            yield f'<key id="{key}" for="{kind}" {described}/>'
            values[kind].append(
                optional(f'<data key="{key}">', xml.escaped(column, name), "</data>")
            )
    direction = "directed" if data.directed else "undirected"
    keys = xml.escaped(data.keys, ID)
    src, dst = keys.gather(data.src), keys.gather(data.dst)
    yield joined(f'<graph edgedefault="{direction}">', *values["graph"])
    yield joined('<node id="', keys, '">', *values["node"], "</node>")
    yield joined('<edge source="', src, '" target="', dst, '">', *values["edge"], "</edge>")
    yield "</graph>\n</graphml>"
