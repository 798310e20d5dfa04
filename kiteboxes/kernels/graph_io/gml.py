"""GML, read by NetworkX."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph_io import lines, objects
from kiteboxes.kernels.graph_io.data import Columns, GraphData, unused
from kiteboxes.kernels.graph_io.lines import Lines, joined, optional

RESERVED = {
    "graph": {"node", "edge", "directed", "multigraph"},
    "vertex": {"id"},
    "edge": {"source", "target"},
}

_ASIDE = "_set_aside"
_MISREAD = re.compile(
    r'(?P<string>"[^"]*")|(?P<comment>#.*)|\b(?P<opening>graph|edge)\s*\['
    r"|\b(?P<special>key|directed|multigraph|self|(id|label|source|target)(?=\s+(NAN|INF)\b))\b"
    r"|\b(?P<constant>NaN|Inf)\b"
    r"|(?<![\w.])(?P<mantissa>\d+)(?=[eE][+-]?\d)"
)


def read(text: str) -> GraphData:
    import networkx

    try:
        graph = networkx.parse_gml(_as_multigraph(text).split("\n"), label=None)
        directed = bool(graph.graph.pop(f"directed{_ASIDE}", 0))
        graph.graph.pop(f"multigraph{_ASIDE}", None)
        edges = sorted(graph.edges(keys=True, data=True), key=lambda edge: edge[2])
        data = objects.from_records(
            {key: _restored(record) for key, record in graph.nodes(data=True)},
            [(src, dst, _restored(record)) for src, dst, _, record in edges],
            _restored(graph.graph),
        )
    except RecursionError:
        raise KiteboxesError("Its lists are nested too deeply.") from None
    data.directed = directed
    return data


def _as_multigraph(text: str) -> str:
    """The text as a directed multigraph whose edges are keyed by their place in the file.

    Only so does NetworkX keep undeclared parallel edges, their order, and which end is first.
    """
    places = itertools.count()

    def rewrite(found: re.Match[str]) -> str:
        match found.lastgroup, found[0]:
            case "string", string:
                return string.replace("\n", "&#10;")
            case "opening", opening:
                added = f"key {next(places)}" if opening[0] == "e" else "directed 1 multigraph 1"
                return f"{opening} {added} "
            case "special", name:  # It would take these for its own use, or make text of a NAN.
                return name + _ASIDE
            case "constant", constant:
                return constant.upper()
            case "mantissa", digits:  # It would take 1e-5 for the number 1 and then a key `e`.
                return f"{digits}.0"
        return ""

    return _MISREAD.sub(rewrite, text)


def _restored(record: Mapping[str, Any]) -> dict[str, Any]:
    """NetworkX reads the strings "()" and "[]" as empty sequences."""
    return {
        name.removesuffix(_ASIDE): str(value) if value in ((), []) else value
        for name, value in record.items()
    }


def legal_names(kind: str, names: list[str]) -> list[str]:
    """The names as GML keys: letters, digits and underscores, and none that it reserves."""
    reserved = RESERVED[kind] | {"NaN", "Inf"}
    legal: list[str] = []
    for name in names:
        key = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))
        legal.append(unused(key, {*reserved, *legal, *names} - ({name} - reserved)))
    return legal


def write(data: GraphData) -> Lines:
    """The keys must be integers, and the names legal."""
    keys = data.keys
    yield f"graph [\n  directed {int(data.directed)}"
    if data.has_parallel_edges():
        yield "  multigraph 1"
    if data.graph:
        yield joined(" ", *_pairs(data.graph))
    yield joined("  node [ id ", keys, *_pairs(data.vertex), " ]")
    src, dst = keys.gather(data.src), keys.gather(data.dst)
    yield joined("  edge [ source ", src, " target ", dst, *_pairs(data.edge), " ]")
    yield "]"


def _pairs(columns: Columns) -> list[pl.Series]:
    return [optional(f" {name} ", _written(column)) for name, column in columns.items()]


def _written(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        foreign = column.str.extract_all(r"[^\x00-\x7f]").explode().drop_nulls().unique()
        return joined(
            '"', lines.with_references(column, "".join(['&"', lines.CONTROLS, *foreign])), '"'
        )
    numbers = column.cast(pl.Int8) if column.dtype == pl.Boolean else column
    return lines.number_text(numbers, infinity="INF", nan="NAN")
