"""Charts: the rows that they send to the browser, and that Vega-Lite 5 draws them."""

import functools
import json
import math
import re
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
import vl_convert
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

import kiteboxes as kb
from kiteboxes.operations.histogram import histogram
from kiteboxes.state.vega_lite import vega_lite
from tests.graphs import graph, table

AWKWARD = """a.b['c"]\\"""
DATA = {AWKWARD: ["q", "p", "q", None], "n": [10, 2, 10, 2], "y": [1.0, 2.0, 4.0, None]}


def document(plot):
    return json.loads(json.dumps(vega_lite(plot.state, plot.to_polars()), allow_nan=False))


def drawn(plot):
    return svg(json.dumps(document(plot)))


@functools.cache
def svg(text):
    """From the oldest Vega-Lite that the converter has."""
    return vl_convert.vegalite_to_svg(text, vl_version="5.8", allowed_base_urls=[])


def rows(plot, *columns):
    return plot.to_polars(columns=columns or None).rows()


def test_bars(ws):
    data = table(ws, DATA)
    assert rows(data.bar_chart(x="n")) == [("2", 2), ("10", 2)]
    stacked = data.stacked_bar_chart(x="n", y="y", colored_by=AWKWARD)
    assert rows(stacked, "x", "color", "y") == [
        ("2", "p", 2),
        ("2", "(undefined)", None),
        ("10", "q", 5),
    ]
    assert "Sum of y: 5" in drawn(stacked)


def test_a_bar_whose_values_are_all_empty_keeps_its_place(local_ws):
    data = table(local_ws, {"town": ["Ayr", "Bath", "Cork"], "y": [1.0, None, math.nan]})
    for plot in (
        data.bar_chart(x="town", y="y"),
        data.stacked_bar_chart(x="town", y="y", colored_by="town"),
    ):
        assert (
            "for a discrete scale with 3 values: Ayr, Bath, Cork" in drawn(plot).split("Y-axis")[0]
        )


def test_a_scatter_plot_names_its_outliers_without_overlap(partitioned_ws):
    x, y = [0.0, 0.1, 0.2, 0.3, 50, 100, 100.1], [0.0, 0.1, 0.2, 0.3, 90, 10, 10]
    data = table(partitioned_ws, {"x": x, "y": y, "code": [*"abcd", "ANC", "ORD", "DEN"]})
    plot = data.scatter_plot(x="x", y="y", label="code")
    written = re.findall(r">([a-d]|[A-Z]{3})</text>", drawn(plot))
    assert sorted(written) == ["ANC", "DEN", "a"]
    assert "x: 100; y: 10; Rows: 1; code: ORD" in drawn(plot)


def test_small_bars_share_one(partitioned_ws):
    bars = rows(table(partitioned_ws, {"x": range(150), "y": range(150)}).bar_chart(x="x", y="y"))
    assert bars == [*((str(i), i) for i in range(110, 150)), ("(others)", sum(range(110)))]


def test_line_and_scatter(ws):
    data = table(ws, DATA)
    line, points = data.line_chart(x="n", y="y"), data.scatter_plot(x="n", y="y")
    assert rows(line, "x", "y", "low", "high") == [(2, 2, 2, 2), (10, 2.5, 1, 4)]
    assert rows(points, "x", "y", "count") == [(2, 2, 1), (10, 1, 1), (10, 4, 1)]
    assert [len(dropped) for dropped in points.dropped().values()] == [1]
    assert "n: 10; y: 2.5" in drawn(line)
    assert "n: 10; y: 4" in drawn(points)


def test_large_inputs_are_summarized_and_say_so(partitioned_ws):
    y = np.random.default_rng(0).random(60_000)
    y[-1] = 99
    data = table(partitioned_ws, {"x": range(len(y)), "y": y})
    line, points = data.line_chart(x="x", y="y"), data.scatter_plot(x="x", y="y")
    assert line.to_polars().select(pl.len(), pl.max("high")).row(0) == (1000, 99)
    assert points.to_polars().select(pl.sum("count"), pl.max("y")).row(0) == (60_000, 99)
    assert "1,000 intervals" in document(line)["title"]["text"]
    assert "60000 rows" in document(points)["title"]["text"]
    encoding = {"x": {"field": "x", "bin": {"maxbins": 3}}, "y": {"aggregate": "count"}}
    binned = data.custom_plot({"mark": "bar", "encoding": encoding})
    assert rows(binned) == [(i, i + 20_000, 20_000) for i in range(0, 60_000, 20_000)]
    assert "Count: 20000" in drawn(binned)
    with pytest.raises(kb.BoxError, match="more than 50,000 rows"):
        data.custom_plot({"mark": "tick", "encoding": {"x": {"field": "x"}}}).to_polars()


@pytest.mark.parametrize("most", [0, -3, None, "many"])
def test_a_custom_plot_refuses_an_impossible_number_of_bins(local_ws, most):
    encoding = {"x": {"field": "n", "bin": {"maxbins": most}}, "y": {"aggregate": "count"}}
    with pytest.raises(kb.BoxError, match="`maxbins`: It must be a number, at least 1"):
        table(local_ws, DATA).custom_plot({"mark": "bar", "encoding": encoding}).to_polars()


@pytest.mark.parametrize("logarithmic", [False, True])
def test_a_large_histogram_agrees_with_numpy(local_ws, logarithmic):
    x = np.random.default_rng(0).integers(1, 700, 500_000) / 10
    bars = rows(table(local_ws, {"x": x}).histogram(x="x", logarithmic=logarithmic), "x", "y")
    starts = [float(label.split()[0]) for label, _ in bars]
    assert [count for _, count in bars] == np.histogram(x, [*starts, np.inf])[0].tolist()


def test_dates_and_empty_tables(partitioned_ws):
    frame = pl.DataFrame({"x": [date(2024, 3, 1), date(2024, 3, 2)], "y": [1.0, math.nan]})
    line = table(partitioned_ws, frame).line_chart(x="x", y="y")
    assert document(line)["data"]["values"][0]["x"] == "2024-03-01T00:00:00"
    empty = table(partitioned_ws, frame.clear())
    for plot in (
        empty.line_chart(x="x", y="y"),
        empty.scatter_plot(x="y", y="y"),
        empty.bar_chart(x="x"),
        empty.histogram(x="y"),
    ):
        assert document(plot)["data"]["values"] == []


def test_custom_plot(ws):
    encoding = {"x": {"field": AWKWARD}, "y": {"field": "y", "aggregate": "mean"}}
    plot = table(ws, DATA).custom_plot({"mark": "bar", "encoding": encoding})
    assert rows(plot) == [("p", 2), ("q", 2.5), (None, None)]
    assert "Mean of y: 2.5" in drawn(plot)


def test_custom_plot_that_the_browser_computes(local_ws):
    data = table(local_ws, {"a.b": [1, 2], "other": [3, 4], "unused": [5, 6]})
    spec = {
        "transform": [{"filter": "datum.other > 3"}],
        "layer": [{"mark": "tick", "encoding": {"x": {"field": "a\\.b", "type": "quantitative"}}}],
    }
    plot = data.custom_plot(json.dumps(spec))
    assert "unused" not in plot.to_polars()
    assert "a.b: 2" in drawn(plot)
    assert rows(local_ws.create_example_graph().custom_plot())[0] == ("0", 20.3)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("{mark}", "not valid JSON"),
        ("[]", "needs one of mark"),
        ({"mark": "bar", "encoding": {"x": {"field": "nmae"}}}, "Did you mean 'name'"),
    ],
)
def test_mistakes_in_a_specification(local_ws, spec, message):
    with pytest.raises(kb.BoxError, match=message):
        local_ws.create_example_graph().custom_plot(spec)


@pytest.mark.parametrize(
    "part",
    [
        {"data": {"url": "rows.csv"}},
        {"mark": "image"},
        {"transform": [{"lookup": "id", "from": {"data": {"url": "rows.csv"}, "key": "id"}}]},
        {"usermeta": {"embedOptions": {"config": "config.json"}}},
        {"mark": {"type": "bar", "fill": "URL(fill.svg)"}},
        {"params": [{"name": "p", "bind": {"input": "range", "src": "icon.png"}}]},
    ],
)
def test_an_opened_specification_loads_no_url_until_trusted(local_ws, tmp_path, part):
    plot = local_ws.create_example_graph().custom_plot({"mark": "bar", **part})
    local_ws.save(tmp_path / "saved.json")
    with pytest.raises(kb.BoxError, match="load a URL"):
        kb.Workspace.load(tmp_path / "saved.json")[plot.box_id].compute()


def test_histogram_chart(ws):
    plot = ws.create_example_graph().histogram(x="income", buckets=2)
    assert rows(plot, "x", "y") == [("1000 – 1500", 1), ("1500 – 2000", 1)]
    assert "2 undefined" in drawn(plot)


def counted(ws, values, *arguments):
    buckets, undefined = histogram(table(ws, {"x": values}).state["x"], *arguments)
    return ws.engine.frame(buckets).rows(), ws.engine.value(undefined)


@pytest.mark.parametrize(
    ("values", "arguments", "expected"),
    [
        ([1, 3, 3], [20], {"1": 1, "2": 0, "3": 2}),
        ([0, 9, 10, 19], [2], {"0 – 9": 2, "10 – 19": 2}),
        ([2**62 + 1, 2**62], [5], {str(2**62): 1, str(2**62 + 1): 1}),
        ([0.1, 0.3, 0.4], [3], {"0.1 – 0.2": 1, "0.2 – 0.3": 0, "0.3 – 0.4": 2}),
        ([math.nan, 2.5, math.inf, -math.inf], [9], {"-inf": 1, "2.5": 1, "NaN": 1, "inf": 1}),
        ([-1, 0, 1, 9, 10, 99], [2, True], {"below 0": 1, "0": 1, "1 – 9": 2, "10 – 99": 2}),
        (["b", "a", "c", "c", "d"], [3], {"c": 2, "a": 1, "(2 others)": 2}),
        ([True, False, True], [2], {"true": 2, "false": 1}),
        (
            [date(2024, 1, 1), date(2024, 1, 3)],
            [2],
            {"2024-01-01 – 2024-01-02": 1, "2024-01-03": 1},
        ),
        ([datetime(2024, 1, 1, 8)], [2], {"2024-01-01 08:00:00": 1}),
        ([], [3], {}),
    ],
)
def test_histograms(partitioned_ws, values, arguments, expected):
    assert counted(partitioned_ws, [*values, None], *arguments) == (list(expected.items()), 1)


@given(
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1)
    | st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.integers(1, 30),
    st.booleans(),
)
def test_each_bucket_counts_what_its_label_says(partitioned_ws, values, most, logarithmic):
    buckets, _ = counted(partitioned_ws, values, most, logarithmic)
    assert sum(count for _, count in buckets) == len(values)
    ranges = [b for b in buckets if not (logarithmic and b[0] in ("0", "below 0"))]
    assert len(ranges) <= most
    values = [value for value in values if value > 0 or not logarithmic]
    for label, count in ranges:
        ends = [type(values[0])(end) for end in label.split(" – ")]
        closed = isinstance(values[0], int) or label == ranges[-1][0]
        assert count == sum(ends[0] <= v < ends[-1] or (closed and v == ends[-1]) for v in values)


def test_graph_metrics(ws):
    metrics = graph(ws, 5, [(0, 1), (1, 0), (0, 1), (2, 2)]).graph_metrics(custom_percentile=0.75)
    found = metrics.to_polars(columns=["Attribute", "Sum", "Med", "Max", "75% (custom) percentile"])
    assert found.rows() == [
        ("Vertices", 5, None, None, None),
        ("Edges", 4, None, None, None),
        ("Degree", 8, 2, 3, 3),
        ("In Degree", 4, 1, 2, 1),
        ("Out Degree", 4, 1, 2, 1),
        ("Sym Degree", 3, 1, 1, 1),
        ("Connected Components", 4, 1, 2, 1.25),
    ]
    assert rows(metrics.output("component_distribution"), "x", "y") == [("1", 3), ("2", 1)]
    assert "Degree: 3; Count: 2" in drawn(metrics.output("degree_distribution"))


def test_metrics_of_an_empty_graph(local_ws):
    assert graph(local_ws, 0, []).graph_metrics().to_polars()["Sum"].to_list() == [0] * 7


def test_roc_curve(ws):
    data = table(ws, {"label": [1, 0, 1, 0, 1], "score": [0.9, 0.5, 0.5, 0.1, None]})
    roc = data.draw_roc_curve(true_label="label", predicted_score="score")
    assert rows(roc, "fpr", "tpr") == [(0, 0), (0, 0.5), (0.5, 1), (1, 1)]
    assert rows(roc.output("auc")) == [(0.875,)]
    assert "AUC 0.875" in drawn(roc)
    assert "True positive rate: 0" in drawn(roc)


def test_the_area_uses_every_row(partitioned_ws):
    random = np.random.default_rng(0)
    label = random.random(20_000) < 0.3
    score = (label + random.normal(size=len(label))).round(3)
    roc = table(partitioned_ws, {"label": label, "score": score}).draw_roc_curve(
        true_label="label", predicted_score="score"
    )
    area = mannwhitneyu(score[label], score[~label]).statistic / label.sum() / (~label).sum()
    assert roc.output("auc").to_polars().item() == pytest.approx(area, abs=1e-12)
    assert roc.counts()["rows"] <= 4002
    assert roc.set(sample_size=1).output("auc").to_polars().item() is None
