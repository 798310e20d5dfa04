"""A quick query, chart or view on an output: a box that is not on the canvas until kept."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from kiteboxes.boxes.declare import Category
from kiteboxes.boxes.declare.catalogue import box_type, catalogue
from kiteboxes.engine import Job
from kiteboxes.state import Graph
from kiteboxes.widgets.form import Form
from kiteboxes.widgets.monitor import monitor_of
from kiteboxes.widgets.pages import Page, Source
from kiteboxes.widgets.parts import button, column, set_children, styled
from kiteboxes.workspace import Workspace, parameters
from kiteboxes.workspace.boxes import Box, Wire, upstream

QUICK = "in this tab"
"""The id of an instrument's box, as errors name it."""


class Instrument(Page, ipywidgets.HBox):
    """Its box lives in a scratch workspace, after copies of the boxes that lead to the output."""

    def __init__(
        self, kind: str, panel: Callable[[Workspace, str, str], ipywidgets.Widget]
    ) -> None:
        super().__init__()
        styled(self, "instrument")
        self._kind, self._panel = kind, panel
        self._scratch: Workspace | None = None
        self.form: Form | None = None

    def fetch(self, source: Source, job: Job) -> Any:
        return source

    def draw(self, data: Source) -> None:
        real = data.monitor.workspace
        if not self._scratch:
            self._scratch = Workspace(engine=real.engine)
            self._scratch.diagram.objects = real.diagram.objects
            monitor_of(self._scratch).follow(self._update_form)
        diagram, boxes = self._scratch.diagram, real.diagram.boxes
        diagram.untrusted = set(real.diagram.untrusted)
        self._scratch.planner.scope = real.planner.scope
        holders = [box.id for box in boxes.values() if box.kind in parameters.KINDS]
        with diagram.edit():
            for box_id in upstream(boxes, [data.box_id, *holders]):
                diagram.put(boxes[box_id])
        if not self.form:
            self._start(self._kind)
        monitor_of(self._scratch).refresh()

    def close(self) -> None:
        if self._scratch:
            monitor_of(self._scratch).unfollow(self._update_form)
        super().close()

    def _start(self, kind: str) -> None:
        assert self._scratch
        declared, diagram = box_type(kind), self._scratch.diagram
        self._kind = kind
        table = "vertices" if isinstance(self.source.state, Graph) else "input"
        values = {"sql": f"select * from {table}"} if kind == "sql" else {}
        diagram.put(Box(QUICK, kind, 0, 0, self._inputs(), values))
        self.form = Form(monitor_of(self._scratch), QUICK)
        keep = button("Keep as a box", self._keep, "primary")
        result = self._panel(self._scratch, QUICK, next(iter(declared.outputs)))
        set_children(self, [column([*self._kind_menu(), self.form, keep], "settings"), result])

    def _kind_menu(self) -> list[ipywidgets.Widget]:
        """The other boxes that draw the same kind of picture."""
        mine = box_type(self._kind)
        kinds = [
            (other.title, other.id)
            for other in catalogue().values()
            if other.category == mine.category == Category.VISUALIZATION
            and other.outputs == mine.outputs
        ]
        if len(kinds) < 2:
            return []
        menu = styled(ipywidgets.Dropdown(options=kinds, value=self._kind), "control", "kinds")
        menu.observe(lambda change: self._start(change.new), "value")
        return [menu]

    def _inputs(self) -> dict[str, Wire]:
        first = next(iter(box_type(self._kind).inputs))
        return {first: Wire(self.source.box_id, self.source.plug)}

    def _update_form(self) -> None:
        if self.form:
            self.form.update()

    def _keep(self) -> None:
        assert self._scratch
        values = self._scratch.diagram[QUICK].parameters
        self.source.monitor.workspace.diagram.add(self._kind, self._inputs(), values)
