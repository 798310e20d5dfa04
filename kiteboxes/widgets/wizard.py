"""A workspace as a step-by-step form, for those who do not want to see its boxes."""

import contextlib
import functools
import html
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import ipywidgets

from kiteboxes.boxes.declare import Inputs
from kiteboxes.boxes.declare.kinds import Json
from kiteboxes.boxes.declare.templates import referred_names, template_in
from kiteboxes.engine import Job
from kiteboxes.errors import KiteboxesError
from kiteboxes.state import Export
from kiteboxes.widgets.building_blocks import (
    Theme,
    button,
    column,
    markup,
    row,
    set_children,
    set_class,
    styled,
    text,
)
from kiteboxes.widgets.download import Download
from kiteboxes.widgets.forms.file_field import UploadField
from kiteboxes.widgets.forms.form import Form
from kiteboxes.widgets.inspectors.panel import OutputPanel
from kiteboxes.widgets.monitor import Monitor, monitor_of
from kiteboxes.workspace import Workspace, wizard_steps
from kiteboxes.workspace.boxes import Box, Wire
from kiteboxes.workspace.custom import box_type, find_type
from kiteboxes.workspace.planning import Plan
from kiteboxes.workspace.wizard_steps import Question
from kiteboxes.workspace.wizard_visit import Visit


@dataclass
class _Step:
    box: Box
    questions: list[Question] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What its author must correct. The rest of the step still works."""
    words: dict[str, str] = field(default_factory=dict)
    """The latest title and description that could be filled in."""


class Wizard(ipywidgets.VBox):
    """It edits the workspace, so give it a copy."""

    def __init__(self, workspace: Workspace, trust_visitors: bool = False) -> None:
        self.workspace = workspace
        self.visit = None if trust_visitors else Visit(workspace)
        self.index = 0
        """Of the step that is shown."""
        self.forms: list[Form] = []
        self.problem = text("", "wizard-problem")
        self._monitor = monitor_of(workspace)
        self._lock = threading.RLock()
        self._steps = [self._read(box) for box in wizard_steps.in_order(workspace.diagram.boxes)]
        self._heading, self._description = text("", "heading"), text("", "description")
        self._trail, self._page = row([], "trail"), column([], "wizard-page")
        self._fields, self._result = column([], "answers"), column([], "result")
        self._remarks, self._turns = column([], "remarks"), row([], "turns")
        intro = [self._heading, self._description, self._remarks]
        set_children(self._page, [*intro, self._fields, self.problem, self._result])
        # The buttons are on top, where no message or result moves them from under the mouse.
        super().__init__([Theme(), row([self._trail, self._turns], "wizard-head"), self._page])
        styled(self, "root", "wizard")
        if self._steps:
            tabs = [self._turn("", i, "tab") for i in range(len(self._steps))]
            set_children(self._trail, tabs)
            self._show(0)
            self._monitor.follow(self._update)
        else:
            self._heading.value = "This workspace has no Wizard step"
            self._description.value = "Add one for each page."

    @property
    def result(self) -> OutputPanel | Download | None:
        """What the step shows."""
        return next(iter(self._result.children), None)

    def go_to(self, index: int) -> None:
        """Turns to this step, or to an earlier one whose answers are wrong.

        Going ahead may have to read an upload, so that happens in the background.
        """
        with self._lock:
            start, index = self.index, max(0, min(index, len(self._steps) - 1))
            if index <= start:
                return self._show(index)
            if any(isinstance(form, _VisitorForm) and form.is_receiving for form in self.forms):
                self.problem.value = "Wait until the file is uploaded."
                return
            if any(form.problems for form in self.forms):
                self.problem.value = "Correct the answers above to go on."
                return

        def first_wrong(job: Job) -> int:
            boxes = self.workspace.diagram.boxes
            readers = [box_id for i in range(start, index) for box_id in self._readers(i)]
            plans = self.workspace.planner.plans(boxes, readers, job)
            return next((i for i in range(start, index) if self._error(i, plans)), index)

        def arrive(reached: int) -> None:
            with self._lock:
                if self.index == start != reached:
                    self._show(reached)

        self._monitor.start(self._steps[start].box.id, first_wrong, arrive)

    def close(self) -> None:
        self._monitor.unfollow(self._update)
        self._monitor.stop()
        if self.visit:
            self.visit.end()
        super().close()

    def _read(self, box: Box) -> _Step:
        step, boxes = _Step(box), self.workspace.diagram.boxes
        try:
            wizard_steps.check(box, boxes)
        except KiteboxesError:
            step.remarks.append(_mistake(box))
        with contextlib.suppress(KiteboxesError):
            for name in wizard_steps.asked_names(box):
                with contextlib.suppress(KiteboxesError):
                    step.questions.append(wizard_steps.question(name, boxes))
        if self.visit:
            step.remarks += [wizard_steps.withheld(q) for q in step.questions if q.risk]
            step.questions = [q for q in step.questions if not (q.risk or q.names_export)]
        return step

    def _show(self, index: int) -> None:
        with self._lock:
            self.index, step = index, self._steps[index]
            self.forms = [self._form(question) for question in step.questions]
            set_children(self._fields, self.forms)
            remarks = [styled(ipywidgets.HTML(markup(each)), "remark") for each in step.remarks]
            set_children(self._remarks, remarks)
            set_children(self._result, [])
            self.problem.value = ""
            back, ahead = self._turn("Back", index - 1), self._turn("Next", index + 1, "primary")
            back.disabled, ahead.disabled = index == 0, index + 1 == len(self._steps)
            set_children(self._turns, [back, ahead])
            self._update()

    def _turn(self, label: str, to: int, *classes: str) -> ipywidgets.Button:
        return button(label, lambda: self.go_to(to), *classes)

    def _form(self, question: Question) -> Form:
        if self.visit:
            return _VisitorForm(self._monitor, question, self.visit)
        return Form(self._monitor, question.box_id, question.parameter)

    def _update(self) -> None:
        with self._lock:
            for form in self.forms:
                form.update()
            set_class(self, "working", bool(self._monitor.requests))
            for i, tab in enumerate(self._trail.children):
                tab.description = tab.tooltip = f"{i + 1}  {self._words(i, 'title')}"
                set_class(tab, "current", i == self.index)
            self._heading.value = html.escape(self._words(self.index, "title"))
            self._description.value = html.escape(self._words(self.index, "description"))
            self._show_result()

    def _show_result(self) -> None:
        plans, wire = self._monitor.snapshot.plans, self._steps[self.index].box.inputs.get("show")
        shown = plans.get(wire.box) if wire else None
        state = shown.outputs.get(wire.plug) if wire and shown else None
        if self.visit and wire and isinstance(state, Export):
            label = f"Download {Path(state.destination).name}"
            if not (isinstance(self.result, Download) and self.result.label == label):
                prepare = functools.partial(self.visit.export, wire)
                set_children(self._result, [Download(prepare, label)])
        elif wire and not self.result and (state or self._may_inspect(wire)):
            panel = OutputPanel(self.workspace, wire.box, wire.plug, bare=True)
            set_children(self._result, [panel])
        error = self._error(self.index, plans)
        if shown and shown.error and not isinstance(self.result, OutputPanel):
            error = error or shown.error.cause
        if not any(form.problems for form in self.forms):  # Or else the fields say it.
            self.problem.value = markup(error)

    def _may_inspect(self, wire: Wire) -> bool:
        """Before the output is planned. An export's inspector would tell where it writes."""
        box = self.workspace.diagram.boxes.get(wire.box)
        declared = find_type(box.kind) if box else None
        plug = declared.outputs.get(wire.plug) if declared else None
        return plug is not None and not (self.visit and Export in plug.types)

    def _words(self, index: int, name: str) -> str:
        """A step's title or description, with the present answers filled in where they can be."""
        step, boxes = self._steps[index], self.workspace.diagram.boxes
        box = step.box
        declared, written = box_type(box.kind), box.parameters.get(name)
        try:
            filled = self.workspace.planner.filled(box, declared, boxes).get(name)
            words = str(declared.parameters[name].value(filled, Inputs({})))
        except KiteboxesError:
            return step.words.get(name) or template_in(written) or str(written or "")
        step.words[name] = (
            self.visit.without_paths(words) if self.visit and template_in(written) else words
        )
        return step.words[name]

    def _readers(self, index: int) -> list[str]:
        """The boxes that have all their answers after this step, and not before."""
        now, *later = ({i for q in s.questions for i in q.readers} for s in self._steps[index:])
        steps = {step.box.id for step in self._steps}
        return sorted(now.difference(steps, *later))

    def _error(self, index: int, plans: Mapping[str, Plan]) -> str:
        errors = ((i, plans[i].error) for i in self._readers(index) if i in plans)
        return next((error.cause for i, error in errors if error and error.box_id == i), "")


class _VisitorForm(Form):
    """One field. It takes a file only by upload, whatever the browser sends."""

    def __init__(self, monitor: Monitor, question: Question, visit: Visit) -> None:
        self._question, self._visit = question, visit
        self._picker: UploadField | None = None
        super().__init__(monitor, question.box_id, question.parameter)

    @property
    def is_receiving(self) -> bool:
        return self._picker is not None and self._picker.is_receiving

    def _file_field(self, path: str) -> ipywidgets.Widget:
        picker = self._picker = UploadField(path, self._visit.folder)
        picker.observe(
            lambda change: Form._set(self, self._question.parameter, change.new), "value"
        )
        return picker

    def _set(self, name: str, value: Json, burst: object = None) -> None:
        refers_anew = set(referred_names(value)) - set(referred_names(self._get(name)))
        if not (self._question.is_upload or refers_anew):
            super()._set(name, value, burst)

    def _error(self, plan: Plan | None) -> str:
        return ""  # The page says it once for all its fields.


def _mistake(step: Box) -> str:
    return f"This step has a mistake. Its author can see it in the editor, on the box {step.id}."
