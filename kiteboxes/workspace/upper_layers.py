"""The only imports that point up the layers. They load their packages on first use.

Users display a workspace and call `Workspace.from_lynxkite`, but the widgets and the translator
are built on this package.
"""

from types import ModuleType


def widgets() -> ModuleType:
    from kiteboxes import widgets

    return widgets


def lynxkite() -> ModuleType:
    from kiteboxes.lynxkite import opening

    return opening
