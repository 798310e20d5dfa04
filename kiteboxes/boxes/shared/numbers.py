"""The ranges of numbers that parameters of many boxes take."""

from typing import Annotated

from kiteboxes.boxes.declare import Range

PositiveInt = Annotated[int, Range(low=1)]
NonNegativeInt = Annotated[int, Range(low=0)]
Positive = Annotated[float, Range(above=0)]
NonNegative = Annotated[float, Range(low=0)]
Share = Annotated[float, Range(0, 1)]
