"""Each box over NetworKit beside a direct script, both from a Parquet file to the answer.

A script makes the plain call, on one thread where the box needs that to repeat for a seed. Each run
reads a few rows fewer than the last, so that the box never finds its graph already converted.
"""

import argparse
import itertools
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import networkit as nk
import numpy as np
import polars as pl
from networkit import centrality, community, generators, sparsification

import kiteboxes as kb
from benchmarks import data, peers
from benchmarks.comparison import FEWEST_EDGES, is_chosen
from benchmarks.pages import Row
from benchmarks.peers import DST, SRC

ALLOWED_RATIO, ALLOWED_SECONDS = 1.15, 0.05
CORE_NUMBERS = "result = nk.centrality.CoreDecomposition(G).run()"
_rows_fewer = itertools.count()


class Job(NamedTuple):
    title: str
    divisor: int
    ours: Callable[..., Any]
    script: Callable[..., Any]
    seeded: bool = False
    directed: bool = False
    indexed: bool = False
    shape: str | None = "communities, connected"
    """Without one, both sides get a number of edges to generate."""


def column(handle: kb.Handle, name: str = "x", table: str = "vertices") -> pl.DataFrame:
    return handle.to_polars(table, columns=[name])


def links(handle: kb.Handle) -> pl.DataFrame:
    return handle.to_polars("x.belongs_to", columns=["base_id", "segment_id"])


def edges(handle: kb.Handle) -> pl.DataFrame:
    return handle.to_polars("edges", columns=["src_id", "dst_id"])


def modulo(graph: kb.Handle, **moduli: int) -> kb.Handle:
    """Segments by the vertices' positions."""
    graph = graph.expose_internal_vertex_id(name="position")
    for name, modulus in moduli.items():
        graph = graph.derive_vertex_attribute(output=name, expr=f"position % {modulus}")
        graph = graph.segment_by_numeric_attribute(attr=name, name=name, interval_size=1)
    return graph


def partition(graph: nk.Graph, modulus: int) -> nk.Partition:
    size = graph.numberOfNodes()
    return nk.Partition(size, (np.arange(size) % modulus).tolist())


def first_key(graph: kb.Handle) -> int:
    return column(graph, "id").item(0, 0)


def infomap(graph: nk.Graph) -> Any:
    return community.LouvainMapEquation(graph, True, 32, "none").run().getPartition().getVector()


def overlapping(graph: nk.Graph) -> Any:
    expansion = nk.scd.LFMLocal(graph, 1.0)
    cover = community.LFM(graph, expansion).run().getCover()
    return list(map(cover.subsetsOf, graph.iterNodes()))


def compare(graph: nk.Graph) -> Any:
    sides = partition(graph, 100), partition(graph, 70)
    measures = "NMIDistance", "AdjustedRandMeasure", "NodeStructuralRandMeasure", "JaccardMeasure"
    return [getattr(community, name)().getDissimilarity(graph, *sides) for name in measures]


def compare_covers(graph: nk.Graph) -> Any:
    a, b = nk.Cover(partition(graph, 100)), nk.Cover(partition(graph, 70))
    f1 = [community.CoverF1Similarity(graph, *sides).run() for sides in [(a, b), (b, a)]]
    return community.OverlappingNMIDistance().getDissimilarity(graph, a, b), f1


def permanence(graph: nk.Graph) -> Any:
    segments = partition(graph, 100)
    measure = centrality.PermanenceCentrality(graph, segments)
    measure.run()
    return list(map(measure.getPermanence, graph.iterNodes()))


def segment_closeness(graph: nk.Graph) -> Any:
    groups = [list(range(first, graph.numberOfNodes(), 20)) for first in range(20)]
    return [centrality.GroupHarmonicCloseness.scoreOfGroup(graph, group) for group in groups]


def backbone(graph: nk.Graph) -> Any:
    thinned = sparsification.LocalDegreeSparsifier().getSparsifiedGraphOfSize(graph, 0.2)
    return peers.networkit_edges(thinned)


def forest(graph: nk.Graph) -> Any:
    rooted, root = nk.graphtools.createAugmentedGraph(graph)
    return centrality.ForestCentrality(rooted, root, 0.1).run().scores()


def reachable(graph: nk.Graph) -> Any:
    found = nk.reachability.ReachableNodes(graph, True).run()
    return list(map(found.numberOfReachableNodes, graph.iterNodes()))


def our_distances(graph: kb.Handle) -> Any:
    numbered = graph.expose_internal_vertex_id(name="position")
    marked = numbered.derive_vertex_attribute(output="few", expr="position < 50")
    return marked.compute_distance_table(sources="few", targets="few").to_polars()


def distances(graph: nk.Graph) -> Any:
    search = nk.distance.SPSP(graph, list(range(50)))
    search.setTargets(list(range(50)))
    return search.run().getDistances()


def b_matching(graph: nk.Graph) -> Any:
    weighted = nk.graphtools.toWeighted(graph)
    suitors = nk.matching.BSuitorMatcher(weighted, 2).run()
    return suitors.getBMatching().getMatches()


def epidemic(graph: nk.Graph) -> Any:
    simulation = nk.simulation.EpidemicSimulationSEIR(graph, 100, 0.1, 2, 5, 0)
    simulation.run()
    return simulation.getData()


def our_link_index(graph: kb.Handle) -> Any:
    keys = column(graph, "id")["id"]
    pairs = graph.workspace.import_dataframe(pl.DataFrame({"src": keys[:-1], "dst": keys[1:]}))
    return graph.score_pairs_by_a_link_index(pairs).to_polars(columns=["score"])


def link_index(graph: nk.Graph) -> Any:
    pairs = list(itertools.pairwise(graph.iterNodes()))
    return nk.linkprediction.NeighborhoodDistanceIndex(graph).runOn(pairs)


def power_law_graph(count: int) -> Any:
    degrees = generators.PowerlawDegreeSequence(4, 50, -2.5).run().getDegreeSequence(count // 4)
    ordered = generators.HavelHakimiGenerator(degrees, True).generate()
    return peers.networkit_edges(nk.randomization.GlobalCurveball(ordered).run().getGraph())


def rmat_scale(count: int) -> int:
    return (count // 16).bit_length()


JOBS = [
    Job("Infomap", 24, lambda g: links(g.find_communities_with_infomap(name="x")), infomap),
    Job(
        "Overlapping communities",
        48,
        lambda g: links(g.find_overlapping_communities(name="x")),
        overlapping,
    ),
    Job(
        "Community around a vertex",
        8,
        lambda g: column(g.find_the_community_around_a_vertex(name="x", source=first_key(g))),
        lambda g: nk.scd.PageRankNibble(g, 0.1, 1e-4).expandOneCommunity(0),
    ),
    Job(
        "Biconnected components",
        8,
        lambda g: links(g.find_biconnected_components(name="x")),
        lambda g: nk.components.BiconnectedComponents(g).run().getComponents(),
    ),
    Job(
        "Compare segmentations",
        8,
        lambda g: modulo(g, a=100, b=70).compare_segmentations(first="a", second="b").to_polars(),
        compare,
    ),
    Job(
        "Compare overlapping segmentations",
        8,
        lambda g: (
            modulo(g, a=100, b=70).compare_overlapping_segmentations(first="a", second="b")
        ).to_polars(),
        compare_covers,
    ),
    Job(
        "Permanence",
        8,
        lambda g: column(modulo(g, a=100).compute_permanence(name="x", apply_to_graph=".a")),
        permanence,
    ),
    Job(
        "Segment closeness",
        24,
        lambda g: column(
            modulo(g, a=20).compute_segment_closeness(name="x", apply_to_graph=".a"),
            table="a.vertices",
        ),
        segment_closeness,
    ),
    Job(
        "Backbone scores",
        8,
        lambda g: column(g.score_edges_for_a_backbone(name="x"), "edge_x", "edges"),
        lambda g: sparsification.LocalDegreeScore(g).run().scores(),
        indexed=True,
    ),
    Job("Extract backbone", 24, lambda g: edges(g.extract_backbone()), backbone, indexed=True),
    Job(
        "Top 10 by harmonic closeness",
        8,
        lambda g: column(g.find_top_vertices_by_closeness(name="x")),
        lambda g: centrality.TopHarmonicCloseness(g, 10).run().topkNodesList(),
        shape="rmat, connected",
    ),
    Job(
        "Central group by harmonic closeness",
        24,
        lambda g: column(g.find_a_central_group(name="x")),
        lambda g: centrality.GroupHarmonicCloseness(g, 5).run().groupMaxHarmonicCloseness(),
        seeded=True,
        shape="rmat, connected",
    ),
    Job(
        "Betweenness within 0.1",
        200,
        lambda g: column(g.estimate_betweenness_within_an_error(name="x", max_error=0.1)),
        lambda g: centrality.ApproxBetweenness(g, 0.1, 0.1, 0.5).run().scores(),
        seeded=True,
    ),
    Job(
        "Electrical closeness within 0.9",
        200,
        lambda g: column(g.compute_electrical_closeness(name="x", max_error=0.9)),
        lambda g: centrality.ApproxElectricalCloseness(g, 0.9).run().scores(),
        seeded=True,
    ),
    Job(
        "Forest closeness",
        200,
        lambda g: column(g.compute_electrical_closeness(name="x", measure="Forest")),
        forest,
        seeded=True,
    ),
    Job(
        "Spanning edge centrality",
        200,
        lambda g: column(g.compute_spanning_edge_centrality(name="x"), "edge_x", "edges"),
        lambda g: centrality.ApproxSpanningEdge(g, 0.1).run().scores(),
        seeded=True,
        indexed=True,
    ),
    Job(
        "Four-cycles",
        24,
        lambda g: column(g.count_four_cycles(name="x"), "edge_x", "edges"),
        lambda g: sparsification.ChibaNishizekiQuadrangleEdgeScore(g).run().scores(),
        indexed=True,
    ),
    Job(
        "Square clustering",
        200,
        lambda g: column(g.compute_square_clustering(name="x")),
        lambda g: centrality.LocalSquareClusteringCoefficient(g).run().scores(),
    ),
    Job(
        "Reachable vertices",
        8,
        lambda g: column(g.count_reachable_vertices(name="x")),
        reachable,
        directed=True,
    ),
    Job("Distance table, 50 by 50", 200, our_distances, distances),
    Job(
        "Randomize edges",
        48,
        lambda g: edges(g.randomize_edges_keeping_degrees()),
        lambda g: peers.networkit_edges(nk.randomization.GlobalCurveball(g).run().getGraph()),
        seeded=True,
    ),
    Job(
        "Independent set",
        8,
        lambda g: column(g.find_an_independent_set(name="x")),
        lambda g: nk.independentset.Luby().run(g),
        seeded=True,
    ),
    Job(
        "Matching with capacities",
        24,
        lambda g: column(g.find_a_matching_with_capacities(name="x"), "edge_x", "edges"),
        b_matching,
    ),
    Job(
        "Epidemic",
        8,
        lambda g: g.simulate_an_epidemic(source=first_key(g)).to_polars(),
        epidemic,
        seeded=True,
    ),
    Job("Link index", 8, our_link_index, link_index),
    Job(
        "Spanning tree",
        8,
        lambda g: column(g.find_optimal_spanning_tree(name="x"), "edge_x", "edges"),
        lambda g: nk.graph.RandomMaximumSpanningForest(g).run().getAttribute(True),
        indexed=True,
    ),
    Job(
        "Diameter bounds",
        8,
        lambda g: column(g.compute_diameter(name="x", max_error=1), "x_upper", "graph_attributes"),
        lambda g: nk.distance.Diameter(g, nk.distance.DiameterAlgo.ESTIMATED_RANGE, 1).run(),
    ),
    Job(
        "Compute with NetworKit, core numbers",
        8,
        lambda g: column(g.compute_with_networkit(CORE_NUMBERS, name="x")),
        lambda g: centrality.CoreDecomposition(g).run().scores(),
        seeded=True,
    ),
    Job(
        "Watts–Strogatz graph",
        8,
        lambda ws, count: ws.create_watts_strogatz_graph(size=count // 5, neighbors=5).compute(),
        lambda count: peers.networkit_edges(
            generators.WattsStrogatzGenerator(count // 5, 5, 0.1).generate()
        ),
        shape=None,
    ),
    Job(
        "R-MAT graph",
        24,
        lambda ws, count: ws.create_rmat_graph(scale=rmat_scale(count)).compute(),
        lambda count: peers.networkit_edges(
            generators.RmatGenerator(rmat_scale(count), 16, 0.57, 0.19, 0.19, 0.05, True).generate()
        ),
        shape=None,
    ),
    Job(
        "Power-law graph",
        48,
        lambda ws, count: ws.create_power_law_graph(
            size=count // 4, min_degree=4, max_degree=50
        ).compute(),
        power_law_graph,
        shape=None,
    ),
]


def _sides(job: Job, count: int) -> tuple[Callable[[], Any], Callable[[], Any]]:
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    if job.shape is None:
        return lambda: job.ours(ws, count), lambda: job.script(count)
    path = data.edge_table(job.shape, count)
    limit = pl.scan_parquet(path).select(pl.len()).collect().item() - next(_rows_fewer)

    def ours() -> Any:
        table = ws.import_parquet(path, limit=limit)
        return job.ours(table.use_table_as_graph(src="src", dst="dst", directed=job.directed))

    def script() -> Any:
        size, rows = peers.number(
            pl.read_parquet(path, columns=["src", "dst"], n_rows=limit).lazy()
        )
        if not job.directed:
            rows = rows.select(src=pl.min_horizontal(SRC, DST), dst=pl.max_horizontal(SRC, DST))
        simple = peers.sort(rows.filter(SRC != DST), merged=True)
        return job.script(peers.to_networkit(size, simple, job.directed, job.indexed))

    return ours, script


def _seconds(run: Callable[[], Any], threads: int) -> float:
    before = nk.getMaxNumberOfThreads()
    nk.setNumberOfThreads(threads)
    nk.setSeed(0, False)
    start = time.perf_counter()
    run()
    nk.setNumberOfThreads(before)
    return time.perf_counter() - start


def _row(job: Job, options: argparse.Namespace) -> Row:
    count, threads = max(FEWEST_EDGES, options.edges // job.divisor), nk.getMaxNumberOfThreads()
    ours, theirs = math.inf, math.inf
    for _ in range(options.repeats):
        box, script = _sides(job, count)
        ours = min(ours, _seconds(box, threads))
        theirs = min(theirs, _seconds(script, 1 if job.seeded else threads))
    print(f"{job.title}: {ours:.3f} s beside {theirs:.3f} s", flush=True)
    within = ours <= ALLOWED_RATIO * theirs + ALLOWED_SECONDS
    return {
        "Job": job.title,
        "Edges": count,
        "kiteboxes (s)": ours,
        "Script (s)": theirs,
        "Ratio": f"{ours / theirs:.2f}",
        "Within 1.15× + 50 ms": "yes" if within else "**no**",
        "Script on all threads (s)": _seconds(script, threads) if job.seeded else "",
    }


def run(options: argparse.Namespace) -> list[Row]:
    return [_row(job, options) for job in JOBS if is_chosen(job.title, options)]
