"""GraphML. NetworkX decodes each element, but builds no graph: it would merge and reorder edges."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph_io import xml
from kiteboxes.kernels.graph_io.data import ID, Columns, GraphData
from kiteboxes.kernels.graph_io.lines import Lines, Piece, joined, optional

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_LEFT_OUT = {
    ".//{*}node/{*}graph": "The graph has nested graphs. They are read as one flat graph.",
    ".//{*}port": "The ports of nodes are left out.",
    ".//{*}data/*": "Of data that is itself XML, only yEd's labels, shapes and places are read.",
}


def read(content: bytes) -> GraphData:
    from networkx.readwrite.graphml import GraphMLReader

    root, namespace = xml.parse(content, "graphml")
    graph = xml.only_graph(root)
    if graph.find(".//{*}hyperedge") is not None:
        raise KiteboxesError("It has hyperedges, and an edge here has exactly two ends.")
    reader = GraphMLReader()
    reader.NS_GRAPHML = namespace
    keys = {key: key.get("attr.name", key.get("id", "")) for key in root.findall("{*}key")}
    as_text = {key.get("id"): {"name": name, "type": str} for key, name in keys.items()}
    graphs = [graph, *graph.iterfind(".//{*}graph")]
    nodes = [node for each in graphs for node in each.iterfind("{*}node")]
    edges = [edge for each in graphs for edge in each.iterfind("{*}edge")]
    data = xml.skeleton(nodes, edges)

    def columns(kind: str, elements: Sequence[Element], size: int) -> Columns:
        records = [reader.decode_data_elements(as_text, element) for element in elements]
        used = {name for record in records for name in record}
        declared = [
            (name, key.get("attr.type", "string"), key.findtext("{*}default"))
            for key, name in keys.items()
            if (scope := key.get("for", "all")) in (kind, "all")
            and "yfiles.type" not in key.attrib
            and (scope == kind or name in used or key.find("{*}default") is not None)
        ]
        return xml.declared_columns(records + [{}] * (size - len(records)), declared, data.notes)

    data.vertex = columns("node", nodes, len(data.keys))
    data.edge = data.merged(columns("edge", edges, len(edges)), xml.edge_ids(edges))
    data.graph = columns("graph", [graph], 1)
    data.directed = graph.get("edgedefault") != "undirected"
    stated = xml.markup(edges, "directed").is_in(["true", "1"])
    data.set_directions(stated.fill_null(data.directed))
    data.notes += [note for path, note in _LEFT_OUT.items() if graph.find(path) is not None]
    return data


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
