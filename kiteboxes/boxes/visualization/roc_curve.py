"""The box that draws a ROC curve."""

from typing import Annotated, NamedTuple

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Types, box, column
from kiteboxes.boxes.shared.numbers import PositiveInt
from kiteboxes.boxes.visualization import chart_specs
from kiteboxes.kernels.columns import reports
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.operations.grouping import sort_table
from kiteboxes.operations.single_machine import gathered
from kiteboxes.state import Plot, Table

_ScoreColumn = Annotated[
    str, column(Types("numeric or boolean", lambda t: t.is_numeric() or t == pl.Boolean))
]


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
    sample_size: PositiveInt | None = None,
) -> Roc:
    """Draws how well a score tells two classes apart, and gives the area under that curve.

    The area, `AUC`, is the chance that a positive row scores above a negative one, with a tie
    counting half. It is exact, and undefined unless both classes occur. The curve is drawn to
    within 0.001. Rows that lack the label or the score are left out and reported.

    Args:
        true_label: The column, or vertex attribute, that is 1 or true for the positive class.
        predicted_score: The column that is higher where the positive class is more likely.
        sample_size: How many rows to use, from the start of the table. By default, all are used.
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
    by_score = sort_table(
        Table.of(score=rows["score"], positive=positive),
        [(rows["score"], Direction(descending=True))],
    )
    op = gathered(reports.roc_curve, by_score["score"], by_score["positive"])
    curve, area = op.table(reports.ROC_SCHEMA, "curve"), op.scalar("area", pl.Float64)
    note = ops.derive(pl.format("AUC {}", pl.col("area").round(4)), curve.rows, area=area)
    return Roc(
        Plot(chart_specs.roc(), curve.with_columns({"note": note}), "note"), Table.of(AUC=area)
    )
