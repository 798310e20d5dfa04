"""Where on the canvas boxes go when nobody has chosen places for them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

COLUMN = 260
ROW = 140

Point = tuple[int, int]


def free_place(inputs: Sequence[Point], taken: Sequence[Point]) -> Point:
    """Right of the inputs and level with the first, or the first free place below that."""
    x = max((x + COLUMN for x, _ in inputs), default=0)
    y = inputs[0][1] if inputs else 0
    for other_y in sorted(other_y for other_x, other_y in taken if abs(other_x - x) < COLUMN):
        if abs(other_y - y) < ROW:
            y = other_y + ROW
    return x, y


def tidy_places(sources: Mapping[str, Sequence[str]], columns: int) -> dict[str, Point]:
    """Flows left to right, and starts a new band below after `columns`, as text wraps.

    `sources` has the boxes that feed each box, and lists every box after those.
    """
    depth: dict[str, int] = {}
    for box, feeding in sources.items():
        depth[box] = max((depth.get(source, 0) + 1 for source in feeding), default=0)
    # A box moves up to the first that it feeds, so that its wire passes behind no other box.
    needed_at: dict[str, int] = {}
    for box, feeding in reversed(list(sources.items())):
        depth[box] = max(depth[box], needed_at.get(box, 0) - 1)
        needed_at |= {s: min(depth[box], needed_at.get(s, depth[box])) for s in feeding}
    places: dict[str, Point] = {}
    for box in sorted(sources, key=lambda box: (depth[box], not sources[box])):
        level = next((places[source][1] for source in sources[box] if source in places), 0)
        places[box] = free_place([((depth[box] - 1) * COLUMN, level)], list(places.values()))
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
