"""Settings as they were when kiteboxes was imported."""

import os


def _threads(setting: str) -> int | None:
    """OpenMP takes a list, with a count for each level of nesting, and ignores what is invalid."""
    outermost = setting.partition(",")[0].strip()
    return int(outermost) or None if outermost.isdecimal() else None


THREADS = _threads(os.environ.get("OMP_NUM_THREADS", ""))
"""Starting a LocalCluster sets it to 1 for its workers, and leaves it so in the notebook too."""
