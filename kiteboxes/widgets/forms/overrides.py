"""The part of a form that says where the canvas overrides the cell that made the box."""

import traitlets

from kiteboxes.widgets.building_blocks import Drawn
from kiteboxes.workspace import Workspace


class Overrides(Drawn):
    module = "overrides"

    shown = traitlets.Dict().tag(sync=True)

    def __init__(self, workspace: Workspace, box_id: str) -> None:
        super().__init__()
        self._workspace, self._box_id = workspace, box_id

    def update(self) -> None:
        changes = [[each.name, each.text] for each in self._workspace.overrides(self._box_id)]
        python = self._workspace.python_for(self._box_id) if changes else ""
        self.shown = {"changes": changes, "python": python}

    def on_follow_code(self, name: str) -> None:
        self._workspace.follow_code(self._box_id, name)
