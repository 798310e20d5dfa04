"""Random weighted multigraphs, and what NetworkX should make of them."""

import networkx as nx
import polars as pl
from hypothesis import assume
from hypothesis import strategies as st

from tests.graphs import graph, multigraphs

directions = st.sampled_from(["outgoing edges", "incoming edges", "all edges"])


@st.composite
def weighted_multigraphs(draw, weights=(0.5, 1.0, 1.5, 2.0, 3.0, None)):
    """(size, edges, weights). The weights add up exactly, so paths tie."""
    size, edges = draw(multigraphs())
    drawn = [draw(st.sampled_from(weights)) for _ in edges]
    assume(set(drawn) != {None})
    return size, edges, drawn


def weighted(ws, size, edges, weights):
    return graph(ws, size, edges, edge={"w": pl.Series(weights, dtype=pl.Float64)})


def simple(size, edges, weights=None, *, direction="all edges", merge=min, loops=False):
    """A NetworkX graph with one edge per pair, whose `weight` is 1 or merges the given ones."""
    result = nx.empty_graph(size, nx.Graph if direction == "all edges" else nx.DiGraph)
    for i, (u, v) in enumerate(edges):
        if direction == "incoming edges":
            u, v = v, u
        if (weight := 1 if weights is None else weights[i]) is not None and (loops or u != v):
            if weights is not None and result.has_edge(u, v):
                weight = merge([weight, result[u][v]["weight"]])
            result.add_edge(u, v, weight=weight)
    return result


def in_order(by_vertex):
    return [by_vertex[vertex] for vertex in range(len(by_vertex))]
