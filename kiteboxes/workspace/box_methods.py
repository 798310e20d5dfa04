"""The classes that box methods are attached to. `box_methods.pyi` lists them for editors."""

from typing import Any

from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.errors import no_such


class _Suggesting:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in catalogue():
            other = "a handle, as its first input" if catalogue()[name].inputs else "the workspace"
            raise AttributeError(f"Call {name} on {other}.")
        raise AttributeError(no_such("method", name, (n for n in dir(self) if n[0] != "_")))


class WorkspaceBoxes(_Suggesting):
    """Has a method for each box without inputs."""


class HandleBoxes(_Suggesting):
    """Has a method for each box with inputs."""
