"""The one door from a workspace up to its widgets, which load only when first shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import ipywidgets

    from kiteboxes.workspace.handle import Handle
    from kiteboxes.workspace.workspace import Workspace


def editor(workspace: Workspace) -> ipywidgets.Widget:
    from kiteboxes import widgets

    return widgets.Editor(workspace)


def output_widget(handle: Handle) -> ipywidgets.Widget:
    from kiteboxes import widgets

    return widgets.OutputPanel(handle.workspace, handle.box_id, handle.plug)


def wizard(workspace: Workspace, trust_visitors: bool) -> ipywidgets.Widget:
    from kiteboxes import widgets

    return widgets.Wizard(workspace, trust_visitors)


def show(widget: ipywidgets.Widget, text: str) -> None:
    from kiteboxes import widgets

    widgets.show(widget, text)
