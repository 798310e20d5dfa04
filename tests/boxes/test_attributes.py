import datetime as dt
import hashlib
import math
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import kiteboxes as kb
from kiteboxes.kernels.columns.conversion import to_text
from tests.graphs import graph, table, values

BIG = 2**53 + 1


class Items:
    """The vertices or the edges of a graph, so that one test covers both twins of a box."""

    def __init__(self, ws, kind, columns):
        self.kind = kind
        frame = pl.DataFrame(columns)
        data = frame.to_dict()
        on_edges = kind == "edge"
        self.handle = (
            graph(ws, 1, [(0, 0)] * len(frame), edge=data)
            if on_edges
            else graph(ws, len(frame), [], data)
        )

    def apply(self, method, *inputs, **parameters):
        self.handle = getattr(self.handle, method.format(self.kind))(*inputs, **parameters)
        return self

    def __getitem__(self, name):
        source = "vertices" if self.kind == "vertex" else "edge_attributes"
        return self.handle.to_polars(source, columns=[name])[name]


twins = pytest.mark.parametrize("kind", ["vertex", "edge"])


def typed(column):
    return column.dtype, column.to_list()


@twins
def test_constants_and_ids(ws, kind):
    items = Items(ws, kind, {"x": [7, 7]}).apply("expose_internal_{}_id", name="i")
    items.apply("add_constant_{}_attribute", name="a", value=BIG)
    items.apply("add_constant_{}_attribute", name="b", value=1.0)
    items.apply("add_constant_{}_attribute", name="c", value="007", type="String")
    assert [typed(items[name]) for name in "iabc"] == [
        (pl.Int64, [0, 1]),
        (pl.Int64, [BIG, BIG]),
        (pl.Float64, [1, 1]),
        (pl.String, ["007", "007"]),
    ]


@twins
def test_random_attributes_do_not_depend_on_the_domain(ws, local_ws, kind):
    here, there = (
        Items(w, kind, {"x": range(9)}).apply("add_random_{}_attribute", seed=-4)["random"]
        for w in (ws, local_ws)
    )
    assert here.equals(there)
    assert here.n_unique() == 9


@pytest.mark.parametrize(
    ("dist", "law"), [("Standard Normal", "norm"), ("Standard Uniform", "uniform")]
)
def test_random_distributions(partitioned_ws, local_ws, dist, law):
    def draw(ws, **parameters):
        made = ws.create_vertices(size=150_000).add_random_vertex_attribute(dist=dist, **parameters)
        return made.to_polars()[parameters["name"]]

    x = draw(partitioned_ws, name="x")
    assert x.equals(draw(local_ws, name="x"))
    assert stats.kstest(x, law).pvalue > 0.001
    for other in (draw(local_ws, name="y"), draw(local_ws, name="x", seed=1)):
        assert abs(np.corrcoef(x, other)[0, 1]) < 0.01


@twins
def test_rank(ws, kind):
    items = Items(ws, kind, {"x": [2.0, None, 5, math.nan, 2, -1.5]})
    items.apply("add_rank_attribute", keyattr="x", order="descending")
    assert items["ranking"].to_list() == [1, None, 0, None, 2, 3]


@twins
def test_conversion_there_and_back(ws, kind):
    items = Items(ws, kind, {"x": [" 1e3 ", "", None, "-Infinity", "1e-11", "2.50"]})
    items.apply("convert_{}_attribute_to_number", attr=["x"])
    assert items["x"].to_list() == [1000, None, None, -math.inf, 1e-11, 2.5]
    items.apply("convert_{}_attribute_to_string", attr=["x"])
    assert items["x"].to_list() == ["1000", None, None, "-inf", "0.00000000001", "2.5"]


@pytest.mark.parametrize(
    ("given_values", "type", "expected"),
    [
        ([str(BIG), " 2.0", ""], "integer", (pl.Int64, [BIG, 2, None])),
        ([2.0, None], "integer", (pl.Int64, [2, None])),
        ([BIG], "float", (pl.Int64, [BIG])),
        ([True, None], "float", (pl.Int64, [1, None])),
        (["1e300", str(2**60)], "float", (pl.Float64, [1e300, 2**60])),
        (["1", "one"], "float", "'x' has values such as 'one' that are not numbers"),
        ([str(BIG)], "float", "a float would round"),
        (["1.5"], "integer", "not 64-bit integers"),
        ([1.5], "integer", "cannot be held exactly"),
        ([math.nan], "integer", "cannot be held exactly"),
    ],
)
def test_conversion_to_number_loses_nothing(local_ws, given_values, type, expected):
    items = Items(local_ws, "vertex", {"x": given_values})
    items.apply("convert_{}_attribute_to_number", attr="x", type=type)
    if isinstance(expected, str):
        with pytest.raises(kb.BoxError, match=expected):
            items["x"]
    else:
        assert typed(items["x"]) == expected


@settings(max_examples=100)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)))
def test_floats_are_spelled_in_full(numbers):
    expected = [np.format_float_positional(number, trim="-") for number in numbers]
    assert to_text(pl.Series(numbers, dtype=pl.Float64)).to_list() == expected


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([1.0, None], "[1.0,null]"),
        ({"a": "}"}, '{"a":"}"}'),
        (dt.date(2024, 1, 2), "2024-01-02"),
        (dt.timedelta(hours=1), "PT1H"),
        (dt.time(9, 30), "09:30:00"),
        (dt.time(9, 30, 0, 250_000), "09:30:00.250"),
        (b"\xff", "ff"),
        (True, "true"),
    ],
)
def test_other_types_as_text(value, text):
    assert to_text(pl.Series([value, None])).to_list() == [text, None]


@twins
def test_fill_and_merge(ws, kind):
    items = Items(ws, kind, {"a": [BIG, None, None], "b": [1, 2, None], "c": ["", None, "x"]})
    items.apply("merge_two_{}_attributes", name="m", attr1="a", attr2="b")
    items.apply("fill_{}_attributes_with_constant_default_values", fill={"m": 0, "c": "?", "b": ""})
    assert [items[name].to_list() for name in "mcb"] == [[BIG, 2, 0], ["", "?", "x"], [1, 2, None]]


@pytest.mark.parametrize(
    ("column", "value", "dtype"),
    [
        (pl.Series([1, None], dtype=pl.UInt8), 2, pl.UInt8),
        (pl.Series([1, None], dtype=pl.UInt8), -1, pl.Int64),
        (pl.Series([None, None]), 3, pl.Int64),
        (pl.Series([None, None]), "x", pl.String),
        (pl.Series([1, None]), 0.5, pl.Float64),
        (pl.Series([True, None]), False, pl.Boolean),
        (pl.Series([Decimal("1.25"), None]), Decimal("0.5"), pl.Decimal(38, 2)),
        (pl.Series([dt.date(2024, 1, 1), None]), dt.date(1960, 2, 3), pl.Date),
        (pl.Series([dt.datetime(2024, 1, 1), None]), dt.datetime(2024, 2, 3, 4), pl.Datetime),
        (pl.Series(["a", None], dtype=pl.Enum(["a"])), "b", pl.String),
    ],
)
def test_fill_keeps_the_type_where_it_can(local_ws, column, value, dtype):
    items = Items(local_ws, "vertex", {"x": column})
    items.apply("fill_{}_attributes_with_constant_default_values", fill={"x": str(value)})
    assert typed(items["x"]) == (dtype, [column[0] or value, value])


def test_merging_refuses_to_change_values(local_ws):
    made = graph(local_ws, 1, [], {"big": [BIG], "real": [0.5], "text": ["a"]})
    with pytest.raises(kb.BoxError, match=f"{BIG} that cannot be held exactly"):
        made.merge_two_vertex_attributes(name="m", attr1="big", attr2="real").compute()
    with pytest.raises(kb.BoxError, match="'m' cannot combine the types Int64 and String"):
        made.merge_two_vertex_attributes(name="m", attr1="big", attr2="text")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest().upper()


def test_hash(ws):
    made = graph(ws, 3, [], {"name": ["Éva", None, ""], "x": [1.0, 2.5, None]})
    hashed = made.hash_vertex_attribute(attr=["name", "x"], salt="SECRET(a)")
    assert values(hashed, "name") == [sha256("ÉvaSECRET(a)"), None, sha256("SECRET(a)")]
    assert values(hashed, "x") == [sha256("1SECRET(a)"), sha256("2.5SECRET(a)"), None]


def test_a_typed_salt_is_written_nowhere(tmp_path):
    ws = kb.Workspace(engine=kb.Engine(cache=tmp_path / "cache"))
    hashed = ws.create_example_graph().hash_vertex_attribute(attr="name", salt="pepper").compute()
    ws.engine.store.flush()
    ws.save(tmp_path / "saved.json")
    assert "pepper" not in repr(hashed.parameters)
    assert not any(b"pepper" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())
    opened = kb.Workspace.load(tmp_path / "saved.json", engine=ws.engine)[hashed.box_id]
    with pytest.raises(kb.BoxError, match="Type this box's secret again"):
        opened.compute()
    assert values(opened.set(salt="pepper"), "name")[0] == sha256("Adampepper")


def test_a_salt_from_the_environment(local_ws, tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_SALT", "one")
    hashed = local_ws.create_example_graph().hash_vertex_attribute(attr="name", salt="${TEST_SALT}")
    assert values(hashed, "name")[0] == sha256("Adamone")
    local_ws.save(tmp_path / "saved.json")
    opened = kb.Workspace.load(tmp_path / "saved.json", engine=local_ws.engine)
    with pytest.raises(kb.BoxError, match="reads the environment variable TEST_SALT"):
        opened[hashed.box_id].compute()
    monkeypatch.setenv("TEST_SALT", "two")
    assert values(hashed, "name")[0] == sha256("Adamtwo")
    monkeypatch.delenv("TEST_SALT")
    with pytest.raises(kb.BoxError, match="TEST_SALT is empty or not set"):
        hashed.compute()


def test_vectors(ws):
    made = graph(ws, 3, [], {"v": [[0.5, 1.5], [], None], "n": [1, None, 3], "c": ["b", "z", None]})
    made = made.bundle_vertex_attributes_into_a_vector(output="mixed", elements=["v", "id"])
    made = made.bundle_vertex_attributes_into_a_vector(output="whole", elements=["n", "id"])
    made = made.one_hot_encode_attribute(output="hot", cat_attr="c", categories="a, b")
    frame = made.to_polars(columns=["mixed", "whole", "hot"])
    assert frame["mixed"].to_list() == [[0.5, 1.5, 0], [1], None]
    assert typed(frame["whole"]) == (pl.List(pl.Int64), [[1, 0], None, [3, 2]])
    assert frame["hot"].to_list() == [[0, 1], [0, 0], None]


def joined(ws, kind, rows, **parameters):
    items = Items(ws, kind, {"key": [1, 2, 2, 3, None], "x": [10, None, 20, 30, 40]})
    keys = {"id_attr": "key", "id_column": "key"}
    return items.apply("use_table_as_{}_attributes", table(ws, rows), **keys, **parameters)


@twins
def test_table_as_attributes(ws, kind):
    items = joined(ws, kind, {"key": ["2", "01", None, "3"], "x": [5, 6, 7, None]}, prefix="t")
    assert items["t_x"].to_list() == [None, 5, 5, None, None]
    assert items.handle.dropped()["its key matches nothing"]["x"].to_list() == [6, 7]


@pytest.mark.parametrize(
    ("if_exists", "expected"),
    [
        ("Merge, prefer the table's version", [10, 5, 5, 30, 40]),
        ("Merge, prefer the graph's version", [10, 5, 20, 30, 40]),
        ("Keep the graph's version", [10, None, 20, 30, 40]),
        ("Use the table's version", [None, 5, 5, None, None]),
    ],
)
def test_existing_attributes(partitioned_ws, if_exists, expected):
    items = joined(partitioned_ws, "vertex", {"key": [2], "x": [5]}, if_exists=if_exists)
    assert items["x"].to_list() == expected
    assert items["key"].to_list() == [1, 2, 2, 3, None]


def test_agreeing_versions_are_merged(local_ws):
    rule = "Merge, report error on conflict"
    items = joined(local_ws, "vertex", {"key": [2], "x": [20]}, if_exists=rule)
    assert items["x"].to_list() == [10, 20, 20, 30, 40]


@pytest.mark.parametrize(
    ("keys", "parameters", "message"),
    [
        ([1, 1], {}, "column 'key' must be unique"),
        ([1, 3], {"unique_keys": True}, "attribute 'key' must be unique.* 2"),
        ([1, 3], {"if_exists": "Disallow this"}, "already has 'x'"),
        ([1, 3], {"if_exists": "Merge, report error on conflict"}, "on 'x' for keys such as 3"),
    ],
)
def test_table_as_attributes_errors(local_ws, keys, parameters, message):
    with pytest.raises(kb.BoxError, match=message):
        joined(local_ws, "vertex", {"key": keys, "x": [10, 0]}, **parameters)["x"]


@twins
def test_no_items(partitioned_ws, kind):
    items = Items(partitioned_ws, kind, {"x": pl.Series(dtype=pl.String)})
    items.apply("add_constant_{}_attribute", name="c").apply("add_random_{}_attribute")
    items.apply("convert_{}_attribute_to_number", attr="x").apply("add_rank_attribute", keyattr="x")
    items.apply("fill_{}_attributes_with_constant_default_values", fill={"x": 1})
    items.apply("convert_{}_attribute_to_string", attr="x")
    assert [len(items[name]) for name in ("c", "random", "ranking", "x")] == [0] * 4


def test_a_long_constant_has_no_correlation(local_ws):
    made = local_ws.create_vertices(size=1_000_003).add_constant_vertex_attribute(
        name="x", value=0.1
    )
    with pytest.raises(kb.BoxError, match="'x' is constant"):
        made.correlate_two_attributes(attr_a="ordinal", attr_b="x").compute()


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_a_correlation_does_not_depend_on_the_partitions(local_ws, partitioned_ws, scale):
    a, b = np.random.default_rng(1).normal(size=(2, 300))
    found = []
    for ws in (local_ws, partitioned_ws):
        made = graph(ws, 300, [], {"a": a * scale, "b": b * scale})
        made = made.correlate_two_attributes(attr_a="a", attr_b="b")
        found += values(made, "correlation of a and b", "graph_attributes")
    assert found[0] == found[1] == pytest.approx(stats.pearsonr(a, b).statistic)


def test_correlation(ws):
    random = np.random.default_rng(0)
    a = 1e9 + np.arange(40) + random.normal(size=40)
    b = np.arange(40) + random.integers(0, 30, 40)
    made = graph(ws, 41, [], {"a": [*a, 0.0], "b": [*b.tolist(), None]})
    made = made.correlate_two_attributes(attr_a="a", attr_b="b")
    expected = stats.pearsonr(a, b).statistic
    assert values(made, "correlation of a and b", "graph_attributes") == [pytest.approx(expected)]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0.1] * 3, "'x' is constant"),
        ([1, None, None], "at least two"),
        ([1.0, 2, math.nan], "NaN"),
    ],
)
def test_undefined_correlations(partitioned_ws, x, message):
    made = graph(partitioned_ws, 3, [], {"x": x})
    with pytest.raises(kb.BoxError, match=message):
        made.correlate_two_attributes(attr_a="id", attr_b="x").compute()
