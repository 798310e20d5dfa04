"""A visual graph-analytics workbench for Jupyter. Start with `Workspace`."""

import importlib
from typing import TYPE_CHECKING

from kiteboxes import environment  # noqa: F401
from kiteboxes.errors import BoxError, Cancelled, DroppedRowsWarning, KiteboxesError

if TYPE_CHECKING:
    from kiteboxes.boxes.declare import box
    from kiteboxes.boxes.declare.kinds import Parametric
    from kiteboxes.engine import Engine, Job
    from kiteboxes.state import Graph, Table
    from kiteboxes.widgets import Browser
    from kiteboxes.workspace import Handle, Workspace

__all__ = [
    "BoxError",
    "Browser",
    "Cancelled",
    "DroppedRowsWarning",
    "Engine",
    "Graph",
    "Handle",
    "Job",
    "KiteboxesError",
    "Parametric",
    "Table",
    "Workspace",
    "box",
]

# Loaded on first use, so that Dask workers and the isolated process import only kernels.
_HOMES = {
    "Browser": "widgets",
    "Engine": "engine",
    "Parametric": "boxes.declare.kinds",
    "Graph": "state",
    "Handle": "workspace",
    "Job": "engine",
    "Table": "state",
    "Workspace": "workspace",
    "box": "boxes.declare",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'kiteboxes' has no attribute {name!r}")
        return getattr(importlib.import_module(f"kiteboxes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
