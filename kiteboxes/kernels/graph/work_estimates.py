"""Refusing work that would take hours, and the samples that make it shorter.

Forecasts count steps and never read a clock, so a box does the same on every machine.
"""

from dataclasses import dataclass

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import expect

HOUR = 3600


def require_patience(seconds: float, what: str, instead: str, run_anyway: bool) -> None:
    """Announces the work like `expect`, but refuses it if it would take over an hour."""
    if seconds > HOUR and not run_anyway:
        hours = seconds / HOUR
        span = f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        raise KiteboxesError(
            f"{what} would take roughly {span} of processor time on this graph, so it was not "
            f"started. {instead}, or set `run_anyway` to go ahead."
        )
    expect(seconds)


@dataclass(frozen=True)
class Sampling:
    """Which vertices an algorithm searches from."""

    samples: int | None
    """None for all, which gives the exact answer."""
    seed: int
    run_anyway: bool
    how_to_estimate: str = "Set `estimate` to search from a sample of the vertices"

    def sources(self, size: int) -> Array:
        if self.samples is None or self.samples >= size:
            return np.arange(size)
        return np.sort(generator(self.seed).choice(size, self.samples, replace=False))

    def require_patience(self, seconds: float) -> None:
        if self.samples is None:
            require_patience(seconds, "The exact answer", self.how_to_estimate, self.run_anyway)
        else:
            require_patience(seconds, "The estimate", "Ask for fewer samples", self.run_anyway)


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed % 2**64)
