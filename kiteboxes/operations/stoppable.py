"""The operation for our own single-machine kernels, which leave this process only if they must."""

from collections.abc import Callable
from typing import Any

from kiteboxes.metagraph import Operation
from kiteboxes.operations.single_machine import ISOLATED, whole

QUICK_ROWS = 100_000
"""So few vertices or edges take under a second, whatever the shape of the graph."""
QUICK_SCANNED_ROWS = 20_000_000
"""The same, for kernels that only go through their columns in order."""


def stoppable(kernel: Callable[..., Any], /, *args: Any, quick_rows: int = QUICK_ROWS) -> Operation:
    """Like `isolated`, but small inputs are spared the start of a process and the copies to it.

    The kernel must not crash, and must announce any more than linear work with `expect`.
    """
    op = whole(kernel, list(args), {}, f"one worker, or {ISOLATED}", quick_rows)
    op.costly = True
    return op
