"""A graph whose segmentation has edges and a segmentation of its own."""

from tests.graphs import graph, values
from tests.segmented import segment

LINKS = [(0, 0), (1, 0), (1, 1), (2, 1), (3, 2)]
INNER_LINKS = [(0, 0), (1, 0), (2, 1)]


def nested(ws):
    base = graph(ws, 4, [(0, 1), (1, 2), (2, 2), (0, 1)], {"n": [2, 1, 0, 1]}, {"w": [1, 2, 3, 4]})
    middle = graph(ws, 3, [(0, 1), (1, 2)], {"n": [1, 0, 2]}, {"w": [5, 6]})
    return segment(base, "s", segment(middle, "t", graph(ws, 2, []), INNER_LINKS), LINKS)


def links(handle, path):
    """The (member id, segment id) of each link, in order."""
    ends = (values(handle, f"{end}_id", f"{path}.belongs_to") for end in ("base", "segment"))
    return list(zip(*ends, strict=True))
