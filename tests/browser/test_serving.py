"""A wizard that Voilà serves to two visitors, and mending files in the editor."""

from pathlib import Path

from playwright.sync_api import expect

import kiteboxes as kb
from tests.browser import gestures as g
from tests.waiting import until


def write_app(folder, engine):
    folder.mkdir()
    (folder / "sample.csv").write_text("n\n1\n")
    ws = kb.Workspace(engine=engine)
    rows = ws.import_csv(ws.parameter("data", folder / "sample.csv", help="A column `n`."))
    ws.parameter("factor", 2)
    code = kb.Parametric("df['scaled']: int = df['n'] * $factor")
    scaled = rows.compute_in_python(code=code)
    ws.wizard_step(number=1, title="Your numbers", ask=["data", "factor"])
    scaled.wizard_step(number=2, title=kb.Parametric("Times $factor"))
    scaled.export_to_csv(folder / "scaled.csv").wizard_step(number=3, title="Take them home")
    ws.save(folder / "app.json")


def upload(page, name, content):
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Upload…").click()
    choosing.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator(".kb-file-name")).to_have_text(name)


def press_next(page):
    page.get_by_role("button", name="Next", exact=True).click()


def downloaded(page, label):
    with page.expect_download() as downloading:
        page.get_by_role("button", name=label).click()
    return Path(downloading.value.path()).read_text("utf-8-sig").split()


def test_two_visitors_upload_and_download_without_meeting(jupyter, local_engine):
    write_app(home := jupyter.folder / "served", local_engine)
    (temporary := jupyter.folder / "visits").mkdir()
    cell = f"""import tempfile, kiteboxes as kb
tempfile.tempdir = {str(temporary)!r}
kb.Workspace.load("served/app.json", trust=True).wizard()"""
    first = jupyter.open([cell], "app.ipynb", "voila/render")
    second = jupyter.open([], "app.ipynb", "voila/render", width=700, theme="dark")
    upload(first, "first.csv", b"n\n10\n")
    expect(second.locator(".kb-file-name")).to_have_text("sample.csv")
    expect(second.get_by_role("button", name="Browse…")).to_have_count(0)
    upload(second, "second.csv", b"n\n7\n")

    g.field(first, "factor", ".kb-wizard").locator("input").fill("ten")
    press_next(first)
    expect(first.locator(".kb-wizard")).to_contain_text("must be a number")
    g.field(first, "factor", ".kb-wizard").locator("input").fill("3")
    press_next(first)
    expect(first.locator(".kb-heading")).to_have_text("Times 3")
    expect(first.locator(".kb-grid td")).to_have_text(["10", "30"])
    assert downloaded(first, "Download CSV") == ["n,scaled", "10,30"]
    press_next(first)
    second.get_by_role("button", name="Take them home").click()
    for page, row in [(first, "10,30"), (second, "7,14"), (first, "10,30")]:
        assert downloaded(page, "Download scaled.csv") == ["n,scaled", row]
        assert jupyter.folder.name not in page.locator(".kb-wizard").inner_html()
    assert sorted(path.name for path in home.glob("[!.]*")) == ["app.json", "sample.csv"]
    assert len(list(temporary.rglob("*.csv"))) >= 2
    jupyter.close_notebooks()
    until(lambda: not list(temporary.rglob("*.csv")))


def test_a_snapshot_is_chosen_and_a_lost_custom_box_replaced(jupyter):
    cell = """import os, kiteboxes as kb
os.makedirs("mending")
ws = kb.Workspace.open("mending/w.json")
saved = kb.Workspace().create_example_graph().save_to_snapshot("mending/people").compute()
graph = ws.import_snapshot("mending/people")
ws.make_custom_box("hubs", [graph.compute_degree()])
os.rename("mending/custom_boxes/hubs.json", "mending/custom_boxes/degrees.json")
ws.diagram.set(graph.box_id, {"path": None})
ws"""
    page = jupyter.open([cell])
    g.select(page, "import_snapshot_1")
    path = g.field(page, "path")
    path.get_by_role("button", name="Browse…").click()
    path.get_by_role("button", name="people.snapshot", exact=True).click()
    expect(path.locator("input[type=text]")).to_have_value("people.snapshot")
    g.select(page, "hubs_1")
    page.locator(".kb-definitions").get_by_role("button", name="Degrees").click()
    g.output(page, "hubs_1").click()
    expect(page.locator(".kb-overview")).to_contain_text("degree")
