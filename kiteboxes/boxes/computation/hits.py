"""The box that computes hub and authority scores."""

from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.shared.algorithm_input import weighted_network
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.hits import hits
from kiteboxes.operations.matrix_methods import matrix_method
from kiteboxes.state import Graph


@box("Compute HITS", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_hits(
    context: Context,
    graph: Graph,
    *,
    hub: Name = "hub",
    authority: Name = "authority",
    weight: Strength | None = None,
) -> Graph:
    """Scores hubs, which point at good authorities, and authorities, which good hubs point at.

    Each score sums to 1, or is 0 throughout if there are no edges. In an undirected graph the two
    are equal, unless it is bipartite. Loops count, and without a weight parallel edges count once.
    It runs until the scores settle, and a round takes linear time. A graph that is too large for
    one worker of a cluster stays in shards.

    Args:
        hub: The new vertex attribute for the hub score.
        authority: The new vertex attribute for the authority score.
        weight: The strength of each edge. Those of parallel edges add up.
    """
    if hub == authority:
        raise KiteboxesError("`hub` and `authority` need different names.")
    network = weighted_network(context, graph, weight, STRENGTH, "outgoing edges", loops=True)
    scores = matrix_method(hits, network, "hub", "authority")
    return graph.with_vertex_attributes(dict(zip([hub, authority], scores, strict=True)))
