"""Where on the canvas boxes go when nobody has chosen places for them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

COLUMN = 260
ROW = 140
MOST_COLUMNS = 40
COLUMNS_IN_A_LINE = 5
"""After so many columns, a chain of new boxes continues on the next line."""
BOX_WIDTH, BOX_HEIGHT = 220, 110
"""The size of a box, with a margin."""
ROOMY_WIDTH = 4 * COLUMN
"""A narrower diagram is readable as it is, so it is not wrapped."""

Point = tuple[int, int]


def free_place(inputs: Sequence[Point], taken: Sequence[Point]) -> Point:
    """Right of the inputs and level with the first, or the first free place below that."""
    x = max((x + COLUMN for x, _ in inputs), default=0)
    if x == COLUMNS_IN_A_LINE * COLUMN:
        return 0, max(y for _, y in [*inputs, *taken]) + ROW + ROW // 4
    return first_free((x, inputs[0][1] if inputs else 0), taken)


def covers(place: Point, taken: Sequence[Point]) -> bool:
    """Whether a box there would hide part of another."""
    return any(abs(x - place[0]) < BOX_WIDTH and abs(y - place[1]) < BOX_HEIGHT for x, y in taken)


def first_free(place: Point, taken: Sequence[Point]) -> Point:
    """This place, or the first below it that leaves room around the box."""
    x, y = place
    for other_y in sorted(other_y for other_x, other_y in taken if abs(other_x - x) < COLUMN):
        if abs(other_y - y) < ROW:
            y = other_y + ROW
    return x, y


def tidy_places(sources: Mapping[str, Sequence[str]], aspect: float) -> dict[str, Point]:
    """Flows left to right, and wraps like text so as to fill a frame of this width over height.

    `sources` has the boxes that feed each box, and lists every box after those.
    """
    depth: dict[str, int] = {}
    for box, feeding in sources.items():
        depth[box] = max((depth.get(source, 0) + 1 for source in feeding), default=0)
    # A box moves right, next to the first box that it feeds, so that no box hides its wire.
    needed_at: dict[str, int] = {}
    reach = dict(depth)
    for box, feeding in reversed(list(sources.items())):
        depth[box] = max(depth[box], needed_at.get(box, 0) - 1)
        needed_at |= {s: min(depth[box], needed_at.get(s, depth[box])) for s in feeding}
        reach |= {s: max(reach[box], reach.get(s, 0)) for s in feeding}
    places: dict[str, Point] = {}
    # The longest branch is placed first, so that it runs straight and side branches go below it.
    for box in sorted(sources, key=lambda box: (depth[box], not sources[box], -reach[box])):
        level = next((places[source][1] for source in sources[box] if source in places), 0)
        places[box] = first_free((depth[box] * COLUMN, level), list(places.values()))
    deepest = max(depth.values(), default=0)
    wrappings = (_wrapped(places, n) for n in range(min(deepest + 1, MOST_COLUMNS), 0, -1))
    return min(wrappings, key=lambda wrapped: _frame_width(wrapped, aspect))


def _frame_width(places: Mapping[str, Point], aspect: float) -> float:
    right, bottom = (max((place[axis] for place in places.values()), default=0) for axis in (0, 1))
    return max(right + COLUMN, (bottom + ROW) * aspect, ROOMY_WIDTH)


def _wrapped(unwrapped: Mapping[str, Point], columns: int) -> dict[str, Point]:
    places = dict(unwrapped)
    bands: dict[int, list[str]] = defaultdict(list)
    for box, (x, _) in places.items():
        bands[x // COLUMN // columns].append(box)
    top = 0
    for _, band in sorted(bands.items()):
        levels = sorted({places[box][1] for box in band})
        for box in band:
            x, y = places[box]
            places[box] = x % (COLUMN * columns), top + levels.index(y) * ROW
        top += len(levels) * ROW + ROW // 4
    return places
