"""Reading and writing graph files, beside the quickest library that knows each format."""

import argparse
import functools
import tempfile
from pathlib import Path

import igraph
import networkx
import polars as pl
import scipy.io

from benchmarks.comparison import Bench, compare
from kiteboxes.kernels import networkit_graph
from kiteboxes.kernels.graph_io.files import FORMATS

nk = networkit_graph.load()

PEERS = {
    "graphml": (50, "igraph", igraph.Graph.Read_GraphML, igraph.Graph.write_graphml),
    "gexf": (50, "NetworkX", networkx.read_gexf, networkx.write_gexf),
    "gml": (50, "igraph", igraph.Graph.Read_GML, igraph.Graph.write_gml),
    "pajek": (10, "igraph", igraph.Graph.Read_Pajek, igraph.Graph.write_pajek),
    "matrix_market": (
        1,
        "SciPy",
        functools.partial(scipy.io.mmread, spmatrix=False),
        lambda matrix, path: scipy.io.mmwrite(path, matrix),
    ),
    "metis": (
        1,
        "NetworKit",
        nk.graphio.METISGraphReader().read,
        nk.graphio.METISGraphWriter().write,
    ),
}
"""For each format: by what the size is divided, the peer, its reader and its writer."""


def race(name: str, writing: bool, bench: Bench) -> None:
    fraction, peer, read, write = PEERS[name]
    bench.edges //= fraction
    road = bench.graph("road")
    unused = ["src", "dst", "kind"] + ["weight"] * (name == "metis")
    graph = road.discard_edge_attributes(name=unused).compute()
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (str(Path(folder, n + FORMATS[name].extensions[0])) for n in "ab")
        if writing:
            bench.ours(graph.export_graph(ours).compute)
            held = read(ours)
            bench.peer(peer, lambda: write(held, theirs))
        else:
            graph.export_graph(ours).compute()
            found = bench.ours(lambda: bench.ws.import_graph(ours).compute())
            bench.peer(peer, lambda: read(ours))
            assert found.counts()["vertices"] == graph.counts()["vertices"]


def run(options: argparse.Namespace) -> pl.DataFrame:
    cases = []
    for name, (fraction, *_) in PEERS.items():
        for verb in ("Import", "Export"):
            cases.append(case := functools.partial(race, name, verb == "Export"))
            case.__name__ = f"{verb.lower()}_{name}"
            case.__doc__ = f"{verb} {FORMATS[name].title}" + f", 1/{fraction} size" * (fraction > 1)
    return compare(cases, options)
