"""The schema of a typed graph, the Cypher editor, and the forms that build typed graphs."""

import itertools
import os
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import gestures as g
from tests.browser.jupyter import set_theme

MARKUP = "<img src=x onerror=alert(1)>"
BANK = f"""
import polars as pl, kiteboxes as kb
ws = kb.Workspace()
def table(**columns):
    return ws.import_dataframe(pl.DataFrame(columns))
people = table(id=[1, 2, 3], name=list("abc"), **{{"first seen": [1, 2, 3]}})
pairs = table(src=[1, 2, 2], dst=[2, 1, 2], amount=[1.5, 2.5, 3.0])
graph = (
    people.use_table_as_vertices(type="Customer")
    .add_vertices(table(number=[1, 2], balance=[1.5, 2.5]), key="number", type="Bank account")
    .add_vertices(table(id=[1, 2], model=["x", "y"]), type="{MARKUP}")
)
for type, src, dst in [
    ("OWNS", "Customer", "Bank account"),
    ("MANAGES", "Customer", "Bank account"),
    ("PAYS", "Bank account", "Bank account"),
    ("USES", "Customer", "{MARKUP}"),
]:
    graph = graph.add_edges(pairs, src="src", dst="dst", type=type, src_type=src, dst_type=dst)
"""
MANY = """
vertices = table(id=range(300), kind=[f"Kind {i % 100}" for i in range(300)])
edges = table(a=[0] * 99 + [*range(100)], b=[*range(1, 100), *range(200, 300)],
              kind=[f"LINK_{i}" for i in range(99)] + ["SAME"] * 100)
many = vertices.use_table_as_vertices().use_table_as_edges(edges, src="a", dst="b")
many.set_vertex_types(attribute="kind").set_edge_types(attribute="kind")
"""


def keep_picture(locator, name):
    if folder := os.environ.get("KITEBOXES_SCREENSHOTS"):
        locator.screenshot(path=Path(folder, f"{name}.png"))


def assert_nothing_overlaps(schema):
    g.area(schema.locator(".kb-type-sheet"))
    boxes = [box.bounding_box() for box in schema.locator(".kb-type-sheet > button").all()]
    for a, b in itertools.combinations(boxes, 2):
        sides = [("x", "width"), ("y", "height")]
        assert any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in sides)


def test_the_overview_draws_the_schema(jupyter):
    page = jupyter.open([BANK + "graph", MANY], height=1900)
    few, many = (page.locator(".kb-overview").nth(i) for i in range(2))
    cards, labels = few.locator(".kb-vertex-type"), few.locator(".kb-edge-type")
    expect(cards.locator(".kb-type-head")).to_have_text(
        ["Customer3", "Bank account2", f"{MARKUP}2"]
    )
    expect(labels.locator(".kb-type-head")).to_have_text(["OWNS3", "MANAGES3", "USES3", "PAYS3"])
    expect(cards.nth(1)).to_contain_text("numberkeyintegerbalancenumber")
    expect(labels.last).to_have_attribute("title", "PAYS: Bank account → Bank account")
    expect(few.locator("img")).to_have_count(0)
    expect(cards.first.locator("i")).to_have_css("background-color", "rgb(0, 119, 187)")
    labels.last.click()
    expect(labels.last).to_contain_text("amountnumber")
    assert_nothing_overlaps(few)
    keep_picture(few, "schema")
    page.keyboard.press("Enter")
    expect(labels.last).to_contain_text("src, dst, amount")

    expect(many).to_contain_text("100 vertex types, 100 edge types")
    expect(many).to_contain_text("1–8 of 100 arrows")
    many.get_by_role("button", name="Next arrows").click()
    page.keyboard.press("Enter")
    expect(many).to_contain_text("17–24 of 100 arrows")
    assert_nothing_overlaps(many)
    keep_picture(many, "schema-many")

    set_theme(page, "dark")
    page.set_viewport_size({"width": 520, "height": 1900})
    many.get_by_role("searchbox").click()
    page.keyboard.type("kind 42")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(many.locator(".kb-type-sheet .kb-edge-type b")).to_have_text(["LINK_41", "SAME"])
    for schema, name in (few, "schema-narrow"), (many, "schema-many-narrow"):
        assert_nothing_overlaps(schema)
        keep_picture(schema, name)
        assert schema.locator(".kb-diagram").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_cypher_is_completed_and_types_are_offered(jupyter):
    more = "graph.cypher('RETURN 1')\npairs.use_table_as_graph(src='src', dst='dst')\nws"
    page = jupyter.open([BANK + more], height=1900)
    g.select(page, "cypher_1")
    editor = g.field(page, "query").locator(".cm-content")
    offered = page.locator(".cm-tooltip-autocomplete .cm-completionLabel")

    def complete(typed, expected, taken=None):
        """The editor ignores keys for a moment after its list opens, so this takes the mouse."""
        page.keyboard.type(typed)
        expect(offered).to_have_text(expected)
        offered.get_by_text(taken or expected[0], exact=True).click()

    editor.click()
    page.keyboard.press("Control+a")
    complete("matc", ["MATCH", "OPTIONAL MATCH"])
    complete(" (c:", [MARKUP, "Bank account", "Customer"], "Customer")
    complete(")-[r:", ["MANAGES", "OWNS", "PAYS", "USES"], "OWNS")
    complete("|M", ["MANAGES"])
    complete("]->(a:`Ba", ["Bank account"])
    page.keyboard.type(" {ba")
    expect(offered).to_have_text(["balance"])
    complete("l", ["balance"])
    page.keyboard.type(": 1.5}) // a.\nWHERE c.name <> 'c.' ")
    expect(offered).to_have_count(0)
    complete("WITH c AS who, r, a RETURN who.", ["first seen", "id", "key", "name"])
    complete(", r.", ["amount", "dst", "src"])
    complete(", toupp", ["toUpper"])
    complete("who.n", ["name"])
    page.keyboard.press("End")
    page.keyboard.type(", a.")
    expect(offered).to_contain_text(["balance", "number"])
    keep_picture(page.locator(".kb-root").first, "cypher")
    set_theme(page, "dark")
    keep_picture(page.locator(".kb-root").first, "cypher-dark")
    page.keyboard.type("number")
    page.keyboard.press("Escape")
    expect(editor.locator(".cm-line")).to_have_text(
        [
            "MATCH (c:Customer)-[r:OWNS|MANAGES]->(a:`Bank account` {balance: 1.5}) // a.",
            "WHERE c.name <> 'c.' WITH c AS who, r, a "
            "RETURN who.`first seen`, r.amount, toUpper(who.name), a.number",
        ]
    )
    words = ["MATCH", "`Bank account`", "balance", "// a.", "'c.'", "toUpper"]
    styled = [editor.locator("span").get_by_text(word, exact=True) for word in words]
    assert len({span.evaluate("e => getComputedStyle(e).color") for span in styled}) == len(words)
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".kb-side .kb-overrides")).to_contain_text("MATCH")
    g.expect_state(page, "cypher_1", "idle")
    set_theme(page, "light")

    g.select(page, "add_edges_4")
    expect(g.field(page, "dst_type").locator("option")).to_have_text(
        ["Not set", "Customer", "Bank account", MARKUP]
    )
    suggested = "input => [...input.list?.options ?? []].map(option => option.value)"
    assert g.field(page, "type").locator("input").evaluate(suggested) == ["OWNS", "MANAGES", "PAYS"]
    keep_picture(page.locator(".kb-root").first, "form-edges")
    g.select(page, "add_vertices_2")
    assert g.field(page, "type").locator("input").evaluate(suggested) == [
        "Customer",
        "Bank account",
    ]
    keep_picture(page.locator(".kb-root").first, "form-vertices")
    g.select(page, "use_table_as_graph_1")
    g.type_into(g.field(page, "src_type"), "Payer")
    g.output(page, "use_table_as_graph_1").click()
    heads = g.inspector(page, "Use table as graph").locator(".kb-vertex-type .kb-type-head")
    expect(heads).to_have_text(["Payer2", "no type2"])
    keep_picture(page.locator(".kb-root").first, "form-graph")
