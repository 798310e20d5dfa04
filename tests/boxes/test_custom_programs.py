"""Users' own vertex programs, and the text that their expressions are saved as."""

import math

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given

import kiteboxes as kb
from kiteboxes.boxes.computation.polars_text import parse, write
from tests.graphs import graph, multigraphs, values

value, gathered = pl.col("value"), pl.col("gathered")


def test_shortest_distances_from_expressions(ws):
    edges = [(0, 1), (1, 2), (0, 2), (2, 2), (2, 3)]
    roads = graph(
        ws, 4, edges, {"start": [0, None, None, None]}, {"km": [1.5, 1.0, 9.0, 1.0, None]}
    )
    found = roads.run_vertex_program(
        initial=pl.col("start"),
        gather=pl.col("sent") + pl.col("km"),
        combine="min",
        apply=pl.min_horizontal(value, gathered),
    )
    assert values(found, "value") == [0, 1.5, 2.5, None]


def test_pagerank_from_text_converges_to_that_of_networkx(partitioned_ws):
    club = nx.karate_club_graph()
    ranked = graph(partitioned_ws, 34, list(club.edges)).compute_degree()
    ranked = ranked.shard_graph(shards=3, method="random").run_vertex_program(
        initial=0,
        scatter="value / degree",
        apply="0.5 / vertex_count + 0.5 * gathered",
        direction="all edges",
    )
    expected = nx.pagerank(club, 0.5, weight=None, tol=1e-15)
    assert values(ranked, "value") == pytest.approx([expected[v] for v in range(34)], abs=1e-10)


@given(multigraphs())
def test_counting_walks_backwards(partitioned_ws, case):
    size, edges = case
    walks = [1] * size
    for number in range(2):
        walks = [number + sum(walks[v] for u, v in edges if u == own) for own in range(size)]
    counted = graph(partitioned_ws, size, edges).run_vertex_program(
        initial="1", apply="gathered.fill_null(0) + round", iterations=2, direction="incoming edges"
    )
    assert counted.state.vertex_attributes["value"].dtype == pl.Int64
    assert values(counted, "value") == walks


@pytest.mark.parametrize(
    ("template", "given", "expected"),
    [
        ("$x", "O'Hare", "O'Hare"),
        ("'to $x'", 'O\'Hare "é" \\n\n', 'to O\'Hare "é" \\n\n'),
        ('"to $x"', '" + "', 'to " + "'),
        ("$x", True, True),
        ("$x ** 2", -3, 9),
    ],
)
def test_a_workspace_parameter_stays_a_value(local_ws, template, given, expected):
    local_ws.parameter("x", given)
    found = graph(local_ws, 1, [(0, 0)]).run_vertex_program(
        initial=kb.Parametric(template), gather="1", apply="value", iterations=1
    )
    assert values(found, "value") == [expected]


def test_constant_messages_text_values_and_infinite_starts(local_ws):
    example = local_ws.create_example_graph()

    def run(**parameters):
        return values(example.run_vertex_program(**parameters), "value")

    assert run(initial="None", gather="1", apply="gathered") == [2, 2, None, None]
    latest = run(initial="name", combine="max", apply="pl.max_horizontal(value, gathered)")
    assert latest == ["Eve", "Eve", "Bob", "Isolated Joe"]
    hops = run(
        initial="pl.when(name == 'Adam').then(0).otherwise(float('inf'))",
        gather="sent + 1",
        combine="min",
        apply="pl.min_horizontal(value, gathered)",
    )
    assert hops == [0, 1, math.inf, math.inf]


def test_widest_routes(local_ws):
    pipes = graph(local_ws, 4, [(1, 0), (1, 2), (2, 0)], edge={"capacity": [1, 5, 3]})
    widest = pipes.run_vertex_program(
        initial=pl.when(pl.col("id") == 1).then(float("inf")).otherwise(0.0),
        gather=pl.min_horizontal("sent", "capacity"),
        combine="max",
        apply=pl.max_horizontal("value", "gathered"),
    )
    assert values(widest, "value") == [3, math.inf, 5, 0]


def test_a_saved_program_is_readable_and_needs_no_trust(local_ws, tmp_path):
    made = local_ws.create_example_graph().run_vertex_program(
        initial=pl.col("age"), apply=(value + gathered.fill_null(0)) / 2, iterations=1
    )
    assert made.parameters["apply"] == "(value + gathered.fill_null(0)) / 2"
    local_ws.save(tmp_path / "program.json")
    opened = kb.Workspace.load(tmp_path / "program.json")[made.box_id]
    assert values(opened, "value") == pytest.approx([44.4, 44.4, 25.15, 1])


@pytest.mark.parametrize(
    "expression",
    [
        -(value.abs().sqrt().exp().log() ** 2) // 3 % -4,
        pl.when(~value.is_null() & (gathered >= 1)).then(pl.lit("a'b")).otherwise(None),
        pl.when(value > 1).then(math.inf).when(value != 0).then(-0.5).otherwise(value),
        pl.coalesce(pl.col("two words"), pl.col("class"), 1).cast(pl.Float64).tanh(),
        value.clip(upper_bound=1).clip(0).round(2),
        1 - (value - 1) - 2,
    ],
    ids=range(6),
)
def test_expressions_survive_as_text(expression):
    assert parse(write(expression)).meta.eq(expression)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (value.map_elements(abs), "cannot be saved"),
        (value + -math.inf, "cannot be saved"),
        ("print(1)", "cannot be used"),
        ("value.__class__", "cannot be used"),
        ("pl.read_csv('x')", "no supported Polars function 'read_csv'"),
        ("value.map_elements(abs)", "no supported Polars method"),
        ("value if gathered else 0", "pl.when"),
        ("value +", "not a valid Polars expression"),
        ("-" * 4000 + "value", "nested too deeply"),
        ("value" + " " * 5000, "at most 5,000 characters"),
        ("gatherd", "Did you mean 'gathered'"),
        ("pl.col('*')", "one value from each row"),
        ("value.fill_null(strategy='forward')", "one value from each row"),
        ("value - name", "Parameter 'apply'"),
    ],
    ids=range(14),
)
def test_bad_expressions_are_refused_when_planned(local_ws, expression, message):
    with pytest.raises(kb.KiteboxesError, match=message):
        local_ws.create_example_graph().run_vertex_program(initial="age", apply=expression)


def test_float_sums_repeat_exactly(tmp_path):
    random = np.random.default_rng(0)
    src, dst = random.integers(50, size=(2, 400_000))
    edges = pl.DataFrame({"src": src, "dst": dst, "w": random.random(len(src))})

    def sums(run):
        ws = kb.Workspace(engine=kb.Engine(cache=tmp_path / str(run)))
        g = ws.import_dataframe(edges).use_table_as_graph(src="src", dst="dst")
        steps = {"initial": "1.0", "gather": "sent * w", "apply": "gathered", "iterations": 3}
        return values(g.run_vertex_program(**steps), "value")

    assert sums(0) == sums(1) == sums(2)


@pytest.mark.parametrize(
    ("sent", "combine", "expected"),
    [
        (pl.Series([100, 100, None], dtype=pl.Int8), "sum", 200),
        (pl.Series([2**70, 1, None], dtype=pl.Int128), "sum", 2**70 + 1),
        (pl.Series(["b", "a", None], dtype=pl.Categorical), "min", "a"),
        (pl.Series([float("nan"), 2.0, None]), "max", 2.0),
    ],
)
def test_each_type_is_combined_by_its_own_rules(local_ws, sent, combine, expected):
    star = graph(local_ws, 3, [(0, 2), (1, 2), (2, 2), (2, 0)], {"x": sent})
    ran = star.run_vertex_program(initial="x", apply="gathered", combine=combine, iterations=1)
    assert values(ran, "value") == [None, None, expected]
