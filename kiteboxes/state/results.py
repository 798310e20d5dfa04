"""The states that end a chain of boxes: things to look at, and exports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kiteboxes.metagraph import Entity, Scalar, Table


@dataclass(frozen=True)
class Plot:
    spec: Mapping[str, Any]
    """Vega-Lite, without its data."""
    data: Table
    """Already aggregated, so small enough to send to a browser."""
    caption: str | None = None
    """A column of `data` whose first defined value says how the rows were summarized."""

    def entities(self) -> list[Entity]:
        return self.data.entities()


@dataclass(frozen=True)
class Html:
    """A page made by the user's own code."""

    content: Scalar

    def entities(self) -> list[Entity]:
        return [self.content]


@dataclass(frozen=True)
class Export:
    """Something to write. It is written each time `receipt` is computed, and only then."""

    destination: str
    receipt: Scalar
    """A sentence that says what was written. Its operation has `has_effect` set."""

    def entities(self) -> list[Entity]:
        return [self.receipt]
