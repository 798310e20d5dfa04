"""Settings as they were when kiteboxes was imported."""

import os

THREADS = os.environ.get("OMP_NUM_THREADS")
"""Starting a LocalCluster sets it to 1 for its workers, and leaves it so in the notebook too."""
