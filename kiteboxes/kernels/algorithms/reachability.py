"""How many vertices each vertex reaches, by NetworKit.

The exact count searches the graph of strongly connected components from each of them, which is
quadratic at worst. Without direction it is linear.
"""

import numpy as np

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import for_each
from kiteboxes.kernels.graph.work_estimates import HOUR, generator, require_patience
from kiteboxes.runtime.compiled import Array

SECONDS_PER_STEP = 5e-9
MARKS_CLEARED_PER_STEP = 1000
PROBES = 32


def reachable_counts(network: Network, run_anyway: bool) -> Array:
    """A vertex does not count itself."""
    size = network.size
    if not network.pairs:
        return np.zeros(size, np.int64)
    at_worst = size * (size + len(network.pairs)) * SECONDS_PER_STEP
    if network.rules.directed and at_worst > HOUR and not run_anyway:
        instead = "Filter the graph, follow all edges"
        require_patience(_forecast(network), "Counting", instead, run_anyway)
    graph = networkit_bridge.graph_of(network)
    counts = networkit_bridge.load().reachability.ReachableNodes(graph, True).run()
    return for_each(counts.numberOfReachableNodes, np.arange(size), dtype=int) - 1


def _forecast(network: Network) -> float:
    """Searches from a few of the components."""
    networkit, pairs = networkit_bridge.load(), network.pairs
    found = networkit.components.StronglyConnectedComponents(networkit_bridge.graph_of(network))
    labels = np.array(found.run().getPartition().getVector())
    count, src, dst = int(labels.max()) + 1, labels[pairs.src], labels[pairs.dst]
    src, dst = np.divmod(np.unique((src * count + dst)[src != dst]), count)
    condensed = networkit_bridge.build(count, src, dst, directed=True)
    steps_at, steps = 1 + np.bincount(src, minlength=count), 0
    for source in generator(0).integers(count, size=PROBES).tolist():
        search = networkit.distance.BFS(condensed, source, storePaths=False).run()
        steps += steps_at[np.asarray(search.getDistances(asarray=True)) < count].sum()
    return count * (steps / PROBES + count / MARKS_CLEARED_PER_STEP) * SECONDS_PER_STEP
