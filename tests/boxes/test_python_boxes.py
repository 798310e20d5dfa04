"""The boxes that run the user's Python code."""

import threading
from datetime import date

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.engine import Job
from kiteboxes.errors import Cancelled
from tests.graphs import edge_list, graph, table, values
from tests.waiting import until


def test_attributes(ws):
    result = ws.create_example_graph().compute_in_python("""
vs['age']: int = vs.age.round() + vs.index
vs.rich: float = vs.income * 2
vs['where']: np.ndarray = [v[:1].round() for v in vs.location]
es['pair']: str = vs.name[es.src].values + vs.name[es.dst].values
graph_attributes.size: int = len(es) + len(graph_attributes.greeting)
""")
    assert result.to_polars(columns=["age", "rich", "where"]).rows() == [
        (20, 2000, [41]), (19, None, [48]), (52, 4000, [1]), (5, None, [-34])
    ]  # fmt: skip
    assert values(result, "pair", "edge_attributes") == ["AdamEve", "EveAdam", "BobAdam", "BobEve"]
    assert values(result, "size", "graph_attributes") == [19]


def test_create_a_graph(ws):
    made = ws.create_graph_in_python("""
vs['id']: str = ['a', 'b', None]
es['src'] = [0, 0, 1]
es['dst'] = [1, 1, 1]
es['tags']: list[str] = [['x'], [], None]
graph_attributes.ok: bool = True
""")
    assert edge_list(made) == [("a", "b"), ("a", "b"), ("b", "b")]
    assert values(made, "tags", "edge_attributes") == [["x"], [], None]
    assert values(made, "ok", "graph_attributes") == [True]


def test_graphs_without_attributes_or_rows(partitioned_ws):
    bare = partitioned_ws.create_graph_in_python("vs = pd.DataFrame(index=range(3))")
    assert bare.counts() == {"vertices": 3, "edges": 0}
    assert values(bare.compute_in_python("vs.n: int = len(vs)"), "n") == [3, 3, 3]
    assert values(graph(partitioned_ws, 0, []).compute_in_python("vs.x: str = vs.id"), "x") == []


def test_a_table_keeps_its_columns_and_their_types(partitioned_ws):
    data = pl.DataFrame(
        {"id": [2**60 + 1, None, 3], "day": [date(2020, 1, 2)] * 3, "ok": [True, None, False]}
    )
    code = "df = df[:2]\ndf['next']: int = df.id + 1"
    result = table(partitioned_ws, data).compute_in_python(code).to_polars()
    assert result.equals(data[:2].with_columns(next=pl.col("id") + 1))


def test_declared_inputs_and_outputs(local_ws):
    result = local_ws.create_example_graph().compute_in_python(
        "assert list(vs) == ['age', 'gender']\ndf = vs.groupby('gender', as_index=False).max()",
        inputs="vs.age, vs.gender",
        outputs="df.gender: str, df.age: float",
    )
    assert result.to_polars().rows() == [("Female", 18.2), ("Male", 50.3)]


def test_only_what_the_code_names_is_computed():
    people = kb.Workspace(engine=kb.Engine(disk_limit=0)).create_example_graph().compute_degree()
    for code, needed in {"vs.age + len(vs)": False, "vs['degree']": True, "vs.sum()": True}.items():
        result = people.compute_in_python(f"vs.x: float = {code}").sql("select x from vertices")
        assert ("aggregate" in result.explain()["operation"]) == needed


def test_sorting_does_not_move_values_to_other_vertices(local_ws):
    code = "vs = vs.sort_values('age')\nvs['place']: int = range(4)"
    assert values(local_ws.create_example_graph().compute_in_python(code), "place") == [2, 1, 3, 0]


def test_pages(local_ws):
    def page(code, outputs):
        state = local_ws.create_example_graph().compute_in_python(code, outputs=outputs).state
        return local_ws.engine.value(state.content)

    assert page("html = f'<b>{vs.name[0]}</b>'", "html") == "<b>Adam</b>"
    assert "data:image/png;base64,iVBOR" in page("plt.plot(vs.age); plt.show()", "matplotlib")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f():\n  return 1 / 0\nvs.x: int = f()", r"Zero.*\nLine 3: vs.x.*\nLine 2: return 1"),
        ("vs.x: int = 1\nif", r"SyntaxError.*\nLine 2: if"),
        ("vs.x: int = exit(3)", r"SystemExit: 3\nLine 1"),
        ("vs.x: int = vs.age", "vs.x does not fit Int64: It has fractions"),
        ("vs.x: float = vs.name", "vs.x does not fit Float64"),
        ("vs.x: flaot = 1", "Did you mean 'float'"),
        ("vs.x: int", "did not set the output vs.x"),
        ("vs.x: int = 1; vs['y'] = 2", "vs.y has no type"),
        ("vs['x'] = 1", "has no results"),
        ("vs = vs[:2]; vs.x: int = 1", "had 4 rows and now has 2"),
        ("es.src: int = 0", "cannot change"),
        ("vs.x: int = 1; df.x: int = [1]", "can go to df here, not vs"),
    ],
)
def test_mistakes(local_ws, code, message):
    with pytest.raises(kb.BoxError, match=message):
        local_ws.create_example_graph().compute_in_python(code).compute()


@pytest.mark.parametrize("end", ["1", "-1", "None"])
def test_edges_must_end_at_vertices(local_ws, end):
    made = local_ws.create_graph_in_python(f"vs.x: int = [7]; es['src'] = [0]; es['dst'] = {end}")
    with pytest.raises(kb.BoxError, match=f"es.dst must hold row positions.*has {end}"):
        made.compute()


def test_code_from_a_file_runs_only_when_trusted(local_ws, tmp_path):
    mark = tmp_path / "ran"
    made = local_ws.create_graph_in_python(f"open({str(mark)!r}, 'w').close()")
    local_ws.save(tmp_path / "saved.json")
    opened = kb.Workspace.load(tmp_path / "saved.json", engine=local_ws.engine)
    with pytest.raises(kb.BoxError, match="runs Python code"):
        opened[made.box_id].compute()
    assert not mark.exists()
    opened.trust()
    opened[made.box_id].compute()
    assert mark.exists()


def test_seeds(local_ws, partitioned_ws):
    code = "vs.x: float = np.random.rand(3)"
    draws = [
        values(ws.create_graph_in_python(code, seed=seed), "x")
        for ws, seed in [(local_ws, -1), (partitioned_ws, -1), (local_ws, 2)]
    ]
    assert draws[0] == draws[1] != draws[2]


def test_results_of_different_runs_are_never_mixed():
    code = "vs.a: float = np.random.default_rng().random(3)\nvs.b: float = vs.a"
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    made = ws.create_graph_in_python(code).derive_vertex_attribute(output="copy", expr="a + 0")
    copy = made.state.vertex_attributes["copy"]
    held = ws.engine.compute([copy])[copy]
    ws.engine.memory.clear()
    ws.engine.memory.put(copy.id, held, held.size)
    both = made.to_polars()
    assert both["copy"].to_list() == both["b"].to_list() == values(made, "copy")


def test_stop_ends_an_endless_loop(local_ws, tmp_path):
    mark, job = tmp_path / "started", Job()
    endless = local_ws.create_graph_in_python(f"open({str(mark)!r}, 'w').close()\nwhile True: pass")
    stopper = threading.Thread(target=lambda: (until(mark.exists), job.cancel()))
    stopper.start()
    with pytest.raises(Cancelled):
        endless.compute(job)
    stopper.join()
    assert local_ws.create_graph_in_python("vs.x: int = [1]").counts()["vertices"] == 1


def test_code_can_change_its_columns_in_place_and_no_others(local_ws):
    rows = local_ws.import_dataframe(pl.DataFrame({"n": [1, 2], "x": [0.5, 1.5]}))
    twins = rows.sql("select n, n as m, x from input")
    changed = twins.compute_in_python("df.loc[0, 'n'] = 7\ndf.iloc[1, 2] = 9.0")
    assert changed.to_polars().rows() == [(7, 1, 0.5), (2, 2, 9.0)]
    assert twins.to_polars().rows() == [(1, 1, 0.5), (2, 2, 1.5)]
