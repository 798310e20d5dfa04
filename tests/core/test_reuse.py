"""Workspace parameters, custom boxes, users' own boxes, trust, and export to Python."""

import json
import subprocess
import sys
from unittest.mock import Mock

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.workspace import arranging, custom, files
from kiteboxes.workspace.boxes import Wire
from tests.graphs import table, values

awkward = st.lists(
    st.sampled_from([*"'\"`\\$,;()\n*!a ", "--", "/*", "' or '1'='1"]), min_size=1, max_size=5
).map("".join)


@pytest.fixture
def home(local_engine, tmp_path, monkeypatch):
    """A workspace whose custom boxes go into a temporary folder."""
    monkeypatch.chdir(tmp_path)
    return kb.Workspace(engine=local_engine)


def test_parameters_reach_every_kind_of_value(ws):
    age, name = ws.parameter("age", 19), ws.parameter("name", "d")
    older = ws.create_example_graph().filter_by_attributes(vertex={"age": kb.Parametric(">$age")})
    result = older.compute_degree(name=name).sql(
        kb.Parametric("select `$name` -$age as x from vertices")
    )
    assert values(result, "x") == [-18, -18]
    ws.parameter("age", -1)
    assert values(result, "x") == [4, 4, 3, 1]
    with pytest.raises(kb.BoxError, match=r"no workspace parameter 'agee'. Did you mean 'age'"):
        older.compute_pagerank(damping=kb.Parametric("$agee"))
    with pytest.raises(kb.BoxError, match="at least 0 and at most 1, not -1"):
        older.compute_pagerank(damping=age)


@settings(max_examples=40)
@given(awkward)
def test_a_value_stays_a_value(local_engine, text):
    ws = kb.Workspace(engine=local_engine)
    ws.parameter("v", text)
    rows = table(ws, {"x": [text, text + "z"]})
    query = "select $v as a, '<$v>' as b /* $v */ from input where x = $v -- $v"
    assert rows.sql(kb.Parametric(query)).to_polars().rows() == [(text, f"<{text}>")]
    for template in ("$v", '"$v"'):
        kept = rows.use_table_as_vertices().filter_by_attributes(
            vertex={"x": kb.Parametric(template)}
        )
        assert values(kept, "x") == [text]


def test_a_value_in_python_stays_a_value(local_ws):
    text = "'; raise SystemExit #\n"
    local_ws.parameter("v", text)
    made = local_ws.create_example_graph().compute_in_python(
        code=kb.Parametric("vs['t']: str = $v")
    )
    assert values(made, "t") == [text] * 4


def scaled_degree(ws):
    degree = ws.create_example_graph().compute_degree(direction="outgoing edges")
    ws.parameter("factor", 10)
    scaled = degree.derive_vertex_attribute(output="x", expr=kb.Parametric("degree * $factor"))
    query = scaled.sql("select x from vertices")
    return ws.make_custom_box("Scaled degree", [degree, scaled]), query


def test_a_custom_box_gives_the_same_entities_and_takes_other_values(home):
    made, query = scaled_degree(home)
    assert home.boxes == [
        "create_example_graph_1",
        "number_parameter_1",
        "sql_1",
        "scaled_degree_1",
    ]
    assert values(query, "x") == [10, 10, 20, 0]
    again = made.custom_box("scaled_degree", factor=2, direction="incoming edges", output="y")
    assert values(again, "y") == [4, 4, 0, 0]
    inside = again.state.vertex_attributes["x"]
    home.undo()
    home.undo()
    assert home["derive_vertex_attribute_1"].state.vertex_attributes["x"] == inside


def test_custom_boxes_nest_move_with_their_folder_and_follow_edits(home, tmp_path):
    made, query = scaled_degree(home)
    home.make_custom_box("outer", [made, query])
    home.save(tmp_path / "a" / "w.json")
    (tmp_path / "b").mkdir()
    for name in ("a", "custom_boxes"):
        (tmp_path / name).rename(tmp_path / "b" / name)
    result = kb.Workspace.load(tmp_path / "b" / "a" / "w.json")["outer_1"]
    assert values(result, "x") == [10, 10, 20, 0]
    definition = kb.Workspace.load(tmp_path / "b" / "custom_boxes" / "scaled_degree.json")
    definition.diagram.set("derive_vertex_attribute_1", {"expr": kb.Parametric("degree + $factor")})
    definition.save()
    assert values(result, "x") == [11, 11, 12, 10]


def test_a_passing_failure_inside_a_custom_box_is_tried_again(home, monkeypatch):
    made = home.make_custom_box("ranked", [home.create_example_graph().compute_pagerank()])
    with monkeypatch.context() as patch:
        patch.setattr(custom.box_type("compute_pagerank"), "run", Mock(side_effect=OSError("Busy")))
        with pytest.raises(kb.BoxError, match="Busy"):
            made.compute()
    assert "page_rank" in made.columns


def define(path, inner, times=1):
    """A custom box that passes its input through `inner`, so many times."""
    boxes = [{"id": "0", "kind": "box_input"}]
    for i in range(times + 1):
        kind, plug = (f"custom:{inner}", "input") if i < times else ("box_output", "result")
        boxes.append(
            {"id": str(i + 1), "kind": kind, "inputs": {plug: {"box": str(i), "plug": "output"}}}
        )
    path.write_text(
        json.dumps(
            {"format": files.FORMAT, "version": 1, "boxes": [b | {"x": 0, "y": 0} for b in boxes]}
        )
    )


def test_recursion_and_explosive_nesting_are_refused(home, tmp_path):
    define(tmp_path / "a.json", "b.json")
    define(tmp_path / "b.json", "a.json")
    with pytest.raises(kb.BoxError, match=r"a\.json contains itself"):
        home.create_example_graph().custom_box("a.json")
    for level in range(12):
        define(tmp_path / f"{level}.json", f"{level - 1}.json", times=10 if level else 0)
    with pytest.raises(kb.BoxError, match="10,000 boxes"):
        home.create_example_graph().custom_box("11.json")


def marking(ws, mark):
    return ws.create_example_graph().compute_in_python(
        code=f"open({str(mark)!r}, 'w').close()\nvs['x']: int = 1"
    )


def test_code_from_a_file_or_the_clipboard_waits_for_trust(home, tmp_path):
    box_id = marking(home, tmp_path / "ran").box_id
    home.save("w.json")
    (tmp_path / "ran").unlink(missing_ok=True)
    claim = json.loads(home.path.read_text())
    claim["trusted"] = claim["boxes"][1]["trusted"] = True
    home.path.write_text(json.dumps(claim))
    loaded, pasted = kb.Workspace.load("w.json", engine=kb.Engine(disk_limit=0)), kb.Workspace()
    arranging.add_copies(pasted.diagram, list(loaded.diagram.boxes.values()), (0, 0), foreign=True)
    [copy] = arranging.add_copies(loaded.diagram, [loaded.diagram[box_id]], (0, 0), foreign=False)
    for handle in (loaded[box_id], loaded[copy], pasted[box_id], loaded.copy()[box_id]):
        with pytest.raises(kb.BoxError, match="runs Python code"):
            handle.compute()
    assert not (tmp_path / "ran").exists()
    loaded.trust()
    assert values(loaded[box_id], "x") == [1] * 4
    assert (tmp_path / "ran").exists()


def test_a_custom_box_is_trusted_only_as_the_user_saw_it(home, tmp_path):
    made = home.make_custom_box(
        "marker", [marking(home, tmp_path / "ran"), "create_example_graph_1"]
    )
    assert values(made, "x") == [1] * 4
    definition = tmp_path / custom.FOLDER / "marker.json"
    definition.write_text(definition.read_text().replace("int = 1", "int = 2"))
    with pytest.raises(kb.BoxError, match="runs Python code"):
        made.compute()
    with pytest.raises(kb.BoxError, match="runs Python code"):
        kb.Workspace().custom_box("marker")
    home.trust()
    assert values(made, "x") == [2] * 4


def test_a_notebook_function_is_a_box_and_editing_it_invalidates_its_results(ws):
    cell = """
@kb.box
def scaled(table: pl.DataFrame, *, by: int = 2) -> pl.DataFrame:
    "Scales."
    return table.select(y=pl.col("x") * by + OFFSET)
"""
    notebook = {"__name__": "__main__", "kb": kb, "pl": pl, "OFFSET": 0}
    exec(cell, notebook)
    result = table(ws, {"x": [1, 2]}).scaled(by=10)
    assert values(result, "y") == [10, 20]
    exec(cell.replace("* by", "- by"), notebook)
    assert values(result, "y") == [-9, -8]
    notebook["OFFSET"] = 100
    assert values(result, "y") == [91, 92]


def test_a_box_with_a_faulty_declaration_is_refused():
    def untyped(graph) -> kb.Graph: ...
    def compute_degree(graph: kb.Graph) -> kb.Graph: ...
    def to_polars(graph: kb.Graph) -> kb.Graph: ...

    for function, message in [
        (untyped, "annotation for graph"),
        (compute_degree, "has a box"),
        (to_polars, "uses that"),
    ]:
        with pytest.raises(TypeError, match=message):
            kb.box(function)


def test_a_package_adds_boxes_through_an_entry_point(tmp_path):
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info" / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (tmp_path / "extra-1.dist-info" / "entry_points.txt").write_text(
        "[kiteboxes.boxes]\nextra = extra\n"
    )
    (tmp_path / "extra.py").write_text(
        "import kiteboxes as kb\n@kb.box\n"
        "def bare(graph: kb.Graph) -> kb.Graph: return graph.with_edges(None)"
    )
    script = f"import sys; sys.path.append({str(tmp_path)!r}); import kiteboxes as kb; "
    script += "print(kb.Workspace().create_example_graph().bare().counts())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'vertices': 4}\n"


SETTINGS = {
    "create_example_graph": [{}],
    "compute_degree": [
        {"name": "a'\"\n"},
        {"direction": "in-neighbors"},
        {"direction": "wrong"},
        {"name": None},
    ],
    "filter_by_attributes": [{"vertex": {"age": ">10"}}, {"vertex": {"age": kb.Parametric("<$n")}}],
    "find_connected_components": [{"name": "c"}],
    "graph_union": [{}],
    "sql": [{"sql": 'select "name"\nfrom vertices -- \\'}],
    "use_table_as_vertices": [{}],
    "number_parameter": [{"name": "n", "value": 30}],
}
edits = st.lists(
    st.tuples(
        st.sampled_from(["add", "add", "add", "wire", "set", "move", "remove"]),
        *[st.integers(0, 99)] * 3,
    ),
    max_size=25,
)


def edit(diagram, action, a, b, c):
    ids = list(diagram.boxes) or [""]
    this, other = ids[a % len(ids)], ids[b % len(ids)]
    kind = list(SETTINGS)[c % len(SETTINGS)] if action == "add" else diagram[this].kind
    plugs = list(custom.box_type(kind).inputs)
    outputs = custom.box_type(diagram[other].kind).outputs if other else ()
    source, chosen = Wire(other, next(iter(outputs), "")), SETTINGS[kind][b % len(SETTINGS[kind])]
    {
        "add": lambda: diagram.add(kind, dict.fromkeys(plugs[:2], source), chosen),
        "wire": lambda: diagram.wire(source, this, (plugs or [""])[0]),
        "set": lambda: diagram.set(this, chosen),
        "move": lambda: diagram.move(this, b, c),
        "remove": lambda: diagram.remove(this),
    }[action]()


def entity_ids(ws):
    plans = ws.planner.plans(ws.diagram.boxes, ws.boxes, kb.Job()).values()
    return {e.id for plan in plans for state in plan.outputs.values() for e in state.entities()}


@settings(max_examples=60)
@given(edits)
def test_random_edits_undo_save_and_export_to_python(local_engine, tmp_path, steps):
    ws = kb.Workspace(engine=local_engine)
    ws.create_example_graph()
    history = [{}, ws.diagram.boxes]
    for step in steps:
        try:
            edit(ws.diagram, *step)
        except kb.KiteboxesError:
            assert ws.diagram.boxes == history[-1]
        if ws.diagram.boxes != history[-1]:
            history.append(ws.diagram.boxes)

    ws.save(tmp_path / "w.json")
    loaded, script = kb.Workspace.load(tmp_path / "w.json"), {}
    assert loaded.diagram.boxes == ws.diagram.boxes
    exec(ws.to_python(), script)
    assert entity_ids(script["ws"]) == entity_ids(loaded) == entity_ids(ws)

    for move, states in [(ws.undo, history[-2::-1]), (ws.redo, history[1:])]:
        for expected in states:
            move()
            assert ws.diagram.boxes == expected


def test_the_script_is_readable(home):
    people = home.create_example_graph()
    people.compute_degree().sql("select name from vertices", people.discard_edges())
    assert home.to_python().splitlines() == [
        "import kiteboxes as kb",
        "",
        "ws = kb.Workspace()",
        "create_example_graph_1 = ws.create_example_graph()",
        "discard_edges_1 = create_example_graph_1.discard_edges()",
        "sql_1 = (",
        "    create_example_graph_1.compute_degree()",
        '    .sql(two=discard_edges_1, sql="select name from vertices")',
        ")",
        "ws.tidy()",
    ]
