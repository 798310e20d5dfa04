"""Forms and inspectors: what is typed stays, and a tab is as it was left."""

from playwright.sync_api import expect

from tests.browser import gestures as g
from tests.waiting import until

OPEN = """
import kiteboxes as kb
ws = kb.Workspace.open("{0}.json")
ws.parameter("town", "Oslo")
graph = ws.import_csv("{0}.csv").use_table_as_graph(src="a", dst="b").compute_degree()
graph.filter_by_attributes(vertex={{"id": "*"}}).sql("select * from vertices")
ws"""


def write_chain(path, length, extra=""):
    lines = [f"a,b{extra}", *(f"v{i},v{i + 1}{extra}" for i in range(length))]
    draft = path.with_suffix(".draft")
    draft.write_text("\n".join(lines) + "\n")
    draft.replace(path)


def open_chain(jupyter, name, **options):
    write_chain(jupyter.folder / f"{name}.csv", 34)
    page = jupyter.open([OPEN.format(name)], name=f"{name}.ipynb", **options)
    g.expect_state(page, "sql_1", "idle")
    return page


def test_typed_text_outlasts_an_import_and_a_reload(jupyter):
    page = open_chain(jupyter, "typed")
    file = jupyter.folder / "typed.json"
    g.select(page, "filter_by_attributes_1")
    line = g.field(page, "vertex").locator("input[type=text]")
    line.click()
    page.keyboard.press("Control+a")
    page.keyboard.type("v1,")
    write_chain(jupyter.folder / "typed.csv", 40, ",weight")
    expect(g.field(page, "edge").get_by_role("option", name="weight")).to_be_attached()
    page.keyboard.type("$town")
    expect(line).to_have_value("v1,$town")
    expect(g.field(page, "vertex")).to_contain_text("$town is plain text here")
    expect(line).to_be_focused()
    g.field(page, "vertex").get_by_role("button", name="$").click()
    until(lambda: "$parametric" in file.read_text())
    expect(line).to_have_value("v1,$town")

    overrides = page.locator(".kb-side .kb-overrides")
    overrides.get_by_role("button", name="Copy Python").click()
    expect(overrides).to_contain_text("Copied")
    assert 'Parametric("v1,$town")' in page.evaluate("navigator.clipboard.readText()")
    overrides.get_by_role("button", name="Follow code").click()
    expect(line).to_have_value("*")
    expect(overrides).to_be_hidden()

    # An import takes no half-typed text, so here only Ctrl+S and the reload can send it.
    g.select(page, "import_csv_1")
    g.field(page, "null_value").locator("input").click()
    page.keyboard.type("none")
    expect(page.locator(".kb-unsent")).to_have_count(1)
    page.keyboard.press("Control+s")
    until(lambda: '"none"' in file.read_text())
    page.keyboard.type("such")
    save_and_reload(page)
    expect(g.field(page, "null_value").locator("input")).to_have_value("nonesuch")


def save_and_reload(page):
    page.evaluate("jupyterapp.commands.execute('docmanager:save').then(() => {})")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()


def test_tabs_keep_their_state_fit_a_narrow_window_and_survive_a_reload(jupyter):
    page = open_chain(jupyter, "tabs", width=760, height=1700)
    g.output(page, "compute_degree_1").click()
    panel = g.inspector(page, "Compute degree")

    def look_at(tab):
        panel.locator(".kb-tabs").first.get_by_role("button", name=tab, exact=True).click()

    look_at("Tables")
    panel.get_by_role("button", name="Next page").click()
    page.keyboard.press("Enter")
    expect(panel).to_contain_text("21–30 of 35 rows")
    page.keyboard.press("Enter")
    expect(panel).to_contain_text("31–35 of 35 rows")
    with page.expect_download() as downloaded:
        panel.get_by_role("button", name="Download CSV").click()
    assert len(downloaded.value.path().read_text().splitlines()) == 36

    look_at("SQL")
    panel.locator(".cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.type(" where degree = 1 ")
    look_at("Tables")
    expect(panel.get_by_text("31–35 of 35 rows")).to_be_visible()
    look_at("SQL")
    expect(panel.get_by_text("1–2 of 2 rows")).to_be_visible()
    expect(panel.get_by_text("31–35 of 35 rows")).to_be_hidden()
    expect(panel.locator(".kb-overview")).to_be_hidden()

    look_at("View")
    g.wait_until_drawn(page, "cy.nodes().length === 35")
    assert panel.locator(".kb-view").bounding_box()["width"] > 0.95 * panel.bounding_box()["width"]

    save_and_reload(page)
    g.wait_until_drawn(page, "cy.nodes().length === 35")
    view = page.evaluate_handle(g.CYTOSCAPE)
    # As if the view kept the page busy for longer than anywidget waits for a module.
    page.evaluate("void (AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 0))")
    g.output(page, "import_csv_1").click()
    expect(page.get_by_text("1–10 of 34 rows")).to_be_visible()
    table = g.inspector(page, "Import CSV")
    table.get_by_role("button", name="Next page").click()
    expect(page.get_by_text("11–20 of 34 rows")).to_be_visible()
    assert g.area(table)["bottom"] <= g.area(panel)["top"]
    table.get_by_title("Close").click()
    expect(table).to_have_count(0)
    g.wait_until_drawn(page, "cy.nodes().length === 35 && cy.width() > 0")
    assert page.evaluate(f"before => before === {g.CYTOSCAPE}", view), "The view was drawn again."


def test_a_low_window_shows_a_new_inspector_and_a_lost_connection_locks_the_editor(jupyter):
    page = open_chain(jupyter, "low", height=620)
    page.locator(".kb-stage").evaluate("stage => stage.scrollIntoView({block: 'end'})")
    g.output(page, "sql_1").click()
    expect(g.inspector(page, "SQL").locator(".kb-panel-head")).to_be_in_viewport()

    # The kernel's socket drops, and JupyterLab's attempts to connect again get no answer.
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"""() => {{
        const settings = {kernel}.serverSettings;
        window.workingSocket = settings.WebSocket;
        settings.WebSocket = class {{ close() {{}} }};
        void {kernel}.reconnect().catch(() => {{}});
    }}""")
    banner = page.get_by_text("The connection to the kernel is lost.")
    expect(banner).to_be_visible()
    expect(page.locator(".kb-stage")).to_have_attribute("inert", "")
    page.evaluate(f"({kernel}.serverSettings.WebSocket = workingSocket, {kernel}.reconnect())")
    expect(banner).to_have_count(0)
    g.select(page, "compute_degree_1")
