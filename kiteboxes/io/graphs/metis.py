"""METIS: a header, then a line for each vertex that lists its neighbors.

Polars reads it, because NetworKit's reader drops vertex weights and checks nothing.
"""

import re

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import (
    BLANKS,
    TEXT,
    decode_lines,
    numbered_lines,
    refuse_lines,
    split_fields,
)
from kiteboxes.io.graphs.data import WEIGHT, GraphData, counting
from kiteboxes.io.graphs.lines import Lines, joined
from kiteboxes.io.graphs.sources import Source
from kiteboxes.kernels.columns.parts import as_lists
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_VERTEX = 32
_HEADER = r"^([0-9]+)\s+([0-9]+)(?:\s+([01]{1,3})(?:\s+([0-9]{1,3}))?)?$"
_SRC, _DST, _TEXT, _WORDS = pl.col("src"), pl.col("dst"), pl.col(TEXT), pl.col("words")


def read(source: Source) -> GraphData:
    text = decode_lines(source.utf8())
    found = numbered_lines(text).filter(~_TEXT.str.starts_with("%")).filter((_TEXT != "").cum_max())
    if found.is_empty():
        raise KiteboxesError("It has no header line.")
    cause = "It should be the numbers of vertices and edges, and perhaps a format code such as 011."
    refuse_lines(found.head(1), (~_TEXT.str.contains(_HEADER), cause))
    header = re.match(_HEADER, found[TEXT][0])
    assert header
    size, edge_count = int(header[1]), int(header[2])
    has_sizes, has_weights, has_edge_weights = (c == "1" for c in (header[3] or "").zfill(3))
    count = max(1, int(header[4] or 1)) * has_weights
    names = [WEIGHT] if count == 1 else [f"{WEIGHT}_{i + 1}" for i in range(count)]
    names = ["size"] * has_sizes + names
    require_memory(size * BYTES_PER_VERTEX, f"A graph of {size:,} vertices")
    # Editors drop empty lines at the end. If those vertices had edges, the checks below say so.
    rows, rest = found.slice(1, size), found.slice(1 + size)
    if names and len(rows) < size:
        raise KiteboxesError(f"It announces {size:,} vertices, but has lines for {len(rows):,}.")
    refuse_lines(rest, (_TEXT != "", f"It should be empty, after all {size:,} vertices."))
    rows = _with_numbers(rows, text).with_columns(src=counting(len(rows)))
    step, spare = 1 + has_edge_weights, _WORDS.list.len().cast(pl.Int64) - len(names)
    listed = [*names, "neighbors, each with a weight" if has_edge_weights else "neighbors"]
    cause = f"It should be a list of {', '.join(listed)}."
    refuse_lines(rows, ((spare < 0) | (spare % step != 0), cause))
    vertex = {name: rows["words"].list.get(i) for i, name in enumerate(names)}
    flat = rows.select(_SRC, _WORDS.list.slice(len(names)))
    flat = flat.explode("words", empty_as_null=False)
    arcs = flat.gather_every(step).select(_SRC, dst=_WORDS - 1)
    if has_edge_weights:
        arcs = arcs.with_columns(weight=flat["words"].gather_every(2, 1))
    edges = _edges(arcs, size)
    if len(edges) != edge_count:
        raise KiteboxesError(f"It announces {edge_count:,} edges, but lists {len(edges):,}.")
    edge = edges.drop("src", "dst").to_dict()
    return GraphData(counting(size, 1), edges["src"], edges["dst"], False, vertex, edge)


def _with_numbers(rows: pl.DataFrame, text: str) -> pl.DataFrame:
    """Adds `words`: integers, as the format demands, or floats, which some programs write."""
    for dtype in (pl.Int64, pl.Float64):
        words = split_fields(BLANKS, text).cast(pl.List(dtype), strict=False)
        typed = rows.lazy().with_columns(words=words).collect(engine="streaming")
        if dtype == pl.Int64 and not typed["words"].explode(empty_as_null=False).has_nulls():
            return typed
    has_word = _WORDS.list.drop_nulls().list.len() < _WORDS.list.len()
    is_rounded = _TEXT.str.contains(r"(^|\s)[0-9]{16,}(\s|$)")
    too_long = "Among fractions, its integer is too long."
    refuse_lines(typed, (has_word, "It should be only numbers."), (is_rounded, too_long))
    return typed


def _edges(arcs: pl.DataFrame, size: int) -> pl.DataFrame:
    """Each edge once. Both of its ends must list it."""
    unknown = ~_DST.is_between(0, size - 1) | (_DST % 1 != 0)
    for src, dst, *_ in arcs.filter(unknown).head(1).rows():
        raise KiteboxesError(f"Vertex {src + 1} lists {dst + 1}, but they run from 1 to {size}.")
    arcs = arcs.cast({"dst": pl.Int64})
    rest = arcs.columns[2:]
    forth = arcs.filter(_SRC < _DST).select((_SRC * size + _DST).alias("pair"), *rest)
    back = arcs.filter(_SRC > _DST).select((_DST * size + _SRC).alias("pair"), *rest)
    if not forth.sort(forth.columns).equals(back.sort(back.columns)):
        both = pl.concat([forth.with_columns(side=1), back.with_columns(side=-1)])
        odd = both.filter(pl.col("side").sum().over(forth.columns) != 0)
        a, b = divmod(odd["pair"][0], size)
        raise KiteboxesError(f"Vertices {a + 1} and {b + 1} disagree on the edge between them.")
    return arcs.filter(_SRC <= _DST)


def write(data: GraphData) -> Lines:
    size, edges = len(data.keys), _simple_edges(data)
    pair = pl.col("pair")
    arcs = pl.concat([edges, edges.with_columns(pair % size * size + pair // size)]).sort("pair")
    weight = [joined(" ", arcs[WEIGHT])] if data.edge else []
    words = joined(arcs["pair"] % size + 1, *weight)
    starts = np.searchsorted(arcs["pair"].to_numpy(), np.arange(size + 1) * size)
    text = as_lists(words, starts).list.join(" ")
    if data.vertex:
        text = joined(_integer_weights(data.vertex[WEIGHT], "vertex", 0), " ", text)
    code = f" 0{int(bool(data.vertex))}{int(bool(data.edge))}" if data.vertex or data.edge else ""
    yield f"{size} {len(edges)}{code}"
    yield text


def _simple_edges(data: GraphData) -> pl.DataFrame:
    """Each `pair` of vertices once. An edge and its reverse are one, if their weights agree."""

    def refuse(fault: str, pairs: pl.Series) -> None:
        for pair in pairs.head(1):
            a, b = (data.keys[end] for end in divmod(pair, len(data.keys)))
            raise KiteboxesError(f"METIS cannot hold {fault}. See the edge from {a!r} to {b!r}.")

    arcs = data.pairs(data.directed)
    refuse("loops. Discard loop edges first", arcs.filter(data.src == data.dst))
    arcs = arcs.sort()
    refuse("parallel edges. Merge them first", arcs.filter(arcs.diff() == 0))
    edges = pl.DataFrame({"pair": data.pairs(directed=False)})
    if (weights := data.full_weights("METIS")) is not None:
        edges = edges.with_columns(weight=_integer_weights(weights, "edge", 1))
    edges = edges.sort("pair").filter(pl.any_horizontal(pl.all().diff().ne_missing(0)))
    unequal = edges["pair"].filter(edges["pair"].diff() == 0)
    refuse("an edge and its reverse, unless they weigh the same", unequal)
    return edges


def _integer_weights(weights: pl.Series, noun: str, least: int) -> pl.Series:
    whole = weights.cast(pl.Int64, strict=False)
    if len(unfit := weights.filter(~((whole == weights) & (whole >= least)).fill_null(False))):
        raise KiteboxesError(
            f"In METIS each {noun} weight is a whole number of at least {least}, not {unfit[0]}."
        )
    return whole
