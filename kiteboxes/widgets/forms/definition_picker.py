"""Pointing a custom box whose file is gone or damaged at another definition."""

import functools

import ipywidgets

from kiteboxes.widgets.building_blocks import button, row, set_children, styled, text
from kiteboxes.workspace import Workspace, custom, custom_uses
from kiteboxes.workspace.boxes import CUSTOM


class DefinitionPicker(ipywidgets.VBox):
    """Empty while the box has a definition. A choice mends all boxes that lack the same one."""

    def __init__(self, workspace: Workspace, box_id: str) -> None:
        super().__init__()
        self._workspace, self._box_id = workspace, box_id
        self._offered: object = None
        styled(self, "definitions")

    def update(self) -> None:
        diagram = self._workspace.diagram
        box = diagram.boxes.get(self._box_id)
        if not box or not box.kind.startswith(CUSTOM) or custom.find_type(box.kind):
            self._offered = None
            return set_children(self, [])
        found = map(custom.find_type, custom.available(self._workspace.folder).values())
        others = sorted(filter(None, found), key=lambda other: other.title)
        if (box.kind, others) != self._offered:
            self._offered = box.kind, others
            choices = [
                button(
                    other.title, functools.partial(custom_uses.repoint, diagram, box.kind, other.id)
                )
                for other in others
            ]
            advice = "Use another definition:" if others else "No other custom box is in reach."
            set_children(self, [text(advice, "label"), row(choices, "choices")])
