"""Biconnected components (Hopcroft and Tarjan, 1973), by NetworKit, in linear time."""

from typing import Any

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.segments import flattened, from_memberships


def biconnected_components(network: Network) -> dict[str, Any]:
    graph = networkit_bridge.graph_of(network)
    found = networkit_bridge.load().components.BiconnectedComponents(graph).run()
    return from_memberships(*flattened(found.getComponents()))
