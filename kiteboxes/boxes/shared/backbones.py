"""The parameters that scoring and extracting a backbone share."""

from typing import Annotated, Literal

from kiteboxes.boxes.declare import Context, SharedHelp
from kiteboxes.boxes.shared.algorithm_input import weighted_network
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.backbones import Method
from kiteboxes.operations.single_machine import NetworkInput
from kiteboxes.state import Graph

BackboneMethod = Annotated[
    Literal["auto", Method],
    SharedHelp(
        "Local degree favors each vertex's edges to its largest neighbors, which keeps distances "
        "and connectivity. Local similarity favors those to its most similar neighbors, which "
        "keeps communities. Both give each vertex's best edge 1. Simmelian is the overlap of "
        "the ends' closest neighbors, ranked by shared triangles, or for Quadrilateral Simmelian "
        "by cycles of four. Disparity filter is 1 minus the p-value of the edge's share of its "
        "end's weight, at the end where that is higher. By default it is Disparity filter with a "
        "weight, and otherwise Local degree."
    ),
]
BackboneWeight = Annotated[Strength, SharedHelp("Only Disparity filter takes one.")]
BACKBONE_HELP = SharedHelp(
    "Direction plays no part, and parallel edges are one link, whose weights add up. It runs on "
    "one machine. The Simmelian methods cost the sum of the squared degrees, Local similarity a "
    "count of triangles, and the others nearly linear time."
)


def network_and_method(
    context: Context, graph: Graph, method: str, weight: str | None
) -> tuple[NetworkInput, str]:
    if method == "auto":
        method = "Disparity filter" if weight else "Local degree"
    if weight and method != "Disparity filter":
        raise KiteboxesError(f"{method} takes no weight. Unset it, or choose Disparity filter.")
    return weighted_network(context, graph, weight, STRENGTH), method
