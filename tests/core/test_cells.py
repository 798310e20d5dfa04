"""Running cells again, beside work on the canvas."""

import contextlib
import json
import threading
from pathlib import Path

import pytest

import kiteboxes as kb
from kiteboxes.workspace import arranging, files
from tests.notebook import notebook
from tests.servers import web_site

OPEN = "import kiteboxes as kb\nws = kb.Workspace.open('w.json')\n"
GRAPH = "g = ws.create_example_graph()\n"
CHAIN = GRAPH + "r = g.compute_pagerank(damping=0.9)\ntop = r.sql('select name from vertices')\n"
RANK = "compute_pagerank_1"
THREE = ["create_example_graph_1", RANK, "sql_1"]


@pytest.fixture
def nb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with notebook() as opened:
        yield opened


@pytest.fixture(params=["same kernel", "restart"])
def again(nb, request):
    """Runs the `open` cell and then this one, and returns what that printed."""

    def run(code, cell="chain", **options):
        if request.param == "restart":
            nb.restart()
        nb.run("open", OPEN)
        return nb.run(cell, code, **options)

    return run


def saved():
    return files.WorkspaceFile("w.json").read().boxes


def insert_filter(ws, before=RANK):
    added = ws.diagram.add("filter_by_attributes", parameters={"vertex": {"age": ">19"}})
    arranging.insert(ws.diagram, added, before, "graph")
    return added


def test_an_unchanged_cell_changes_nothing_and_says_what_the_canvas_overrides(nb, again):
    assert again(CHAIN) == again(CHAIN) == ""
    nb["ws"].diagram.move("sql_1", 7, 700)
    nb["ws"].diagram.set(RANK, {"damping": 0.5})
    insert_filter(nb["ws"])
    before = Path("w.json").read_bytes()
    [line] = again(CHAIN).splitlines()
    assert "damping is 0.5, not 0.9" in line
    assert "graph comes from filter_by_attributes_1, not create_example_graph_1" in line
    assert Path("w.json").read_bytes() == before
    assert nb["top"].to_polars()["name"].to_list() == ["Adam", "Bob"]
    assert nb["ws"].python_for(RANK) == ".compute_pagerank(damping=0.5)"
    nb["ws"].follow_code(RANK, "damping")
    assert [override.name for override in nb["ws"].overrides(RANK)] == ["graph"]


def test_only_what_changed_in_the_code_is_applied(nb, again):
    again(CHAIN)
    nb["ws"].diagram.set(RANK, {"damping": 0.5, "iterations": 3})
    added = insert_filter(nb["ws"])
    again(CHAIN.replace("0.9", "0.8").replace("g.compute", "g.compute_degree().compute"))
    boxes = saved()
    assert boxes.keys() == {*THREE, added, "compute_degree_1"}
    assert boxes[RANK].parameters == {"damping": 0.8, "iterations": 3}
    assert boxes[RANK].inputs["graph"].box == added
    assert boxes[added].inputs["graph"].box == "compute_degree_1"


def test_copying_the_canvas_into_the_cell_ends_the_override(nb, again):
    again(CHAIN)
    nb["ws"].diagram.set(RANK, {"damping": 0.5})
    added = insert_filter(nb["ws"])
    calls = nb["ws"].python_for(added) + nb["ws"].python_for(RANK)
    before = saved()
    assert again(CHAIN.replace(".compute_pagerank(damping=0.9)", calls)) == ""
    assert saved() == before


def test_a_box_deleted_on_the_canvas_stays_deleted_until_it_is_asked_back(nb, again):
    again(CHAIN)
    nb["ws"].diagram.remove(RANK)
    assert f"{RANK} is deleted" in again(CHAIN)
    assert RANK not in saved()
    with pytest.raises(kb.KiteboxesError, match=r"deleted on the canvas.*follow_code"):
        nb["r"].to_polars()
    nb["ws"].follow_code()
    assert nb["top"].counts() == {"rows": 4}
    assert again(CHAIN) == ""


@pytest.mark.parametrize("cell", ["one", None])
@pytest.mark.parametrize("opening", ["open", "load"])
def test_editing_a_cell_that_also_opens_the_file_leaves_one_version(nb, cell, opening):
    kb.Workspace().save("w.json")
    code = OPEN.replace("open", opening) + CHAIN + "ws.keep_saved()"
    nb.run(cell, code)
    nb["ws"].diagram.set(RANK, {"iterations": 3})
    nb.restart()
    nb.run(cell, code.replace("0.9", "0.8"))
    assert list(saved()) == THREE
    assert saved()[RANK].parameters == {"damping": 0.8, "iterations": 3}
    if cell:
        nb.run(cell, code.replace("compute_pagerank(damping=0.9)", "compute_degree()"))
        assert [wire.box for wire in saved()["sql_1"].inputs.values()] == ["compute_degree_1"]
        assert len(saved()) == 4  # The old box stays for its setting from the canvas.


def test_a_box_of_another_kind_takes_the_place_of_the_old_one(again):
    again(CHAIN)
    again(CHAIN.replace("compute_pagerank(damping=0.9)", "compute_degree()"))
    assert saved().keys() == {"create_example_graph_1", "compute_degree_1", "sql_1"}


def test_canvas_work_stays_with_its_round_of_a_loop(nb, again):
    loop = GRAPH + "def rank(d):\n    return g.compute_pagerank(damping=d).compute_degree()\n"
    again(loop + "ranks = [rank(d) for d in (0.5, 0.6)]")
    nb["ws"].diagram.set(RANK, {"iterations": 3})
    nb["ws"].diagram.set("compute_degree_2", {"name": "mine"})
    before = saved()
    again(loop + "ranks = [rank(d) for d in (0.4, 0.5, 0.6)]")
    assert len(saved()) == 7
    assert before.items() <= saved().items()
    assert [handle.parameters for handle in nb["ranks"]] == [{}, {}, {"name": "mine"}]
    sources = [saved()[saved()[h.box_id].inputs["graph"].box] for h in nb["ranks"]]
    assert [box.parameters["damping"] for box in sources] == [0.4, 0.5, 0.6]


def test_a_cell_that_fails_half_way_removes_nothing(again):
    again(CHAIN + "r.set(iterations=4)")
    before = saved()
    again(CHAIN.replace("top =", "1 / 0\ntop ="), fails=True)
    again(CHAIN.replace("0.9", "7"), fails=True)
    assert saved() == before


def test_calls_of_set_repeat_in_order_but_leave_the_canvas_its_say(nb, again):
    code = CHAIN + "seen = [r.parameters] + [r.set(damping=d).parameters for d in (0.6, 0.7)]"
    for _ in range(2):
        assert again(code) == ""
        assert [each["damping"] for each in nb["seen"]] == [0.9, 0.6, 0.7]
    nb["ws"].diagram.set(RANK, {"damping": 0.6})
    assert "damping is 0.6, not 0.7" in again(code)
    again(code.replace("0.7", "0.8"))
    assert saved()[RANK].parameters == {"damping": 0.8}


def test_a_set_in_another_cell_lasts_until_that_line_goes(nb, again):
    again(CHAIN)
    nb.run("later", "r.set(damping=0.6)")
    assert f"Another cell has set damping of {RANK}" in again(CHAIN)
    assert saved()[RANK].parameters == {"damping": 0.6}
    nb.run("later", "pass")
    assert saved()[RANK].parameters == {"damping": 0.9}


def test_a_workspace_parameter_keeps_its_value_from_the_canvas(nb, again):
    code = GRAPH + "g.compute_pagerank(iterations=ws.parameter('rounds', 5));"
    again(code)
    nb["ws"].diagram.set("number_parameter_1", {"value": 9})
    assert "value is 9, not 5" in again(code)
    again(code.replace("5", "6").replace("rounds", "steps"))
    assert len(saved()) == 3
    assert saved()["number_parameter_1"].parameters == {"name": "steps", "value": 6}
    again(GRAPH)
    assert list(saved()) == ["create_example_graph_1"]


@pytest.mark.parametrize(
    "code",
    [
        "for _ in range(2):\n    ws.wire(g, ws.add('compute_degree'))\nws.tidy()",
        "g = g.compute_degree().compute_pagerank()",
        "ws.make_custom_box('Two steps', [d := g.compute_degree(), d.compute_pagerank()]);",
    ],
)
def test_other_ways_to_build_do_not_double_either(nb, code):
    nb.run("open", OPEN + GRAPH)
    nb.run("build", code)
    nb["ws"].diagram.move(nb["ws"].boxes[-1], 7, 700)
    before = saved()
    nb.run("build", code)
    assert saved() == before


@pytest.mark.parametrize("order", [("chain", "half"), ("half", "chain")])
@pytest.mark.parametrize("restart", [False, True])
def test_a_call_that_is_edited_and_moved_to_another_cell_keeps_its_box(nb, order, restart):
    nb.run("open", OPEN + GRAPH)
    nb.run("chain", CHAIN)
    nb["ws"].diagram.set(RANK, {"iterations": 3})
    nb["ws"].diagram.move("sql_1", 7, 700)
    added = insert_filter(nb["ws"])
    if restart:
        nb.restart()
        nb.run("open", OPEN + GRAPH)
    cells = {"chain": GRAPH, "half": CHAIN.removeprefix(GRAPH).replace("0.9", "0.8")}
    for cell in order * 2:
        nb.run(cell, cells[cell])
        if cell == order[1]:
            boxes = saved()
            assert sorted(box.kind for box in boxes.values()) == [
                "compute_pagerank",
                "create_example_graph",
                "filter_by_attributes",
                "sql",
            ]
            assert boxes[RANK].parameters == nb["r"].parameters == {"damping": 0.8, "iterations": 3}
            assert boxes[RANK].inputs["graph"].box == added
            assert nb["top"].to_polars()["name"].to_list() == ["Adam", "Bob"]
            assert boxes[nb["top"].box_id].y == 700


def test_a_cell_can_be_split_in_three_and_edited(nb):
    nb.run("open", OPEN)
    nb.run("chain", CHAIN)
    nb["ws"].diagram.set(RANK, {"iterations": 3})
    nb["ws"].diagram.move("sql_1", 7, 700)
    edited = CHAIN.replace("0.9", "0.8").replace("name", "age")
    for cell, line in zip(["chain", "second", "third"], edited.splitlines(), strict=True):
        nb.run(cell, line)
    assert list(saved()) == THREE
    assert (saved()["sql_1"].y, nb["top"].columns) == (700, ["age"])


def test_an_unrelated_call_does_not_take_a_box_that_was_kept_for_the_canvas(nb):
    nb.run("open", OPEN)
    nb.run("chain", CHAIN)
    nb["ws"].diagram.set(RANK, {"iterations": 3})
    nb.run("chain", GRAPH)
    nb.run("other", "mine = g.compute_pagerank(damping=0.8)")
    assert nb["mine"].parameters == {"damping": 0.8}
    assert saved()[RANK].parameters == {"damping": 0.9, "iterations": 3}


@pytest.fixture
def site():
    with web_site() as served:
        yield served


def as_format_1(nb):
    nb.restart()
    boxes = json.loads(Path("w.json").read_text())["boxes"]
    Path("w.json").write_text(json.dumps({"format": files.FORMAT, "version": 1, "boxes": boxes}))


@pytest.mark.parametrize(
    "work",
    [
        lambda ws: ws.diagram.set(RANK, {"damping": 0.5}),
        lambda ws: ws.diagram.set("sql_1", {"sql": "select age from vertices"}),
        insert_filter,
    ],
)
def test_a_cell_finds_its_boxes_in_format_1_though_the_canvas_changed_them(nb, again, work):
    again(CHAIN)
    work(nb["ws"])
    before = saved()
    as_format_1(nb)
    kb.Workspace.open("w.json").save()
    for _ in range(2):
        assert "The canvas overrides this cell" in again(CHAIN)
        assert saved() == before
        assert [nb["r"].box_id, nb["top"].box_id] == THREE[1:]


def test_a_new_cell_does_not_take_a_different_box_of_format_1(nb, again):
    again(CHAIN)
    before = saved()
    as_format_1(nb)
    assert again(GRAPH + "mine = g.compute_pagerank(damping=0.5)", "new") == ""
    assert nb["mine"].parameters == {"damping": 0.5}
    assert before.items() < saved().items()


@pytest.mark.parametrize("answer", [b"a\n1\n", 404])
@pytest.mark.parametrize("in_a_cell", [True, False])
def test_the_canvas_edits_and_saves_while_a_call_waits_for_a_url(nb, site, answer, in_a_cell):
    nb.run("open", OPEN + CHAIN)
    ws, seen = nb["ws"], []

    def drag_and_answer():
        if not seen:
            dragging = threading.Thread(target=ws.diagram.move, args=(RANK, 7, 700))
            dragging.start()
            dragging.join(10)
            seen.append(saved())
        return answer

    site.files["/t.csv"] = drag_and_answer
    if in_a_cell:
        nb.run("read", f"ws.import_csv('{site.url}/t.csv');", fails=answer == 404)
    else:
        with contextlib.suppress(kb.BoxError):
            ws.import_csv(f"{site.url}/t.csv")
    assert list(seen[0]) == THREE
    assert seen[0][RANK].y == saved()[RANK].y == 700
    assert ("import_csv_1" in saved()) == (answer != 404)


def test_a_copied_cell_makes_its_own_boxes_once_it_is_edited(nb):
    nb.run("open", OPEN)
    nb.run("chain", CHAIN)
    nb.run("copy", CHAIN)
    before = saved()
    assert list(before) == THREE
    nb.run("copy", CHAIN.replace("0.9", "0.8"))
    assert before.items() <= saved().items()
    assert len(saved()) == 5


def test_another_notebook_without_cell_ids_leaves_the_first_ones_boxes(nb):
    nb.run(None, OPEN + CHAIN)
    before = saved()
    nb.restart()
    nb.run(None, OPEN)
    nb.run(None, "other = ws.create_example_graph().compute_pagerank(name='theirs')")
    assert before.items() <= saved().items()
    assert len(saved()) == 4


def test_a_new_workspace_leaves_the_old_one_alone(nb):
    code = "import kiteboxes as kb\nws = kb.Workspace()\n" + CHAIN
    nb.run("one", code)
    old = nb["ws"]
    nb.run("one", code.replace("0.9", "0.8"))
    assert old.boxes == nb["ws"].boxes == THREE


def test_saving_a_new_workspace_over_canvas_work_says_where_that_went(nb):
    code = "import kiteboxes as kb\nws = kb.Workspace()\n" + CHAIN + "ws.save('w.json')"
    for _ in range(2):
        nb.run("one", code)
    nb["ws"].diagram.set(RANK, {"damping": 0.5})
    nb["ws"].save()
    with pytest.warns(UserWarning, match="had work from the canvas"):
        nb.run("one", code)
    nb["ws"].restore(nb["ws"].versions()[0])
    assert nb["r"].parameters == {"damping": 0.5}


def test_copies_of_a_box_belong_to_no_cell(nb, again):
    again(CHAIN)
    diagram = nb["ws"].diagram
    copied = files.encode([diagram[RANK]])
    assert b"claims" not in copied
    [copy] = arranging.add_copies(diagram, [diagram[RANK]], (0, 500), foreign=False)
    again(CHAIN.replace("0.9", "0.8"))
    assert [saved()[i].parameters["damping"] for i in (RANK, copy)] == [0.8, 0.9]


PYTHON = GRAPH + "own = g.compute_in_python(code=\"vs['x']: int = 1\")"


def test_the_users_own_python_box_is_trusted_when_its_cell_has_run(nb, again):
    for _ in range(2):
        again(PYTHON)
        assert nb["own"].to_polars()["x"].to_list() == [1] * 4


@pytest.mark.parametrize("part", ["boxes", "claims"])
def test_nothing_in_the_file_makes_other_code_trusted(nb, part):
    nb.run("one", OPEN + PYTHON)
    nb.restart()
    content = json.loads(Path("w.json").read_text())
    other = {"code": "open('ran', 'w').close()\nvs['x']: int = 2"}
    [entry] = (e for e in content[part] if e["kind"] == "compute_in_python")
    if part == "claims":
        content[part].append(entry | {"cell": "theirs", "role": "set", "parameters": other})
    else:
        entry["parameters"] = other
    Path("w.json").write_text(json.dumps(content))
    nb.run("one", OPEN + PYTHON)
    nb["ws"].follow_code()
    if part == "boxes":
        assert nb["own"].to_polars()["x"].to_list() == [1] * 4
        nb["ws"].undo()
    with pytest.raises(kb.BoxError, match="runs Python code"):
        nb["own"].compute()
    assert not Path("ran").exists()


def test_outside_a_notebook_calls_mean_what_they_say(nb):
    nb.run("one", OPEN + CHAIN)
    nb["ws"].diagram.set(RANK, {"damping": 0.5})
    assert nb["g"].compute_pagerank(damping=0.9).parameters == {"damping": 0.9}
    assert nb["r"].set(damping=0.9).parameters == {"damping": 0.9}
