import time


def until(condition, seconds=60):
    """Waits for `condition()` to be true, and returns it. The limit only stops a hang."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return result
