import numpy as np
import polars as pl
import pytest

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Edges, Network, Rules


def random_network(rules=Rules(), weights=None, seed=0):  # noqa: B008
    src, dst = np.random.default_rng(seed).integers(0, 40, (2, 300), dtype=np.uint32)
    return Network(Edges(src, dst, 40, 40), weights, rules)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("loops", [False, True])
def test_edge_ids_follow_the_pairs(directed, loops):
    network = random_network(Rules(directed, loops))
    graph = networkit_bridge.graph_of(network, indexed=True)
    pairs = zip(network.pairs.src.tolist(), network.pairs.dst.tolist(), strict=True)
    assert [graph.edgeId(u, v) for u, v in pairs] == list(range(graph.upperEdgeIdBound()))


def test_only_the_same_graph_is_served_again():
    first = networkit_bridge.graph_of(random_network())
    for other in [
        random_network(seed=1),
        random_network(Rules(directed=True)),
        random_network(weights=pl.Series([2.0] * 300)),
    ]:
        assert networkit_bridge.graph_of(other) is not first
        assert networkit_bridge.graph_of(random_network()) is first
