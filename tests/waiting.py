import os
import time

PATIENCE = int(os.environ.get("KITEBOXES_PATIENCE", "90"))
"""Seconds to wait before failing. The first run also compiles kernels."""


def until(condition, seconds=PATIENCE):
    """Waits for `condition()` to be true, and returns it. The limit only stops a hang."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return result
