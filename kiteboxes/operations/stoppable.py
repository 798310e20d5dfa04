"""The operation for our own single-machine kernels, which leave this process only if they must."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from kiteboxes.kernels.algorithms.effort import here_if_quick
from kiteboxes.metagraph import Operation, VertexSet
from kiteboxes.operations.tasks import Results, Tasks
from kiteboxes.operations.whole import isolated

QUICK_ROWS = 3_000_000
"""Nearly linear work on this many vertices or edges takes a second or two."""
QUICK_SCANNED_ROWS = 20_000_000
"""The same, for kernels that only go through their columns in order."""


def stoppable(kernel: Callable[..., Any], /, *args: Any, quick_rows: int = QUICK_ROWS) -> Operation:
    """Like `isolated`, but quick work is spared the start of a process and the copies to it.

    The kernel must not crash, and must announce any more than linear work with `effort.expect`.
    """
    op = isolated(kernel, *args)
    op.placement, lower = f"one worker, or {op.placement}", op.lowering

    @op.lowers
    def _(tasks: Tasks) -> Results:
        if all(tasks.count(e) <= quick_rows for e in op.inputs if isinstance(e, VertexSet)):
            apart = tasks.domain.isolated(tasks.watcher)
            tasks = copy.copy(tasks)
            tasks.add_isolated = functools.partial(tasks.add, here_if_quick, apart)  # type: ignore[method-assign]
        results: Results = lower(tasks)
        return results

    return op
