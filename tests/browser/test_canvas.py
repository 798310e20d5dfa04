"""The canvas does what it seems to do, and says what is so about the file and the kernel."""

import itertools
import json
import threading

import polars as pl
from playwright.sync_api import expect

from tests.browser import gestures as g
from tests.browser.jupyter import command, restart_kernel
from tests.servers import web_site
from tests.waiting import until


def saved_parameters(jupyter):
    return saved_boxes(jupyter, "true.json")["import_csv_1"]["parameters"]


def saved_boxes(jupyter, name):
    return {box["id"]: box for box in json.loads((jupyter.folder / name).read_text())["boxes"]}


def overlap(a, b):
    ends = [("left", "right"), ("top", "bottom")]
    return all(a[low] < b[high] and b[low] < a[high] for low, high in ends)


def search_catalogue(page, title):
    page.get_by_role("button", name="Add box").click()
    page.keyboard.type(title)
    return g.middle(page.get_by_role("option", name=title, exact=True))


def test_gestures_do_what_they_seem_to(jupyter):
    cell = "import kiteboxes as kb\nws = kb.Workspace()\n"
    page = jupyter.open([cell + "ws.create_example_graph().compute_pagerank()\nws"])
    boxes, wires = page.locator(".react-flow__node"), page.locator(".react-flow__edge")
    form, trash = (
        page.locator(".kb-side .kb-id"),
        page.get_by_role("button", name="Delete the selection"),
    )

    # Adding a box unselects a wire, even if Delete follows before the kernel has answered.
    page.mouse.click(*g.middle(wires))
    expect(wires).to_contain_class("selected")
    page.mouse.click(*search_catalogue(page, "Compute degree"))
    page.keyboard.press("Delete")
    g.answered(page)
    assert (boxes.count(), wires.count()) == (2, 1)

    g.select(page, "create_example_graph_1")
    page.mouse.dblclick(*search_catalogue(page, "Filter by attributes"))
    g.answered(page)
    expect(form).to_have_text("filter_by_attributes_1")
    expect(g.box(page, "filter_by_attributes_1")).to_contain_class("selected")

    # The new box is wired already, and goes into the wire that it is dragged onto.
    page.mouse.move(*g.middle(g.box(page, "filter_by_attributes_1")))
    wire = g.middle(g.wire_to(page, "compute_pagerank_1"))
    page.mouse.down()
    page.mouse.move(*wire, steps=20)
    expect(g.wire_to(page, "compute_pagerank_1")).to_contain_class("kb-target")
    page.mouse.up()
    expect(page.get_by_label("from filter_by_attributes_1 to compute_pagerank_1")).to_have_count(1)
    expect(wires).to_have_count(2)
    assert not any(overlap(*two) for two in itertools.combinations(map(g.area, boxes.all()), 2))

    x, y = search_catalogue(page, "Discard loop edges")
    g.drag(page, (x, y), (x + 7, y + 3))
    expect(form).to_have_text("discard_loop_edges_1")
    expect(page.get_by_label("from filter_by_attributes_1 to discard_loop")).to_have_count(1)

    trash.click()
    expect(boxes).to_have_count(3)
    page.mouse.click(*g.middle(g.wire_to(page, "filter_by_attributes_1")))
    trash.click()
    expect(wires).to_have_count(1)
    expect(boxes).to_have_count(3)


def test_saved_means_that_the_file_holds_what_is_shown(jupyter):
    (jupyter.folder / "towns.csv").write_text("town\nEly\n")
    opening = "import kiteboxes as kb\nws = kb.Workspace.open('true.json')\n"
    chain = "ws.import_csv('towns.csv').export_to_csv('towns-out.csv')\nws"
    page = jupyter.open([opening + chain, ""])
    state, waiting = page.locator(".kb-saving"), page.locator(".kb-waiting")
    expect(state).to_have_text("Saved to true.json")

    (jupyter.folder / "towns.csv").write_text("town\nEly\nRye\n")
    expect(g.box(page, "import_csv_1")).to_contain_text("2 rows")
    g.select(page, "export_to_csv_1")
    (jupyter.folder / "towns.csv").write_text("town\nEly\nRye\nWem\n")
    page.get_by_role("button", name="Run selected").click()
    expect(g.box(page, "export_to_csv_1").locator(".kb-receipt")).to_contain_text("3 rows")
    assert pl.read_csv(jupyter.folder / "towns-out.csv")["town"].to_list() == ["Ely", "Rye", "Wem"]

    g.select(page, "import_csv_1")
    g.field(page, "comment").locator("input[type=text]").click()
    page.keyboard.type("#")
    expect(state).to_have_text("Editing…")
    page.keyboard.press("Control+s")
    expect(state).to_have_text("Saved to true.json")
    assert saved_parameters(jupyter)["comment"] == "#"

    answer = threading.Event()
    with web_site() as site:
        site.files["/a.csv"] = lambda: answer.wait() and 404
        line = g.field(page, "filename").locator("input[type=text]")
        line.fill(f"{site.url}/a.csv")
        line.press("Enter")
        expect(state).to_have_text("Saved to true.json")
        assert saved_parameters(jupyter)["filename"] == f"{site.url}/a.csv"
        g.expect_state(page, "import_csv_1", "running")
        g.add(page, "Create example graph", "create_example_graph_1")
        expect(state).to_have_text("Saved to true.json")
        assert "create_example_graph_1" in saved_boxes(jupyter, "true.json")
        stop = page.get_by_role("button", name="Stop", exact=True)
        stop.click()
        expect(stop).to_be_disabled()
        g.expect_state(page, "import_csv_1", "idle")
        answer.set()

    busy = "import os, time\nwhile not os.path.exists('free'): time.sleep(0.01)"
    page.locator(".jp-Cell .cm-content").last.fill(busy)
    command(page, "notebook:run-cell")
    expect(waiting).to_be_visible()
    page.get_by_role("button", name="Delete the selection").click()
    expect(state).to_have_text("Saving…")
    (jupyter.folder / "free").touch()
    expect(state).to_have_text("Saved to true.json")
    assert "create_example_graph_1" not in saved_boxes(jupyter, "true.json")
    expect(waiting).to_be_hidden()

    page.get_by_role("button", name="Earlier versions").click()
    page.get_by_role("menuitem").filter(has_text="3 boxes").first.click()
    expect(g.box(page, "create_example_graph_1")).to_be_visible()
    until(lambda: "create_example_graph_1" in saved_boxes(jupyter, "true.json"))

    g.select(page, "export_to_csv_1")
    line = g.field(page, "path").locator("input[type=text]")
    restart_kernel(page)
    expect(page.get_by_role("alert").filter(has_text="kernel was restarted")).to_be_visible()
    expect(state).to_have_text("No kernel")
    x, y = g.middle(g.box(page, "import_csv_1"))
    g.drag(page, (x, y), (x + 60, y + 90))
    assert g.middle(g.box(page, "import_csv_1")) == (x, y)
    page.mouse.click(*g.middle(line))
    expect(line).not_to_be_focused()


def test_a_narrow_editor_and_a_large_workspace_can_be_read(jupyter):
    cell = """import kiteboxes as kb
ws = kb.Workspace.open('large.json')
graph = ws.create_example_graph()
for i in range(11):
    graph = graph.compute_degree(name=f"degree_{i}")
    graph.sql(f"select degree_{i} from vertices")
ws.tidy()
ws"""
    page = jupyter.open([cell], theme="dark", width=1400, height=1300)
    titles, pane = page.locator(".kb-box .kb-name"), page.locator(".react-flow__pane")
    letters = """title => parseFloat(getComputedStyle(title).fontSize)
        * title.getBoundingClientRect().width / title.offsetWidth"""
    for width in (1400, 900, 700):
        page.set_viewport_size({"width": width, "height": 1300})
        g.select(page, "compute_degree_1")
        board, form = g.area(pane), g.area(page.locator(".kb-side"))
        assert titles.first.evaluate(letters) >= 7
        assert not overlap(board, form)
        areas = "all => all.map(element => element.getBoundingClientRect().toJSON())"
        for part in page.locator(".kb-toolbar > *, .kb-box").evaluate_all(areas):
            assert board["left"] <= part["left"] < part["right"] <= board["right"]
            assert part["bottom"] <= board["bottom"]
