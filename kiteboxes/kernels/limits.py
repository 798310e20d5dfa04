"""Refusing work whose result could not fit, before the operating system kills the process."""

import psutil

from kiteboxes.errors import KiteboxesError


def require_memory(size: float, what: str) -> None:
    """Raises unless `size` bytes are free. `what` starts the message: "Making 9 edges"."""
    available = psutil.virtual_memory().available
    if size > available:
        raise KiteboxesError(
            f"{what} needs about {size / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB "
            "is free. Ask for less, or filter the input first."
        )
