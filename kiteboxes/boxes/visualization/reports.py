"""Boxes that give figures and charts together."""

from typing import Annotated, NamedTuple

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Range, Types, box, column
from kiteboxes.boxes.shared.directions import Direction, seen_from
from kiteboxes.boxes.visualization import chart_specs
from kiteboxes.boxes.visualization.charts import histogram
from kiteboxes.kernels.columns import reports
from kiteboxes.kernels.sql import relational
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.programs import connected_components
from kiteboxes.operations.single_machine import gathered
from kiteboxes.query.sql.aggregates import summary
from kiteboxes.query.sql.relational import page
from kiteboxes.state import Graph, Plot, Table

_DEGREES: dict[str, Direction] = {
    "Degree": "all edges",
    "In Degree": "incoming edges",
    "Out Degree": "outgoing edges",
    "Sym Degree": "symmetric edges",
}
_COMPONENTS = "Connected Components"
_ScoreColumn = Annotated[
    str, column(Types("numeric or boolean", lambda t: t.is_numeric() or t == pl.Boolean))
]


class Metrics(NamedTuple):
    general_metrics: Table
    degree_distribution: Plot
    component_distribution: Plot


@box("Graph metrics", Category.VISUALIZATION, lynxkite=["built-ins/Graph metrics"])
def graph_metrics(
    graph: Graph, *, custom_percentile: Annotated[float, Range(0, 1)] = 0.8
) -> Metrics:
    """Describes a graph by its size, its degrees and the sizes of its components.

    The table has a row each for vertices, edges, four kinds of degree as in Compute degree, and
    connected components, ignoring direction. The `Sum` of the last is the number of components.
    Percentiles are exact and interpolated. The two histograms have a logarithmic count axis.

    Args:
        custom_percentile: A further percentile to show, from 0 to 1.
    """
    values = {name: ops.tally(seen_from(graph, way).edges.src) for name, way in _DEGREES.items()}
    labels = connected_components(graph.edges, graph.sharding)
    values[_COMPONENTS] = summary(graph.vertices, {"label": labels}, size=("count",))["size"]
    frequencies = {name: summary(x.rows, {"x": x}, n=("count",)) for name, x in values.items()}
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


class Roc(NamedTuple):
    plot: Plot
    auc: Table


@box("Draw ROC curve", Category.VISUALIZATION, lynxkite=["built-ins/Draw ROC curve"])
def draw_roc_curve(
    context: Context,
    input: Table,
    *,
    true_label: _ScoreColumn,
    predicted_score: _ScoreColumn,
    sample_size: Annotated[int, Range(1)] | None = None,
) -> Roc:
    """Draws how well a score tells two classes apart, and gives the area under that curve.

    The area, `AUC`, is the chance that a positive row scores above a negative one, with a tie
    counting half. It is exact, and undefined unless both classes occur. The curve is drawn to
    within 0.001. Rows that lack the label or the score are left out and reported.

    Args:
        true_label: The column, or vertex attribute, that is 1 or true for the positive class.
        predicted_score: The column that is higher where the positive class is more likely.
        sample_size: Uses only so many of the first rows. By default, all are used.
    """
    label, score = (pl.col(name).cast(pl.Float64).fill_nan(None) for name in ("label", "score"))
    given = {"label": input[true_label], "score": input[predicted_score]}
    lacking = label.is_null() | score.is_null()
    left_out = ops.derive(lacking, input.rows, **given)
    kept = ops.select(context.drop("the label or the score is undefined", input, left_out))
    if sample_size:
        kept = ops.take(kept, ops.slice_rows(kept.rows, 0, sample_size))
    rows = ops.take_table(Table.of(**given), kept)
    positive = ops.derive(label == 1, rows.rows, **rows.columns)
    by_score = page(
        Table.of(score=rows["score"], positive=positive),
        [(rows["score"], relational.Direction(descending=True))],
        None,
        0,
    )
    op = gathered(reports.roc_curve, by_score["score"], by_score["positive"])
    curve, area = op.table(reports.ROC_SCHEMA, "curve"), op.scalar("area", pl.Float64)
    note = ops.derive(pl.format("AUC {}", pl.col("area").round(4)), curve.rows, area=area)
    return Roc(
        Plot(chart_specs.roc(), curve.with_columns({"note": note}), "note"), Table.of(AUC=area)
    )
