"""Where on the canvas a box lands when nobody has chosen a place for it."""

from collections.abc import Sequence

COLUMN = 260
ROW = 130

Point = tuple[int, int]


def free_place(inputs: Sequence[Point], taken: Sequence[Point]) -> Point:
    """Right of the inputs and level with the first, or the first free place below that."""
    x = max((x + COLUMN for x, _ in inputs), default=0)
    y = inputs[0][1] if inputs else 0
    for other_y in sorted(other_y for other_x, other_y in taken if abs(other_x - x) < COLUMN):
        if abs(other_y - y) < ROW:
            y = other_y + ROW
    return x, y
