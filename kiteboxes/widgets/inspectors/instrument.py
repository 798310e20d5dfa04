"""A quick query, chart or view on an output: a box that is not on the canvas until kept."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets
import polars as pl

from kiteboxes.boxes.declare import Category
from kiteboxes.boxes.declare.box_type import APPLY_TO, BoxType
from kiteboxes.boxes.declare.catalogue import box_type, catalogue
from kiteboxes.boxes.declare.kinds import Choice, Json, Options
from kiteboxes.boxes.declare.signature import REQUIRED
from kiteboxes.engine import Job
from kiteboxes.state import Graph
from kiteboxes.widgets.building_blocks import button, column, set_children, styled
from kiteboxes.widgets.forms.form import Form
from kiteboxes.widgets.inspectors.pages import Page, Source
from kiteboxes.widgets.monitor import monitor_of
from kiteboxes.workspace import Workspace, parameters
from kiteboxes.workspace.boxes import Box, Boxes, Wire, upstream

QUICK = "in this tab"
"""The id of an instrument's box, as errors name it."""
KEEP = "Keep as a box"


class Instrument(Page, ipywidgets.HBox):
    """Its box lives in a scratch workspace, after copies of the boxes that lead to the output."""

    def __init__(
        self, kind: str, panel: Callable[[Workspace, str, str], ipywidgets.Widget]
    ) -> None:
        super().__init__()
        styled(self, "instrument")
        self._kind, self._panel = kind, panel
        self._scratch: Workspace | None = None
        self._copied: Boxes = {}
        self._lock = threading.RLock()
        self._values: dict[str, Mapping[str, Json]] = {}
        """The settings that each kind of chart had when another was chosen."""
        self._kept = ""
        """The id of the box that was last put on the canvas."""
        self.form: Form | None = None

    def fetch(self, source: Source, job: Job) -> Any:
        return source

    def draw(self, data: Source) -> None:
        real = data.monitor.workspace
        with self._lock:
            if self._scratch:
                self._copy_boxes()
                return
            self._scratch = Workspace(engine=real.engine)
            self._scratch.diagram.objects = real.diagram.objects
            self._copy_boxes()
            self._start(self._kind)
        monitor_of(self._scratch).follow(self._update)
        data.monitor.follow(self._follow_canvas)

    def close(self) -> None:
        if self._scratch:
            monitor_of(self._scratch).unfollow(self._update)
            self.source.monitor.unfollow(self._follow_canvas)
        super().close()

    def _follow_canvas(self) -> None:
        """The quick box may refer to a workspace parameter that the output does not depend on."""
        boxes = self.source.monitor.workspace.diagram.boxes
        with self._lock:
            if boxes is not self._copied and self.is_shown:
                self._copy_boxes()
            self._update()

    def _copy_boxes(self) -> None:
        assert self._scratch
        real, diagram = self.source.monitor.workspace, self._scratch.diagram
        boxes = self._copied = real.diagram.boxes
        if self.source.box_id not in boxes:
            return
        diagram.untrusted = set(real.diagram.untrusted)
        self._scratch.planner.scope = real.planner.scope
        holders = [box.id for box in boxes.values() if box.kind in parameters.KINDS]
        needed = upstream(boxes, [self.source.box_id, *holders])
        with diagram.edit():
            for box_id in diagram.boxes.keys() - {*needed, QUICK}:
                diagram.remove(box_id)
            for box_id in needed:
                diagram.put(boxes[box_id])
        monitor_of(self._scratch).refresh()

    def _start(self, kind: str) -> None:
        assert self._scratch
        declared, diagram = box_type(kind), self._scratch.diagram
        with self._lock:
            if self.form:
                self._values[self._kind] = diagram[QUICK].parameters
            self._kind = kind
            values = self._values.get(kind) or _first_values(declared, self.source)
            diagram.put(Box(QUICK, kind, 0, 0, self._inputs(), dict(values)))
            self.keeper = button(KEEP, self._keep, "primary")
            self.form = Form(monitor_of(self._scratch), QUICK)
            self.result = self._panel(self._scratch, QUICK, next(iter(declared.outputs)))
            settings = column([*self._kind_menu(), self.form, self.keeper], "settings")
            set_children(self, [settings, self.result])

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

    def _update(self) -> None:
        with self._lock:
            if self.form:
                self.form.update()
                self.keeper.disabled = self._is_kept()
                self.keeper.description = f"Kept as {self._kept}" if self._is_kept() else KEEP

    def _is_kept(self) -> bool:
        """Whether the canvas has a box with the present settings."""
        assert self._scratch
        kept = self.source.monitor.workspace.diagram.boxes.get(self._kept)
        quick = self._scratch.diagram[QUICK]
        return kept is not None and (kept.kind, kept.parameters) == (quick.kind, quick.parameters)

    def _keep(self) -> None:
        assert self._scratch
        if not self._is_kept():
            values = self._scratch.diagram[QUICK].parameters
            diagram = self.source.monitor.workspace.diagram
            self._kept = diagram.add(self._kind, self._inputs(), values)
        self._update()


def _first_values(declared: BoxType, source: Source) -> dict[str, Json]:
    """Settings that show something at once, on the segmentation in focus if the box allows."""
    if declared.id == "sql":
        table = ".".join([*source.path, "vertices"]) if isinstance(source.state, Graph) else "input"
        quoted = "`" + table.replace("`", "``") + "`"
        return {"sql": f"select * from {quoted if source.path else table}"}
    plug, values = next(iter(declared.inputs)), {}
    if source.path and APPLY_TO + plug in declared.parameters:
        values[APPLY_TO + plug] = "." + ".".join(source.path)
    inputs = declared.focus({plug: source.state}, values)
    key = source.state.key if isinstance(source.state, Graph) else None
    for name, parameter in declared.parameters.items():
        kind = parameter.kind
        options = kind.options(inputs) if isinstance(kind, Choice) else {}
        if options and parameter.default is REQUIRED:
            values[name] = _best_to_draw(options, {key, *values.values()})
    return values


def _best_to_draw(options: Options, taken: set[str | None]) -> str:
    """Fractions go first, and then integers, which are more often ids."""

    def merit(name: str) -> tuple[bool, ...]:
        dtype = options[name] or pl.String()
        return name not in taken, dtype.is_float(), dtype.is_numeric()

    return max(options, key=merit)
