"""The box that reports a graph's basic figures."""

from typing import NamedTuple

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.directions import Direction, seen_from
from kiteboxes.boxes.shared.numbers import Share
from kiteboxes.boxes.visualization.charts import histogram
from kiteboxes.kernels.columns import reports
from kiteboxes.kernels.columns.aggregate_functions import count
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.aggregation import measure, summary
from kiteboxes.operations.programs import connected_components
from kiteboxes.operations.single_machine import gathered
from kiteboxes.state import Graph, Plot, Table

_DEGREES: dict[str, Direction] = {
    "Degree": "all edges",
    "In Degree": "incoming edges",
    "Out Degree": "outgoing edges",
    "Sym Degree": "symmetric edges",
}
_COMPONENTS = "Connected Components"


class Metrics(NamedTuple):
    general_metrics: Table
    degree_distribution: Plot
    component_distribution: Plot


@box("Graph metrics", Category.VISUALIZATION, lynxkite=["built-ins/Graph metrics"])
def graph_metrics(graph: Graph, *, custom_percentile: Share = 0.8) -> Metrics:
    """Describes a graph by its size, its degrees and the sizes of its components.

    The table has one row for the vertices, one for the edges, one for each of four kinds of degree
    as in Compute degree, and one for the sizes of the connected components. Components ignore
    direction, and the `Sum` in their row is their number. Percentiles are computed from all values,
    with interpolation. The two histograms have a logarithmic count axis.

    Args:
        custom_percentile: A further percentile to show, from 0 to 1.
    """
    values = {name: ops.tally(seen_from(graph, way).edges.src) for name, way in _DEGREES.items()}
    labels = connected_components(graph.edges, graph.sharding)
    values[_COMPONENTS] = summary(graph.vertices, {"label": labels}, size=measure(count))["size"]
    frequencies = {name: summary(x.rows, {"x": x}, n=measure(count)) for name, x in values.items()}
    shares = {"5% percentile": 0.05, "Med": 0.5, "95% percentile": 0.95}
    custom = {f"{100 * custom_percentile:g}% (custom) percentile": custom_percentile}
    columns = {"Min": 0.0, **shares, "Max": 1.0, **custom}
    sizes = {"Vertices": graph.vertices, "Edges": graph.edges.rows}
    op = gathered(reports.describe, sizes, frequencies, columns, counted=_COMPONENTS)
    return Metrics(
        op.table(reports.description_schema(columns)),
        _distribution("Degree", values["Degree"]),
        _distribution("Component size", values[_COMPONENTS]),
    )


def _distribution(name: str, values: Attribute) -> Plot:
    return histogram(Table.of(**{name: values}), x=name, logarithmic_counts=True)
