"""Where boxes land on the canvas."""

import itertools

import pytest

import kiteboxes as kb
from kiteboxes.workspace import arranging

CARD = 200, 100


def overlapping(ws):
    pairs = itertools.combinations(ws.diagram.boxes.values(), 2)
    return [(a.id, b.id) for a, b in pairs if abs(a.x - b.x) < CARD[0] and abs(a.y - b.y) < CARD[1]]


def chain(ws, length):
    boxes = [ws.create_example_graph()]
    while len(boxes) < length:
        boxes.append(boxes[-1].compute_degree(name=f"degree_{len(boxes)}"))
    return [box.box_id for box in boxes]


@pytest.mark.parametrize("position", range(1, 8))
def test_an_inserted_box_covers_no_other(local_ws, position):
    ids, diagram = chain(local_ws, 8), local_ws.diagram
    before, left, right = diagram.boxes, diagram[ids[position - 1]], diagram[ids[position]]
    new = diagram.add("discard_loop_edges", place=((left.x + right.x) / 2, right.y + 5))
    arranging.insert(diagram, new, right.id, "graph")
    assert [diagram[i].inputs["graph"].box for i in (new, right.id)] == [left.id, new]
    assert overlapping(local_ws) == []
    if left.x < right.x:
        assert diagram[left.id].x < diagram[new].x < diagram[right.id].x
    diagram.undo()
    assert {i: diagram[i] for i in ids} == before


def test_a_box_that_feeds_another_is_not_taken_out_of_its_chain(local_ws):
    ids = chain(local_ws, 4)
    with pytest.raises(kb.KiteboxesError, match="it feeds compute_degree_2"):
        arranging.insert(local_ws.diagram, ids[1], ids[3], "graph")


def test_a_long_chain_goes_on_in_the_next_line(local_ws):
    chain(local_ws, 14)
    assert len({box.y for box in local_ws.diagram.boxes.values()}) == 3
    assert overlapping(local_ws) == []


def test_tidying_keeps_the_main_chain_level(local_ws):
    graph = local_ws.create_example_graph()
    for name in "ab":
        graph.sql("select * from vertices")
        graph = graph.compute_degree(name=name)
    graph.compute_pagerank()
    local_ws.tidy()
    assert {box.y for box in local_ws.diagram.boxes.values() if box.kind != "sql"} == {0}
