"""The parameter form of one box, generated from its declaration."""

from __future__ import annotations

import functools
import html
import threading
from collections.abc import Callable
from typing import Any

import ipywidgets

from kiteboxes.boxes.declare import Inputs
from kiteboxes.boxes.declare.box_type import APPLY_TO, BoxType
from kiteboxes.boxes.declare.signature import REQUIRED, Parameter
from kiteboxes.boxes.declare.templates import has_template
from kiteboxes.errors import KiteboxesError
from kiteboxes.state import Graph, Table, graph_tables
from kiteboxes.widgets.fields import Spec, field
from kiteboxes.widgets.monitor import Monitor
from kiteboxes.widgets.parts import button, column, markup, row, set_children, styled, text
from kiteboxes.workspace import parameters
from kiteboxes.workspace.boxes import Box
from kiteboxes.workspace.custom import find_type
from kiteboxes.workspace.planning import Plan


class Form(ipywidgets.VBox):
    """Call `update` after each edit. A field is rebuilt only if it no longer shows the truth.

    With `only`, it is just that one field, as a wizard shows it.
    """

    def __init__(self, monitor: Monitor, box_id: str, only: str | None = None) -> None:
        self.box_id = box_id
        self.fields: dict[str, _Field] = {}
        self._monitor, self._only = monitor, only
        self._lock = threading.RLock()
        self._shown: object = None
        self._head = styled(ipywidgets.HTML(), "form-head")
        self._notes = styled(ipywidgets.HTML(), "notes")
        self._body, self._stale = column([], "fields"), column([], "fields")
        super().__init__([self._head, self._notes, self._body, self._stale])
        styled(self, "form")
        self.update()

    def update(self) -> None:
        with self._lock:
            snapshot = self._monitor.snapshot
            box, plan = snapshot.boxes.get(self.box_id), snapshot.plans.get(self.box_id)
            # A snapshot from before the user's latest edit would undo what they just typed.
            if not box or box is not self._monitor.workspace.diagram.boxes.get(self.box_id):
                return
            if not plan and not snapshot.complete:
                return
            error = self._error(plan)
            if (box.parameters, plan, error) == self._shown:
                return
            self._shown = box.parameters, plan, error
            declared = find_type(box.kind)
            if declared:
                self._show_fields(declared, box, plan)
            if any(entry.problem.value for entry in self.fields.values()):
                error = ""
            notes = [("error", error), *(("note", n) for n in (plan.context.notes if plan else []))]
            self._notes.value = "".join(
                f'<p class="kb-{sort}">{html.escape(note)}</p>' for sort, note in notes if note
            )
            if not self._only:
                self._head.value = _heading(declared, box.id)
                unknown = box.parameters.keys() - declared.parameters.keys() if declared else ()
                set_children(self._stale, map(self._stale_row, sorted(unknown)))

    def _error(self, plan: Plan | None) -> str:
        if plan and plan.error:
            return plan.error.cause if plan.error.box_id == self.box_id else str(plan.error)
        outputs, cause = self._monitor.failures.get(self.box_id, (None, ""))
        return cause if plan and outputs == plan.outputs else ""

    def _show_fields(self, declared: BoxType, box: Box, plan: Plan | None) -> None:
        values = plan.values if plan and plan.values else box.parameters
        whole = Inputs(plan.inputs if plan else {}, values=values)
        try:
            focused: Inputs | None = declared.focus(whole.states, values)
        except KiteboxesError:
            focused = None
        fields = {}
        for name, parameter in declared.parameters.items():
            written, applies = box.parameters.get(name), name.startswith(APPLY_TO)
            spec = self._spec(parameter, whole if applies else focused)
            nothing_to_pick = spec.get("values") == {} or (applies and not spec["options"])
            if self._only not in (None, name) or spec["kind"] == "hidden":
                continue
            if nothing_to_pick and written is None:
                continue
            entry = fields[name] = self.fields.get(name) or self._field(declared, box, name)
            default = None if parameter.default is REQUIRED else parameter.default
            default = declared.implied(focused).get(name, default) if focused else default
            checkable = not applies and not has_template(values.get(name))
            problem = _problem(parameter, values.get(name), focused) if checkable else ""
            entry.show(spec, default if written is None else written, problem)
        self.fields = fields
        set_children(self._body, fields.values())

    def _field(self, declared: BoxType, box: Box, name: str) -> _Field:
        label, help_text = name, declared.help[1].get(name, "")
        if self._only and box.kind in parameters.KINDS:
            label, help_text = str(box.parameters["name"]), str(box.parameters.get("help", ""))
        return _Field(label, help_text, functools.partial(self._set, name))

    def _spec(self, parameter: Parameter, inputs: Inputs | None) -> Spec:
        try:
            spec = parameter.kind.form(inputs or Inputs({}))
        except (KiteboxesError, LookupError, StopIteration):  # Its choices need a missing input.
            spec = {"kind": "choice", "options": []}
        if spec["kind"] == "code":
            spec["words"] = _words(inputs)
        elif spec["kind"] == "file":
            spec["folder"] = str(self._monitor.workspace.folder)
        kinds = {box.kind for box in self._monitor.snapshot.boxes.values()}
        may_refer = not self._only and bool(kinds & {*parameters.KINDS})
        return spec | {"optional": parameter.default is None, "may_refer": may_refer}

    def _set(self, name: str, value: Any) -> None:
        try:
            self._monitor.workspace.diagram.set(self.box_id, {name: value})
        except KiteboxesError as error:
            self.fields[name].problem.value = html.escape(str(error))

    def _stale_row(self, name: str) -> ipywidgets.Widget:
        remove = button("Remove", lambda: self._set(name, None))
        return row([text(f"Unknown parameter {name!r}", "key"), remove], "head")


class _Field(ipywidgets.VBox):
    def __init__(self, name: str, help_text: str, set_value: Callable[[Any], None]) -> None:
        self._set_value = set_value
        self._shown: tuple[Spec, Any] | None = None
        self._slot = column([], "slot")
        self.problem = text("", "problem")
        label = text(
            name.upper() if name in ("sql", "url") else name.replace("_", " ").capitalize(), "label"
        )
        explanation = styled(ipywidgets.HTML(markup(help_text)), "help")
        super().__init__([label, self._slot, self.problem, explanation])
        styled(self, "field", "field-" + "_".join(name.split()))

    def show(self, spec: Spec, value: Any, problem: str) -> None:
        self.problem.value = html.escape(problem)
        if (spec, value) != self._shown:
            self._shown = spec, value
            set_children(self._slot, [field(spec, value, self._changed)])

    def _changed(self, value: Any) -> None:
        assert self._shown
        self._shown = self._shown[0], value
        self._set_value(value)


def _problem(parameter: Parameter, value: Any, inputs: Inputs | None) -> str:
    try:
        if inputs:
            parameter.value(value, inputs)
    except KiteboxesError as error:
        return str(error).partition(" Choose from")[0]  # The control lists the choices.
    return ""


def _heading(declared: BoxType | None, box_id: str) -> str:
    paragraphs = [markup(p) for p in declared.help[0].split("\n\n")] if declared else [""]
    more = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs[1:])
    return (
        f"<h4>{html.escape(declared.title if declared else 'Unknown box')}</h4>"
        f"<code class='kb-id'>{html.escape(box_id)}</code><p>{paragraphs[0]}</p>"
        + (f"<details><summary>More</summary>{more}</details>" if more else "")
    )


def _words(inputs: Inputs | None) -> list[str]:
    """The table and column names that code can refer to."""
    words: dict[str, None] = {}
    for state in inputs.states.values() if inputs else ():
        if isinstance(state, Table):
            words |= dict.fromkeys(state.columns)
        elif isinstance(state, Graph):
            for name, plan in graph_tables(state).items():
                words |= dict.fromkeys([name, *plan().columns])
    return list(words)
