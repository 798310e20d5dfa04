"""GraphML. NetworkX only decodes yEd's markup: its graphs would merge and reorder edges."""

import itertools
import operator
from collections.abc import Mapping, Sequence, Sized
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import first_rows
from kiteboxes.kernels.compiled import Array
from kiteboxes.kernels.graph_io import values, xml
from kiteboxes.kernels.graph_io.data import ID, Columns, GraphData, counting
from kiteboxes.kernels.graph_io.lines import Lines, Piece, joined, optional
from kiteboxes.kernels.graph_io.sources import Source

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_NESTED = "Of data that is itself XML, only yEd's labels, shapes and places are read."
MEMORY_PER_BYTE = 8
"""Of a file whose elements are taken out of the tree as they are read."""
_MARKUP = {"node": ["id"], "edge": ["source", "target", "id", "directed"], "graph": []}
_CELLS = {"name": pl.String, "row": pl.Int64, "text": pl.String}
_TAG, _TEXT = operator.attrgetter("tag"), operator.attrgetter("text")


class _Items:
    """The elements of one kind, as tables of their XML attributes and of their <data>."""

    def __init__(self, kind: str) -> None:
        self._kind, self._count = kind, 0
        self.markup: list[pl.DataFrame] = []
        self._by_key = [pl.DataFrame(schema=_CELLS)]
        self._by_name: list[pl.DataFrame] = []

    def add(self, elements: Sequence[Element], items: Sequence[Element], sizes: Array) -> None:
        """`items` are the <data> of all, and `sizes` says how many each has."""
        rows = np.repeat(np.arange(self._count, self._count + len(elements)), sizes)
        texts = pl.Series(list(map(_TEXT, items)), dtype=pl.String)
        keys = xml.markup(items, "key")["key"]
        self._by_key.append(pl.DataFrame({"name": keys, "row": rows, "text": texts}))
        self.markup.append(xml.markup(elements, *_MARKUP[self._kind]))
        self._count += len(elements)

    def add_rest(
        self, elements: Sequence[Element], prefix: str, names: Mapping[str, str], notes: list[str]
    ) -> None:
        owned = [element.findall(prefix + "data") for element in elements]
        if any(map(len, itertools.chain.from_iterable(owned))):
            notes += [_NESTED] * (_NESTED not in notes)
            records = enumerate(_of_yed(elements, prefix, names), self._count)
            cells = [(name, row, text) for row, record in records for name, text in record.items()]
            self._by_name.append(pl.DataFrame(cells, _CELLS, orient="row"))
            owned = [[]] * len(elements)
        self.add(elements, list(itertools.chain.from_iterable(owned)), _sizes(owned))

    def texts(self, size: int, names: Mapping[str, str]) -> Columns:
        """The text in the <data>, by the names of its keys."""
        cells = pl.concat(self._by_key)
        for key in cells["name"].unique(maintain_order=True):
            if key not in names:
                raise KiteboxesError(f"It has data for the key {key!r}, which it does not declare.")
        cells = cells.with_columns(pl.col("name").replace(names), pl.col("text").fill_null(""))
        groups = pl.concat([cells, *self._by_name]).partition_by("name", as_dict=True)
        values.require_cells(len(groups), size)
        return {
            name: group["text"]
            if group["row"].equals(counting(size))
            else group["text"].gather(first_rows(group["row"], size))
            for (name,), group in groups.items()
        }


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
    keys = {key: key.get("attr.name", key.get("id", "")) for key in root.findall(prefix + "key")}
    names = {key.get("id", ""): name for key, name in keys.items()}
    graphs, notes = list(graph.iter(prefix + "graph")), list[str]()
    for kind, items in harvest.items.items():
        rest = [*itertools.chain(*(each.findall(prefix + kind) for each in graphs))]
        items.add_rest([graph] if kind == "graph" else rest, prefix, names, notes)
    nodes, edges = (pl.concat(harvest.items[kind].markup) for kind in ("node", "edge"))
    data = xml.skeleton(nodes["id"], edges)
    data.notes += notes

    def columns(kind: str, size: int) -> Columns:
        found = harvest.items[kind].texts(size, names)
        declared = [
            (name, key.get("attr.type", "string"), key.findtext("{*}default"))
            for key, name in keys.items()
            if (scope := key.get("for", "all")) in (kind, "all")
            and "yfiles.type" not in key.attrib
            and (scope == kind or name in found or key.find("{*}default") is not None)
        ]
        return xml.declared_columns(found, size, declared)

    data.vertex = columns("node", len(data.keys))
    data.edge = data.merged(columns("edge", len(edges)), xml.edge_ids(edges["id"]))
    data.graph = columns("graph", 1)
    data.directed = graph.get("edgedefault") != "undirected"
    data.set_directions(edges["directed"].is_in(["true", "1"]).fill_null(data.directed))
    if graphs[1:]:
        data.notes.append("The graph has nested graphs. They are read as one flat graph.")
    if prefix + "port" in tags:
        data.notes.append("The ports of nodes are left out.")
    return data


def _sizes(parents: Sequence[Sized]) -> Array:
    return np.fromiter(map(len, parents), int, len(parents))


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
