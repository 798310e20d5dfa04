"""What a user does in the editor, with the mouse and the keys."""

from playwright.sync_api import expect

CYTOSCAPE = "document.querySelector('.custom-widget')?._cyreg?.cy"


def box(page, box_id):
    return page.locator(f'.react-flow__node[data-id="{box_id}"]')


def expect_state(page, box_id, state):
    expect(box(page, box_id).locator(".kb-box")).to_have_attribute("data-state", state)


_RESTING_PLACE = """async element => {
    let [before, frames] = ["", 0];
    while (frames < 4) {
        await new Promise(requestAnimationFrame);
        const now = JSON.stringify(element.getBoundingClientRect());
        [before, frames] = [now, now === before ? frames + 1 : 0];
    }
    return JSON.parse(before);
}"""


def answered(page):
    """Waits until the kernel has answered every gesture on the canvas."""
    expect(page.locator(".kb-frame[aria-busy=true]")).to_have_count(0)


def area(locator):
    """Where an element is, once it has stopped moving."""
    answered(locator.page)
    return locator.evaluate(_RESTING_PLACE)


def middle(locator):
    place = area(locator)
    return place["x"] + place["width"] / 2, place["y"] + place["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=6)
    page.mouse.up()


def empty_spot(page):
    area = page.locator(".react-flow__pane").first.bounding_box()
    return area["x"] + area["width"] - 120, area["y"] + area["height"] - 60


def select(page, box_id):
    box(page, box_id).locator("header").click()
    expect(page.locator(".kb-side .kb-id")).to_have_text(box_id)


def choose_box(page, title, box_id):
    page.locator(".kb-catalogue input").fill(title)
    page.get_by_role("option", name=title, exact=True).click()
    expect(page.locator(".kb-side .kb-id")).to_have_text(box_id)


def add(page, title, box_id):
    """From the catalogue. It is wired to the selected box, if it fits that."""
    page.get_by_role("button", name="Add box").click()
    choose_box(page, title, box_id)


def output(page, box_id):
    return box(page, box_id).locator(".react-flow__handle.source").first


def inspector(page, title):
    return page.locator(".kb-docked").filter(has=page.locator(".kb-title", has_text=title))


def wire(page, source, target, plug):
    end = box(page, target).locator(f'.react-flow__handle.target[data-handleid="{plug}"]')
    drag(page, middle(output(page, source)), middle(end))


def wire_to(page, target):
    """The wire that ends at this box."""
    return page.locator(f'.react-flow__edge[aria-label$=" to {target}"]')


def field(page, name, within=".kb-side"):
    return page.locator(f"{within} .kb-field-{name}")


def pick(scope, option):
    """Chooses in the last menu of a field."""
    scope.locator("select").last.select_option(label=option)


def type_into(scope, text):
    line = scope.locator("input[type=text]").last
    line.fill(text)
    line.press("Enter")


def browse_to(page, name):
    field(page, "filename").get_by_role("button", name="Browse…").click()
    field(page, "filename").get_by_role("button", name=name, exact=True).click()


def drawn(page, expression):
    """Evaluates JavaScript in which `cy` is the first view's cytoscape instance."""
    return page.evaluate(f"(cy => {expression})({CYTOSCAPE})")


def wait_until_drawn(page, condition):
    page.wait_for_function(f"(cy => cy && {condition})({CYTOSCAPE})")


def vertex(page, name):
    """Where on the screen the vertex with this label is."""
    page.locator(".kb-view").first.scroll_into_view_if_needed()
    place = page.evaluate(
        f"name => {CYTOSCAPE}.nodes().filter(n => n.data('name') === name)[0].renderedPosition()",
        name,
    )
    area = page.locator(".kb-view").first.bounding_box()
    return area["x"] + place["x"], area["y"] + place["y"]
