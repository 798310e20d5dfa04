"""The box that fits a power law."""

from kiteboxes.boxes.declare import Category, Name, NumericVertexAttribute, box
from kiteboxes.boxes.shared.numbers import Positive
from kiteboxes.kernels.algorithms import power_law
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Fit a power law", Category.GRAPH_ATTRIBUTES, lynxkite=[])
def fit_a_power_law(
    graph: Graph,
    *,
    attr: NumericVertexAttribute,
    name: Name = "power_law",
    minimum: Positive | None = None,
) -> Graph:
    """Fits a power law to the high values of a vertex attribute, such as the degree.

    From `<name>_minimum` up, the chance of a value x is taken to be proportional to x to the power
    of minus `<name>_exponent`, which is found by maximum likelihood. `<name>_tail_size` counts the
    values in that range. `<name>_distance` is their Kolmogorov-Smirnov distance from the law. Some
    power law always fits best, so a large distance or a short tail means that it is not one.

    Whole numbers get the discrete law, with an exponent of at most 15. Only finite values above 0
    count, and with fewer than two distinct ones the results are undefined. It takes nearly linear
    time on one machine.

    Args:
        attr: The values.
        name: The start of the names of the four new graph attributes.
        minimum: Where the tail starts. By default, the value that gives the smallest distance,
            among up to 200 candidates.
    """
    op = stoppable(power_law.power_law, graph.vertex_attributes[attr], minimum)
    fit = {f"{name}_{part}": op.scalar(part, dtype) for part, dtype in power_law.SCHEMA.items()}
    return graph.with_graph_attributes(fit)
