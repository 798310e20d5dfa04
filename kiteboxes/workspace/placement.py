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
    places: dict[str, Point] = {}
    for box, feeding in sources.items():
        places[box] = free_place([places[s] for s in feeding if s in places], list(places.values()))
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
