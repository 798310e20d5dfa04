"""The measures of segmentations, against NetworKit's classes."""

import random

import networkx as nx
import pytest

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph import networkit_bridge
from tests.graphs import values
from tests.segmented import segmented

SIZE, COUNT = 14, 4
PER_SEGMENT = {
    "compute_segment_density": "IntrapartitionDensity",
    "compute_segment_stability": "StablePartitionNodes",
    "compute_segment_fragmentation": "PartitionFragmentation",
    "compute_hub_dominance": "CoverHubDominance",
    "compute_segment_conductance": "IsolatedInterpartitionConductance",
    "compute_segment_expansion": "IsolatedInterpartitionExpansion",
}
OVERALL = {
    "compute_coverage_of_segmentation": "Coverage",
    "compute_edge_cut_of_segmentation": "EdgeCut",
    "compute_modularity_of_segmentation": "Modularity",
}
DEGREE_BASED = ["compute_segment_density", "compute_segment_stability", "compute_hub_dominance"]
WEIGHTED = ["compute_segment_conductance", "compute_segment_expansion", *OVERALL]
ALL = [*PER_SEGMENT, *OVERALL]


def random_case(seed):
    """Loops, parallel and mutual edges, isolated vertices, and a segment of one."""
    draw = random.Random(seed)
    edges = [(draw.randrange(SIZE - 2), draw.randrange(SIZE - 2)) for _ in range(24)]
    edges += [(1, 1), (0, 3), (0, 3), (3, 0), (2, 5), (5, 2)]
    labels = [COUNT - 1 if v == 4 else v % (COUNT - 1) for v in range(SIZE)]
    return edges, list(enumerate(labels)), [draw.uniform(0.5, 3) for _ in edges]


def ours(handle, box, **options):
    table = "s.vertices" if box in PER_SEGMENT else "s.graph_attributes"
    return values(getattr(handle, box)(name="result", **options), "result", table)


def networkit(box, edges, links, weights=None, directed=False):
    nk = networkit_bridge.load()
    network = nk.Graph(SIZE, weighted=True, directed=directed)
    weighted = list(zip(edges, weights or [1] * len(edges), strict=True))
    if box == "compute_modularity_of_segmentation":  # NetworKit miscounts parallel loops here.
        weighted = [(edge, sum(w for e, w in weighted if e == edge)) for edge in set(edges)]
    for (a, b), weight in weighted:
        network.addEdge(a, b, weight)
    overlapping = box == "compute_hub_dominance"
    groups = (nk.structures.Cover if overlapping else nk.structures.Partition)(SIZE)
    groups.setUpperBound(COUNT)
    for vertex, segment in links:
        groups.addToSubset(segment, vertex)
    if box in OVERALL:
        return [getattr(nk.community, OVERALL[box])().getQuality(groups, network)]
    measure = getattr(nk.community, PER_SEGMENT[box])(network, groups).run()
    if box != "compute_segment_expansion":
        return measure.getValues()
    # NetworKit lists the cuts here, and divides them only for its summary figures.
    sizes = [size for _, size in sorted(groups.subsetSizeMap().items())]
    found = [cut / min(n, SIZE - n) for cut, n in zip(measure.getValues(), sizes, strict=True)]
    assert sum(found) / COUNT == pytest.approx(measure.getUnweightedAverage())
    return found


@pytest.mark.parametrize("box", ALL)
def test_defaults_measure_the_undirected_graph_without_parallel_edges(ws, box):
    edges, links, _ = random_case(0)
    simple = {(min(e), max(e)) for e in edges if e[0] != e[1] or box not in DEGREE_BASED}
    found = ours(segmented(ws, SIZE, edges, COUNT, links), box)
    assert found == pytest.approx(networkit(box, simple, links))


@pytest.mark.parametrize("seed", [1, 2])
def test_every_edge_can_count(local_ws, seed):
    edges, links, weights = random_case(seed)
    base = segmented(local_ws, SIZE, edges, COUNT, links, edge={"w": weights})
    for box in DEGREE_BASED:
        expected = networkit(box, edges, links, directed=True)
        assert ours(base, box, as_stored=True) == pytest.approx(expected), box
    for box in WEIGHTED:
        expected = networkit(box, edges, links)
        assert ours(base, box, count_parallel_edges=True) == pytest.approx(expected), box
        expected = networkit(box, edges, links, weights)
        assert ours(base, box, weight="w") == pytest.approx(expected), box


def test_only_hub_dominance_takes_overlapping_segments(local_ws):
    edges, links, _ = random_case(3)
    links += [(5, 0), (5, 0), (3, 1), (0, 3)]
    base = segmented(local_ws, SIZE, edges, COUNT, links)
    expected = networkit("compute_hub_dominance", edges, links, directed=True)
    assert ours(base, "compute_hub_dominance", as_stored=True) == pytest.approx(expected)
    for box in set(ALL) - {"compute_hub_dominance"}:
        with pytest.raises(KiteboxesError, match=r"in several: 0, 3, 5\. .* do not overlap"):
            ours(base, box)


def test_a_vertex_in_no_segment_is_on_its_own(local_ws):
    edges = [(0, 1), (1, 2), (2, 3), (3, 3)]
    base = segmented(local_ws, 4, edges, 2, [(0, 0), (1, 0), (1, 0)])
    expected = nx.community.modularity(nx.Graph(edges), [{0, 1}, {2}, {3}])
    assert ours(base, "compute_modularity_of_segmentation") == pytest.approx([expected])
    assert ours(base, "compute_edge_cut_of_segmentation") == [2]
    assert ours(base, "compute_segment_expansion", relative=False) == [1, None]
    assert ours(base, "compute_segment_stability") == [0.5, None]
    assert ours(base, "compute_segment_conductance") == [pytest.approx(1 / 3), None]


def test_without_edges_or_vertices(local_ws):
    lonely, empty = (
        segmented(local_ws, 2, [], 1, [(0, 0), (1, 0)]),
        segmented(local_ws, 0, [], 0, []),
    )
    assert [ours(lonely, box)[0] for box in PER_SEGMENT] == [0, 1, 0.5, 0, 0, None]
    assert [ours(empty, box) for box in PER_SEGMENT] == [[]] * len(PER_SEGMENT)
    for base in (lonely, empty):
        assert [ours(base, box) for box in OVERALL] == [[None], [0], [None]]


def test_odd_weights(local_ws):
    def cut(weights):
        base = segmented(local_ws, 2, [(0, 1)] * 2, 2, [(0, 0), (1, 1)], edge={"w": weights})
        return base.compute_edge_cut_of_segmentation(weight="w")

    assert values(cut([2**60 + 1, None]), "edge_cut", "s.graph_attributes") == [2**60 + 1]
    assert [rows.height for rows in cut([3, None]).dropped().values()] == [1]
