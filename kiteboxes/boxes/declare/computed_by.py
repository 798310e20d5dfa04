"""Which libraries compute each of our boxes, and whether it runs sharded.

`python -m docs.generate` finds both in the code, and writes them to the file beside this one.
"""

import functools
import json
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_suffix(".json")


@functools.cache
def computed_by() -> dict[str, dict[str, Any]]:
    known: dict[str, dict[str, Any]] = json.loads(PATH.read_text("utf-8"))
    return known


def about_computing(libraries: list[str], sharded: bool) -> str:
    """The sentence that ends a box's help."""
    names = [name.replace("Numba", "our Numba kernels") for name in libraries]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    return f"Computed by {listed}{', sharded on a cluster' * sharded}." if names else ""
