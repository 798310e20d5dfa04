"""GraphML, as the schema has it and as Gephi, Neo4j, NetworkX and yEd depart from that."""

import itertools
import operator
from collections.abc import Iterator, Sequence, Sized
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graphs import declared, xml
from kiteboxes.io.graphs.data import ID, NETWORKX_KEY, Columns, GraphData, counting
from kiteboxes.io.graphs.declared import CELLS, Declared
from kiteboxes.io.graphs.lines import Lines, Piece, joined, optional
from kiteboxes.io.graphs.sources import Source
from kiteboxes.runtime.compiled import Array

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_NESTED = "Of data that is itself XML, only yEd's labels, shapes and places are read."
MEMORY_PER_BYTE = 8
"""Of a file whose elements are taken out of the tree as they are read."""
_MARKUP = {
    "node": ["id", "labels"],
    "edge": ["source", "target", "id", "directed", "type", "label"],
    "graph": [],
}
_TYPE_MARKUP = {"node": "labels", "edge": "label"}
"""Where Neo4j and TinkerPop 2 have the types, with or without <data> that repeats them."""
_ELEMENTS = {"graph", "node", "edge", "data", "key", "desc", "port"}
_TAG, _TEXT = operator.attrgetter("tag"), operator.attrgetter("text")


class _Items:
    """The elements of one kind, as tables of their XML attributes and of their <data>."""

    def __init__(self, kind: str) -> None:
        self._kind, self._count = kind, 0
        self.markup: list[pl.DataFrame] = []
        self._by_key = [pl.DataFrame(schema=CELLS)]
        self._drawn = pl.DataFrame(schema=CELLS)

    def add(self, elements: Sequence[Element], items: Sequence[Element], sizes: Array) -> None:
        """`items` are the <data> of all, and `sizes` says how many each has."""
        rows = np.repeat(np.arange(self._count, self._count + len(elements)), sizes)
        texts = pl.Series(list(map(_TEXT, items)), dtype=pl.String)
        keys = xml.markup(items, "key")["key"]
        self._by_key.append(pl.DataFrame({"name": keys, "row": rows, "text": texts}))
        self.markup.append(xml.markup(elements, *_MARKUP[self._kind]))
        self._count += len(elements)

    def add_rest(self, elements: Sequence[Element], prefix: str, notes: list[str]) -> None:
        owned = [element.findall(prefix + "data") for element in elements]
        if any(map(len, itertools.chain.from_iterable(owned))):
            notes += [_NESTED] * (_NESTED not in notes)
            cells = [
                (name, row, text)
                for row, items in enumerate(owned, self._count)
                for item in filter(len, items)
                for name, text in _of_yed(item)
            ]
            self._drawn = pl.DataFrame(cells, CELLS, orient="row")
            owned = [[item for item in items if not len(item)] for items in owned]
        self.add(elements, list(itertools.chain.from_iterable(owned)), _sizes(owned))

    def columns(self, size: int, keys: Sequence[Element], notes: list[str]) -> Columns:
        cells = pl.concat(self._by_key)
        if cells["name"].has_nulls():
            raise KiteboxesError("A <data> lacks its `key`.")
        used = cells["name"].unique(maintain_order=True).to_list()
        own = _keys_for(self._kind, keys, used)
        names = {key.get("id", ""): _name(key) for key in own}
        if undeclared := [key for key in used if key not in names]:
            listed = ", ".join(map(repr, undeclared[:10]))
            notes.append(
                f"These {self._kind} attributes have no <key>, so they are text: {listed}."
            )
        if drawing := [key.get("id") for key in own if _is_drawing(key)]:
            cells = cells.filter(~pl.col("name").is_in(drawing))
        cells = cells.with_columns(pl.col("name").replace(names), pl.col("text").fill_null(""))
        types = [
            Declared(
                _name(key),
                key.get("attr.type", "string"),
                key.findtext("{*}default") if _is_for(self._kind, key) else None,
                _is_for(self._kind, key),
            )
            for key in own
            if not _is_drawing(key)
        ]
        if self._drawn.height:
            cells = pl.concat([cells, self._drawn]).sort("row", maintain_order=True)
            types += [
                Declared(n, "double", binding=False) for n in "xy" if n in self._drawn["name"]
            ]
        found = declared.columns(cells, size, types, notes)
        if (name := _TYPE_MARKUP.get(self._kind)) and name not in found:
            written = pl.concat([part[name] for part in self.markup])
            if written.count():
                found[name] = written.extend_constant(None, size - len(written))
        return found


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


class _Harvest:
    """Takes plain nodes and edges out of the growing tree, which is 20 times their text's size."""

    def __init__(self) -> None:
        self.items = {kind: _Items(kind) for kind in _MARKUP}
        self._graph: Element | None = None
        self._left = 0
        """How many of the graph's first children are neither nodes nor edges."""
        self._plain = True
        """After the first element that is not, all stay in the tree, and so keep their order."""

    def __call__(self, root: Element) -> bool:
        prefix, graph = xml.prefix_of(root), root[-1] if len(root) else root
        if self._graph is None and graph.tag == prefix + "graph":
            self._graph = graph
        if not self._plain or graph is not self._graph:
            return False
        closed = graph[self._left : -1]
        bags = {prefix + kind: Element(kind) for kind in ("node", "edge")}
        others = Element("others")
        for tag, run in itertools.groupby(closed, _TAG):
            bags.get(tag, others).extend(list(run))
        found = []
        for bag in filter(len, bags.values()):
            elements, items = bag[:], list(bag.iter(prefix + "data"))
            sizes = _sizes(elements)
            if sizes.sum() != len(items) or len(list(bag.iter())) != 1 + len(bag) + len(items):
                self._plain = False
                return False
            found.append((bag.tag, elements, items, sizes))
        for kind, elements, items, sizes in found:
            self.items[kind].add(elements, items, sizes)
        graph[self._left : -1] = others[:]
        self._left += len(others)
        return len(others) < len(closed) / 2


def read(source: Source) -> GraphData:
    root, prefix = xml.parse(source.raw(MEMORY_PER_BYTE), "graphml", harvest := _Harvest())
    graph = xml.only_graph(root)
    tags = set(map(_TAG, graph.iter()))
    if prefix + "hyperedge" in tags:
        raise KiteboxesError("It has hyperedges, and an edge here has exactly two ends.")
    if prefix + "locator" in tags:
        raise KiteboxesError("Part of its graph is in another file, which a <locator> names.")
    graphs, notes = list(graph.iter(prefix + "graph")), list[str]()
    rest = {
        kind: [element for each in graphs for element in each.findall(prefix + kind)]
        for kind in ("node", "edge")
    }
    parents = [root, *graphs, *rest["node"], *rest["edge"]]
    xml.require_known(itertools.chain.from_iterable(parents), prefix, _ELEMENTS)
    if any(len(rest[kind]) < sum(1 for _ in root.iter(prefix + kind)) for kind in rest):
        raise KiteboxesError("It has a <node> or an <edge> that is not directly in a <graph>.")
    directed = xml.direction(graph.get("edgedefault"), True)
    for inner in graphs[1:]:
        for edge in inner.iterfind(prefix + "edge"):
            edge.attrib.setdefault(
                "directed", str(xml.direction(inner.get("edgedefault"), directed))
            )
    for kind, items in harvest.items.items():
        items.add_rest(rest.get(kind, [graph]), prefix, notes)
    nodes, edges = (pl.concat(harvest.items[kind].markup) for kind in ("node", "edge"))
    data = xml.skeleton(nodes["id"], edges)
    data.notes += notes
    keys = list(root.iter(prefix + "key"))
    data.vertex, data.edge, data.graph = (
        items.columns(size, keys, data.notes)
        for items, size in zip(harvest.items.values(), [len(data.keys), len(edges), 1], strict=True)
    )
    data.edge = data.merged(data.edge, xml.edge_ids(edges["id"]))
    data.directed = directed
    data.set_directions(_directions(edges).fill_null(directed))
    if graphs[1:]:
        data.notes.append("The graph has nested graphs. They are read as one flat graph.")
    if prefix + "port" in tags:
        data.notes.append("The ports of nodes are left out.")
    return data


def _directions(edges: pl.DataFrame) -> pl.Series:
    """Null for an edge that does not say. Gephi writes `type` in place of `directed`."""
    stated = declared.parsed("directed", edges["directed"], "boolean")
    as_type = edges["type"].replace_strict(xml.DIRECTIONS, default=None, return_dtype=pl.Boolean)
    return stated.fill_null(as_type)


def _sizes(parents: Sequence[Sized]) -> Array:
    return np.fromiter(map(len, parents), int, len(parents))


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
