"""The charts, beside the Polars code that summarizes the same rows for drawing."""

import altair as alt
import numpy as np
import polars as pl
from scipy.sparse import csgraph

from benchmarks import data, peers
from benchmarks.comparison import Bench, Cases

WEIGHT = pl.col("weight")

CASES = Cases()
case = CASES.case


def _race(bench, ours, theirs):
    table, frame = bench.table(), bench.frame().lazy()
    found = bench.ours(lambda: ours(table).to_polars())
    return found, bench.polars(theirs(frame))


def _bars(rows, *colors):
    """The same chart: the 40 largest bars, one for the others, and Altair's specification."""
    sums = rows.group_by("kind", *colors).agg(y=WEIGHT.sum()).collect()
    largest = sums.group_by("kind").agg(pl.sum("y")).top_k(40, by="y")["kind"].implode()
    x = pl.when(pl.col("kind").is_in(largest)).then("kind")
    bars = sums.group_by(x, *colors).agg(pl.sum("y")).sort("kind", *colors, nulls_last=True)
    chart = alt.Chart(alt.NamedData(name="rows")).mark_bar()
    channels = {"color": f"{colors[0]}:N"} if colors else {}
    return bars, chart.encode(x="kind:O", y="y:Q", **channels).to_dict(validate=False)


@case(2)
def bar_chart(bench: Bench) -> None:
    "Bar chart"
    table, rows = bench.table(), bench.frame().lazy()
    ours = bench.ours(lambda: table.bar_chart(x="kind", y="weight").to_polars())
    theirs, _ = bench.peer("Polars", lambda: _bars(rows))
    assert np.allclose(ours["y"], theirs["y"])


@case(2)
def stacked_bar_chart(bench: Bench) -> None:
    "Stacked bar chart"
    table = bench.table().derive_column(name="color", value="src % 8").compute()
    rows = table.to_polars().lazy()
    ours = bench.ours(
        lambda: table.stacked_bar_chart(x="kind", y="weight", colored_by="color").to_polars()
    )
    theirs, _ = bench.peer("Polars", lambda: _bars(rows, "color"))
    assert np.allclose(ours["y"], theirs["y"])


@case(2)
def histogram(bench: Bench) -> None:
    "Histogram"
    ours, theirs = _race(
        bench, lambda t: t.histogram(x="weight"), lambda f: f.select(WEIGHT.hist(bin_count=18))
    )
    assert np.allclose(ours["y"], theirs["weight"], 0.01)


def _cell(name, cells):
    x = pl.col(name)
    return ((x - x.min()) / (x.max() - x.min()) * cells).floor().clip(0, cells - 1)


@case(2)
def line_chart(bench: Bench) -> None:
    "Line chart"
    ours, theirs = _race(
        bench,
        lambda t: t.line_chart(x="src", y="weight"),
        lambda f: f.group_by(cell=_cell("src", 1000)).agg(
            pl.min("src"), WEIGHT.mean(), low=WEIGHT.min(), high=WEIGHT.max()
        ),
    )
    assert np.allclose(ours["y"], theirs.sort("cell")["weight"])


@case(2)
def scatter_plot(bench: Bench) -> None:
    "Scatter plot"
    ours, theirs = _race(
        bench,
        lambda t: t.scatter_plot(x="src", y="weight"),
        lambda f: f.group_by(i=_cell("src", 100), j=_cell("weight", 100)).agg(
            pl.mean("src", "weight"), pl.len()
        ),
    )
    assert np.array_equal(ours["count"], theirs.sort("i", "j")["len"])


@case(2)
def custom_plot(bench: Bench) -> None:
    "Custom plot, of means by bin and by text"
    encoding = {
        "x": {"field": "weight", "bin": True},
        "y": {"field": "kind"},
        "color": {"field": "src", "aggregate": "mean"},
    }
    ours, theirs = _race(
        bench,
        lambda t: t.custom_plot({"mark": "rect", "encoding": encoding}),
        lambda f: f.group_by(WEIGHT.floor(), "kind").agg(pl.mean("src")),
    )
    assert np.allclose(ours[:, -1], theirs.sort("weight", "kind")["src"])


@case(4)
def roc_curve(bench: Bench) -> None:
    "Draw ROC curve"
    table = bench.table().derive_column(name="label", value="src % 10 < weight").compute()
    frame, label = table.to_polars().lazy(), pl.col("label")
    ours = bench.ours(
        lambda: table.draw_roc_curve(true_label="label", predicted_score="weight").compute()
    )

    def polars():
        rates = frame.sort("weight", descending=True).select(
            "weight", fpr=(~label).cum_sum() / (~label).sum(), tpr=label.cum_sum() / label.sum()
        )
        curve = rates.filter(WEIGHT.ne_missing(WEIGHT.shift(-1))).collect()
        return np.trapezoid(curve["tpr"], curve["fpr"]), curve.gather_every(len(curve) // 2000)

    area, _ = bench.peer("Polars", polars)
    assert np.isclose(ours.output("auc").to_polars().item(), area)


@case(10)
def graph_metrics(bench: Bench) -> None:
    "Graph metrics"
    graph = bench.graph()
    ids, edges = data.dense_graph("rmat", bench.edges)
    size, edges = len(ids), edges[["src", "dst"]]

    def ours():
        metrics = graph.graph_metrics()
        for plug in ("degree_distribution", "component_distribution"):
            metrics.output(plug).compute()
        return metrics.to_polars()

    def by_hand():
        src, dst = pl.col("src"), pl.col("dst")
        pairs = edges.lazy().group_by(a=pl.min_horizontal(src, dst), b=pl.max_horizontal(src, dst))
        mutual = pairs.agg(forth=(src <= dst).sum(), back=(src >= dst).sum())
        a, b, n = (
            mutual.select("a", "b", n=pl.min_horizontal("forth", "back"))
            .filter(pl.col("n") > 0)
            .collect()
        )
        out, into = (np.bincount(end, minlength=size) for end in edges)
        symmetric = np.bincount(a, n, size) + np.bincount(b, n * (a != b), size)
        matrix = peers.to_scipy(size, peers.sort(edges.lazy()))
        components = np.bincount(csgraph.connected_components(matrix, directed=False)[1])
        values = [out + into, into, out, symmetric, components]
        histograms = [np.histogram(x, 20) for x in (values[0], components)]
        return [np.percentile(x, [0, 5, 50, 80, 95, 100]) for x in values], histograms

    table = bench.ours(ours)
    percentiles, _ = bench.peer("Polars + SciPy", by_hand)
    assert table["Max"].drop_nulls().to_list() == [each[-1] for each in percentiles]
