"""Refusing to start what would take hours.

Forecasts count steps and never read a clock, so a box does the same on every machine.
"""

from kiteboxes.errors import KiteboxesError

HOUR = 3600


def require_patience(seconds: float, what: str, instead: str, run_anyway: bool) -> None:
    """Raises if `seconds`, a forecast for one core, is over an hour."""
    if seconds > HOUR and not run_anyway:
        hours = seconds / HOUR
        span = f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        raise KiteboxesError(
            f"{what} would take roughly {span} of processor time on this graph, so it was not "
            f"started. {instead}, or set `run_anyway` to go ahead."
        )
