"""Each export is compared with a screenshot of the view, after a zoom, a pan and a selection."""

import io
import xml.etree.ElementTree as ElementTree

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

from tests.browser import gestures as g

START = """
import kiteboxes as kb, numpy as np, polars as pl
ws = kb.Workspace()
def graph(vertices, src, dst):
    edges = ws.import_dataframe(pl.DataFrame({"src": src, "dst": dst}))
    keyed = ws.import_dataframe(pl.DataFrame(vertices)).use_table_as_vertices(key="id")
    return keyed.use_table_as_edges(edges, src="src", dst="dst").compute_degree()
"""
SMALL = """
towns = {"id": range(12), "name": [f"Town <{n}>" for n in range(12)], "kind": list("xyz") * 4}
towns["at"] = [[n % 4 + n / 20, n // 4 + n % 2 / 4] for n in range(12)]
small = graph(towns, [*range(11), 6, 5, 1, 2], [*range(1, 12), 5, 5, 6, 9])
small.segment_by_string_attribute(attr="kind", name="kinds").graph_visualization(
    position="at", label="name", color="kind", size="degree", beside="kinds")"""
STYLED = """
small.graph_visualization(
    position="at", label="name", color="degree", color_map="YlOrRd", opacity="id", icon="kind",
    label_size="degree", label_color="kind", edge_label="src")"""
BUCKETS = 'small.bucketed_visualization(x="id", y="kind")'
PACIFIC = """
cities = {"id": range(5), "name": ["Tokyo", "Seattle", "Sydney", "Lima", "Madrid"]}
cities["at"] = [[35.7, 139.7], [47.6, -122.3], [-33.9, 151.2], [-12.0, -77.0], [40.4, -3.7]]
graph(cities, [0, 2, 1, 4, 3, 0], [1, 3, 2, 0, 4, 2]).graph_visualization(
    geo_coordinates="at", label="name")"""
LARGE = """
random, n = np.random.default_rng(0), 6000
group = np.arange(n) % 6
at = random.normal(0, 0.4, (n, 2)) + np.c_[group % 3, group // 3] * 2
people = {"id": range(n), "name": [f"p{i}" for i in range(n)], "at": at.tolist(), "group": group}
src = random.integers(n, size=12_000)
view = graph(people, src, (src + 6 * random.integers(1, 99, len(src))) % n).graph_visualization(
    position="at", label="name", color="group", size="degree")
view"""
_CY = "view.querySelector('.custom-widget')._cyreg.cy"
_LABELS = f"""view => {{
    const cy = {_CY}, isIn = ({{x, y}}) => x > 0 && y > 0 && x < cy.width() && y < cy.height();
    return cy.nodes().filter(n => n.style('label') && isIn(n.renderedPosition()))
        .map(n => n.style('label'));
}}"""
_MIDDLE_VERTEX = f"""view => {{
    const cy = {_CY}, at = view.getBoundingClientRect();
    const off = ({{x, y}}) => Math.hypot(x - cy.width() / 2, y - cy.height() / 2);
    const {{x, y}} = cy.nodes('.vertex').min(n => off(n.renderedPosition())).ele.renderedPosition();
    return [at.x + x, at.y + y];
}}"""
_NO_CONTROLS = """.kb-tools, .kb-tooltip, .kb-vertex-card { visibility: hidden }
.kb-view { box-shadow: none !important } [data-item] > rect { visibility: hidden }
.kb-body { opacity: 1 !important; transition: none !important }"""
"""A panel fades while it is busy, and is still fading back when its view is done."""
MOST_DIFFERENT = 0.002
"""The share of the pixels that may differ."""


def settled(view):
    expect(view).to_have_attribute("aria-busy", "false")
    view.evaluate("() => new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")


def screenshot(view):
    settled(view)
    return view.screenshot(style=_NO_CONTROLS)


def difference(one, other):
    """The share of pixels that differ, apart from antialiasing and a shift by a pixel or two.

    It leaves out the caption, whose lines may break elsewhere.
    """
    first = Image.open(io.BytesIO(one)).convert("RGB")
    second = Image.open(io.BytesIO(other)).convert("RGB")
    scale = round(second.width / first.width)
    assert abs(second.width / scale - first.width) + abs(second.height / scale - first.height) < 3
    pictures = [np.asarray(each, float) for each in (first, second.reduce(scale))]
    height, width = np.min([each.shape[:2] for each in pictures], axis=0)
    a, b = (ndimage.gaussian_filter(each[: height - 40, :width], (1, 1, 0)) for each in pictures)

    def is_beyond(values, near):
        low, high = (f(near, (5, 5, 1)) for f in (ndimage.minimum_filter, ndimage.maximum_filter))
        return ((values < low - 20) | (values > high + 20)).any(axis=2)

    return (is_beyond(a, b) | is_beyond(b, a)).mean()


def zoom_pan_and_select(page, view):
    view.scroll_into_view_if_needed()
    area = view.bounding_box()
    corner = area["x"] + 6, area["y"] + 60
    page.mouse.click(*corner)
    page.mouse.move(area["x"] + area["width"] / 2, area["y"] + area["height"] / 2)
    page.mouse.wheel(0, -100)
    settled(view)
    g.drag(page, corner, (corner[0] + 50, corner[1] + 30))
    settled(view)
    page.mouse.click(*view.evaluate(_MIDDLE_VERTEX))
    page.mouse.move(*corner)
    page.wait_for_function(f"view => {_CY}.$(':selected').length", arg=view.element_handle())


def check_exports(jupyter, page, view, name, explore=zoom_pan_and_select):
    """Returns the HTML page."""
    untouched = screenshot(view)
    explore(page, view)
    screen, files = screenshot(view), {}
    (jupyter.folder / f"{name}-screen.png").write_bytes(screen)
    assert difference(screen, untouched) > 4 * MOST_DIFFERENT
    for form in ("png", "svg", "html"):
        with page.expect_download() as download:
            view.get_by_role("button", name=form.upper()).click()
        download.value.save_as(files.setdefault(form, jupyter.folder / f"{name}.{form}"))
    pictures = {"png": files["png"].read_bytes()}
    other = page.context.new_page()
    other.set_viewport_size({side: int(view.bounding_box()[side]) for side in ("width", "height")})
    for form in ("svg", "html"):
        other.goto(files[form].as_uri())
        hidden = {"style": "form { display: none }"} if form == "html" else {}
        pictures[form] = other.screenshot(**hidden)
    page.bring_to_front()
    differences = {form: difference(screen, picture) for form, picture in pictures.items()}
    assert max(differences.values()) < MOST_DIFFERENT, (name, differences)
    drawing = ElementTree.parse(files["svg"])
    texts = {text.text for text in drawing.iterfind(".//{*}text")}
    assert texts >= set(view.evaluate(_LABELS)) != set()
    selected = view.evaluate(f"view => {_CY}.$(':selected').length")
    assert len(drawing.findall(".//*[@stroke='#f0428c'][{*}title]")) == selected > 0
    return other


def test_exports_of_shapes_arcs_and_routes(jupyter):
    page = jupyter.open([START + SMALL, BUCKETS, PACIFIC, STYLED], height=3400)
    for i, name in enumerate(["small", "buckets", "pacific", "styled"]):
        check_exports(jupyter, page, page.locator(".kb-view").nth(i), name).close()


def test_a_large_view_sharpens_and_exports_in_the_dark_theme(jupyter):
    saving = 'if globals().get("again"): view.save("saved.png"); print("saved")\nagain = True'
    page = jupyter.open([START + LARGE, saving], height=1400, theme="dark")
    view, caption = page.locator(".kb-view"), page.locator(".kb-caption")
    expect(caption).to_contain_text("all 6,000 vertices and all 12,000 edges · shaded by density")
    offline = check_exports(jupyter, page, view, "large")

    page.locator(".jp-Cell .cm-content").last.click()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".jp-Cell").last.locator(".jp-OutputArea")).to_contain_text("saved")
    saved = (jupyter.folder / "saved.png").read_bytes()
    assert difference(screenshot(view), saved) < 3 * MOST_DIFFERENT  # It has another font.

    on_top = set(g.drawn(page, "cy.nodes().map(n => n.data('name'))"))
    hidden = next(name for i in range(6000) if (name := f"p{i}") not in on_top)
    offline.get_by_placeholder("Find vertices").fill(hidden.upper())
    offline.keyboard.press("Enter")
    expect(offline.locator("output")).to_have_text("1 match")
    expect(offline.locator("text").get_by_text(hidden, exact=True)).to_be_in_viewport()
    size = offline.locator(".match").bounding_box()["width"]
    before = offline.locator("#graph").get_attribute("transform")
    offline.mouse.move(300, 300)
    offline.mouse.wheel(0, -300)
    expect(offline.locator("#graph")).not_to_have_attribute("transform", before)
    assert abs(offline.locator(".match").bounding_box()["width"] - size) < 1
    offline.screenshot(path=jupyter.folder / "large-offline.png")
    offline.close()

    # Zooming in brings out other vertices, and in the end all in view with their edges.
    selected = g.drawn(page, "cy.$(':selected').data('name')")
    view.focus()
    page.mouse.move(*g.vertex(page, selected))
    for _ in range(14):
        page.mouse.wheel(0, -120)
    expect(caption).not_to_contain_text("shaded")
    settled(view)
    in_view = int(caption.inner_text().split(" · ")[1].split()[0])
    assert g.drawn(page, "cy.nodes('.vertex').length") == in_view
    assert set(g.drawn(page, "cy.nodes().map(n => n.data('name'))")) - on_top
    assert g.drawn(page, "cy.$(':selected').data('name')") == selected

    x, y = g.vertex(page, selected)
    g.drag(page, (x, y), (x + 60, y + 40))
    expect(page.get_by_role("button", name="Reset")).to_be_visible()
    settled(view)
    assert np.allclose(g.vertex(page, selected), (x + 60, y + 40), atol=1.5)
