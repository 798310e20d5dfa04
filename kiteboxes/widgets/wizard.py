"""A workspace as a step-by-step form, for those who do not want to see its boxes."""

import threading
from typing import Any

import ipywidgets

from kiteboxes.boxes.declare import Inputs
from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.widgets.form import Form
from kiteboxes.widgets.monitor import monitor_of
from kiteboxes.widgets.panel import OutputPanel
from kiteboxes.widgets.parts import Theme, button, column, row, set_children, styled, text
from kiteboxes.workspace import Workspace, parameters
from kiteboxes.workspace.boxes import Box
from kiteboxes.workspace.custom import box_type, find_type
from kiteboxes.workspace.diagram import blaming


class Wizard(ipywidgets.VBox):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.forms: list[Form] = []
        self.result: OutputPanel | None = None
        self._monitor = monitor_of(workspace)
        self._lock = threading.RLock()
        steps = [self._step(b) for b in workspace.diagram.boxes.values() if b.kind == "wizard_step"]
        if not steps:
            raise KiteboxesError("This workspace has no Wizard step. Add one for each page.")
        self._steps = sorted(steps, key=lambda step: step["number"])
        self._trail, self._page = row([], "trail"), column([], "wizard-page")
        super().__init__([Theme(), self._trail, self._page])
        styled(self, "root", "wizard")
        self.go_to(0)
        self._monitor.follow(self._update)

    def go_to(self, index: int) -> None:
        step = self._steps[index]

        def turn(label: str, to: int, *classes: str) -> ipywidgets.Widget:
            return button(label, lambda: self.go_to(to), *classes)

        with self._lock:
            self.forms = [Form(self._monitor, box_id, only) for box_id, only in step["fields"]]
            wire = step["box"].inputs.get("show")
            self.result = wire and OutputPanel(self.workspace, wire.box, wire.plug, bare=True)
            back = [turn("Back", index - 1)] if index else []
            ahead = [turn("Next", index + 1, "primary")] if index + 1 < len(self._steps) else []
            intro = [text(step["title"], "heading"), text(step["description"], "description")]
            result = [self.result] if self.result else []
            set_children(self._page, [*intro, *self.forms, *result, row([*back, *ahead], "turns")])
            set_children(
                self._trail,
                [
                    turn(f"{i + 1}  {each['title']}", i, "tab", *["current"] * (i == index))
                    for i, each in enumerate(self._steps)
                ],
            )

    def close(self) -> None:
        self._monitor.unfollow(self._update)
        super().close()

    def _update(self) -> None:
        with self._lock:
            for form in self.forms:
                form.update()

    def _step(self, box: Box) -> dict[str, Any]:
        boxes = self.workspace.diagram.boxes
        askable = {
            f"{other.id}.{name}": (other.id, name)
            for other in boxes.values()
            if (declared := find_type(other.kind))
            for name in declared.parameters
        }
        askable = {n: (b.id, "value") for n, b in parameters.declared_in(boxes).items()} | askable
        with blaming(box.id):
            step = {
                name: parameter.value(box.parameters.get(name), Inputs({}))
                for name, parameter in box_type(box.kind).parameters.items()
            }
            for name in set(step["ask"]) - askable.keys():
                raise no_such("parameter", name, askable)
        return step | {"box": box, "fields": [askable[name] for name in step["ask"]]}
