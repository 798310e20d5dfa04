"""GEXF. NetworkX decodes each element, but builds no graph: it would merge and reorder edges."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

import polars as pl

from kiteboxes.kernels.graph_io import xml
from kiteboxes.kernels.graph_io.data import ID, WEIGHT, Columns, GraphData, counting
from kiteboxes.kernels.graph_io.lines import Lines, Piece, joined, optional
from kiteboxes.kernels.graph_io.sources import Source
from kiteboxes.kernels.graph_io.values import by_name, typed

NAMESPACE = "http://www.gexf.net/1.2draft"
_OWN_FIELDS = ["label", "kind", "pid", "start", "end", "timestamp", "timestamps", "intervals"]
_DRAWN = {
    "color": {c: f"viz_color_{c}" for c in "rgba"},
    "position": {c: f"viz_position_{c}" for c in "xyz"},
    "size": {"value": "viz_size"},
}
_LEFT_OUT = {
    ".//{*}node/{*}nodes": "The graph has nested nodes. They are read as one flat graph.",
    ".//{*}attvalue[@timestamp]": "The timestamps of changing values are left out.",
    ".//{*}spell[@timestamp]": "The timestamps of spells are left out.",
}


def read(source: Source) -> GraphData:
    root, prefix = xml.parse(source.raw(), "gexf")
    graph = xml.only_graph(root)
    reader = _text_reader(root, prefix[1:-1])
    nodes, edges = list(graph.iter(prefix + "node")), list(graph.iter(prefix + "edge"))
    stated = xml.markup(edges, "source", "target", "id", "type", WEIGHT)
    data = xml.skeleton(xml.markup(nodes, "id")["id"], stated)

    def columns(kind: str, elements: Sequence[Element], size: int) -> Columns:
        declared = [
            (item, item.get("title", item.get("id", "")), group.get("mode"))
            for group in graph.iterfind(f"{{*}}attributes[@class='{kind}']")
            for item in group.iterfind("{*}attribute")
        ]
        keys = {"weight": {"title": WEIGHT, "type": "text", "mode": "dynamic"}} | {
            item.get("id"): {"title": name, "type": "text", "mode": mode}
            for item, name, mode in declared
        }
        padding: list[dict[str, Any]] = [{}] * (size - len(elements))
        records = [_with_named_times(reader.decode_attr_elements(keys, e)) for e in elements]
        types = [
            (name, item.get("type", "string"), item.findtext("{*}default"))
            for item, name, _ in declared
        ]
        own = typed(by_name([_own_fields(reader, e) for e in elements] + padding), data.notes)
        if kind == "edge" and not (weights := stated[WEIGHT]).is_null().all():
            own[WEIGHT] = xml.converted(WEIGHT, weights, pl.Float64)
        found = typed(by_name(records + padding), data.notes)
        return data.merged(xml.declared_columns(found, size, types), own)

    data.vertex = columns("node", nodes, len(data.keys))
    data.edge = data.merged(columns("edge", edges, len(edges)), xml.edge_ids(stated["id"]))
    data.directed = graph.get("defaultedgetype") == "directed"
    data.set_directions((stated["type"] == "directed").fill_null(data.directed))
    data.notes += [note for path, note in _LEFT_OUT.items() if graph.find(path) is not None]
    return data


def _text_reader(root: Element, namespace: str) -> Any:
    """NetworkX's reader for any version, set to leave values and times as they are written."""
    from networkx.readwrite.gexf import GEXFReader

    reader = GEXFReader()
    drawn = (e.tag[1:].partition("}")[0] for e in root.iter() if "/viz}" in e.tag)
    reader.NS_GEXF, reader.NS_VIZ = namespace, next(drawn, f"{namespace}/viz")
    reader.python_type["text"], reader.timeformat = lambda text: text, "text"
    return reader


def _own_fields(reader: Any, element: Element) -> dict[str, Any]:
    fields = {name: value for name, value in element.items() if name in _OWN_FIELDS}
    if len(element):
        for add in (reader.add_viz, reader.add_parents, reader.add_spells):
            add(fields, element)
    return fields


def _with_named_times(record: dict[str, Any]) -> dict[str, Any]:
    """A value that changes over time is a list of structs."""
    for name, value in record.items():
        if isinstance(value, list):
            record[name] = [{"value": v, "start": a or "", "end": b or ""} for v, a, b in value]
    return record


def write(data: GraphData) -> Lines:
    yield xml.DECLARATION
    yield f'<gexf xmlns="{NAMESPACE}" xmlns:viz="{NAMESPACE}/viz" version="1.2">'
    yield f'<graph defaultedgetype="{"directed" if data.directed else "undirected"}">'
    bodies: dict[str, list[Piece]] = {}
    for kind, columns in {"node": data.vertex, "edge": data.edge}.items():
        fields: list[Piece] = []
        values: list[Piece] = []
        yield f'<attributes class="{kind}">'
        for number, (name, column) in enumerate(columns.items()):
            text, type_name = xml.escaped(column, name), xml.type_name(column.dtype)
            is_label = name == "label" and type_name == "string"
            is_weight = name == WEIGHT and kind == "edge" and column.dtype.is_numeric()
            if is_label or is_weight:
                fields.append(optional(f' {name}="', text, '"'))
                # Only a declaration keeps an integer's type, or an attribute without values.
                if type_name != "long" and not column.is_null().all():
                    continue
            yield f'<attribute id="{number}" title="{xml.escaped_name(name)}" type="{type_name}"/>'
            values.append(optional(f'<attvalue for="{number}" value="', text, '"/>'))
        yield "</attributes>"
        if values:
            values = ["<attvalues>", *values, "</attvalues>"]
        bodies[kind] = [*fields, ">", *values, *_drawn(columns), f"</{kind}>"]
    keys = xml.escaped(data.keys, ID)
    ends = '" source="', keys.gather(data.src), '" target="', keys.gather(data.dst)
    yield "<nodes>"
    yield joined('<node id="', keys, '"', *bodies["node"])
    yield "</nodes>\n<edges>"
    yield joined('<edge id="', counting(len(data.src)), *ends, '"', *bodies["edge"])
    yield "</edges>\n</graph>\n</gexf>"


def _drawn(columns: Columns) -> list[Piece]:
    """The elements that Gephi draws by, from the attributes that reading them gives."""
    elements: list[Piece] = []
    for tag, names in _DRAWN.items():
        if all(name in columns and columns[name].dtype.is_numeric() for name in names.values()):
            fields = [joined(f' {key}="', columns[name], '"') for key, name in names.items()]
            elements.append(optional(f"<viz:{tag}", *fields, "/>"))
    return elements
