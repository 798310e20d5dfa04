import json

from playwright.sync_api import expect

from tests.browser import gestures as g
from tests.browser.jupyter import command, restart_kernel, run_all
from tests.waiting import until

RANK = "compute_pagerank_1"
OPEN = "import kiteboxes as kb\nws = kb.Workspace.open('rerun.json')"
CHAIN = "ws.create_example_graph().compute_pagerank(damping=0.9).sql('select * from vertices');"


def test_run_all_keeps_canvas_work_also_after_a_restart_and_an_edit(jupyter):
    def saved():
        content = json.loads((jupyter.folder / "rerun.json").read_text())
        return {box["id"]: box for box in content["boxes"]}

    def run_again():
        command(page, "notebook:clear-all-cell-outputs")
        expect(page.locator(".react-flow__node")).to_have_count(0)
        run_all(page)
        expect(page.locator(".kb-saving")).to_have_text("Saved to rerun.json")
        expect(page.locator(".react-flow__node")).to_have_count(4)

    page = jupyter.open([OPEN, CHAIN, "ws"])
    g.select(page, RANK)
    g.type_into(g.field(page, "damping"), "0.5")
    g.add(page, "Compute degree", "compute_degree_1")
    until(lambda: "compute_degree_1" in saved())
    before = saved()["sql_1"]
    x, y = g.middle(g.box(page, "sql_1").locator("header"))
    g.drag(page, (x, y), (x, y - 60))
    until(lambda: saved()["sql_1"] != before and saved()[RANK]["parameters"] == {"damping": 0.5})
    before = saved()

    run_again()
    expect(page.locator(".jp-Cell").nth(1)).to_contain_text("damping is 0.5, not 0.9")
    assert saved() == before

    restart_kernel(page)
    page.locator(".jp-Cell .cm-content").nth(0).fill("")
    edited = CHAIN.replace("0.9", "0.9, iterations=3")
    page.locator(".jp-Cell .cm-content").nth(1).fill(f"{OPEN}\n{edited}\nws")
    page.locator(".jp-Cell .cm-content").nth(2).fill("")
    run_again()
    expect(g.box(page, RANK)).to_contain_text("3")
    before[RANK]["parameters"]["iterations"] = 3
    assert saved() == before
