"""The one threshold at which code changes from its path for small inputs to that for large ones.

The paths for large inputs have a fixed cost, such as importing Numba or starting threads, that
small inputs do not repay. Both paths give the same result.
"""

import os

LARGE_ROWS = 300_000
VARIABLE = "KITEBOXES_LARGE_ROWS"
"""Overrides the threshold. Tests set it to 0, which the isolated process and workers inherit."""


def is_large(rows: int) -> bool:
    """Whether to take the path for large inputs. An empty input is never large."""
    return rows > int(os.environ.get(VARIABLE) or LARGE_ROWS)
