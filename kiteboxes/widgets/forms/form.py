"""The parameter form of one box, generated from its declaration."""

from __future__ import annotations

import functools
import html
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets

from kiteboxes.boxes.declare import Category, Inputs
from kiteboxes.boxes.declare.box_type import APPLY_TO, BoxType
from kiteboxes.boxes.declare.kinds import Choice, Code, Json, Pairs, Range
from kiteboxes.boxes.declare.signature import REQUIRED, Parameter
from kiteboxes.boxes.declare.templates import has_template
from kiteboxes.errors import KiteboxesError
from kiteboxes.state import State
from kiteboxes.widgets.building_blocks import (
    button,
    column,
    markup,
    row,
    set_children,
    set_class,
    styled,
    text,
)
from kiteboxes.widgets.forms.completion import cypher_words, table_words
from kiteboxes.widgets.forms.custom_choices import with_choices
from kiteboxes.widgets.forms.definition_picker import DefinitionPicker
from kiteboxes.widgets.forms.fields import Control, Spec
from kiteboxes.widgets.forms.file_field import FileField
from kiteboxes.widgets.forms.overrides import Overrides
from kiteboxes.widgets.monitor import Monitor
from kiteboxes.workspace import parameters
from kiteboxes.workspace.boxes import Box
from kiteboxes.workspace.custom import find_type, runs_custom_box
from kiteboxes.workspace.planning import Plan


class Form(ipywidgets.VBox):
    """Call `update` after each edit. Its fields are made once, and then updated in place.

    With `only`, it is just that one field, as a wizard shows it.
    """

    def __init__(self, monitor: Monitor, box_id: str, only: str | None = None) -> None:
        self.box_id = box_id
        self.fields: dict[str, _Field] = {}
        self.overrides = styled(Overrides(monitor.workspace, box_id), "overrides")
        self._definitions = DefinitionPicker(monitor.workspace, box_id)
        self._monitor, self._only = monitor, only
        self._lock = threading.RLock()
        self._shown: object = None
        self._states: Mapping[str, State] = {}
        """The box's latest inputs. The choices stay as they were while an import is read."""
        self._head = styled(ipywidgets.HTML(), "form-head")
        self._notes = styled(ipywidgets.HTML(), "notes")
        self._body, self._stale = column([], "fields"), column([], "fields")
        super().__init__(
            [self._head, self._notes, self._definitions, self._body, self._stale, self.overrides]
        )
        styled(self, "form")
        self.update()

    @property
    def problems(self) -> list[str]:
        """What is wrong with the values of its fields at this moment."""
        with self._lock:
            if box := self._monitor.workspace.diagram.boxes.get(self.box_id):
                self._show_fields(box, None)
            return [html.unescape(f.problem.value) for f in self.fields.values() if f.problem.value]

    def update(self) -> None:
        with self._lock:
            snapshot, workspace = self._monitor.snapshot, self._monitor.workspace
            box, plan = snapshot.boxes.get(self.box_id), snapshot.plans.get(self.box_id)
            if not box or box is not workspace.diagram.boxes.get(self.box_id):
                return  # A newer snapshot is on its way.
            if not plan and not snapshot.complete:
                return
            if not self._only:
                self.overrides.update()
                self._definitions.update()
            error = self._error(plan)
            showing = box.parameters, plan, error, self._parameter_names()
            if showing == self._shown:
                return
            self._shown = showing
            self._show_fields(box, plan)
            if any(entry.problem.value for entry in self.fields.values()):
                error = ""
            notes = [("error", error), *(("note", n) for n in (plan.context.notes if plan else []))]
            self._notes.value = "".join(
                f'<p class="kb-{sort}">{html.escape(note)}</p>' for sort, note in notes if note
            )
            if not self._only:
                declared = find_type(box.kind)
                self._head.value = _heading(declared, box.id)
                unknown = box.parameters.keys() - declared.parameters.keys() if declared else ()
                set_children(self._stale, map(self._stale_row, sorted(unknown)))

    def _error(self, plan: Plan | None) -> str:
        if plan and plan.error:
            return plan.error.cause if plan.error.box_id == self.box_id else str(plan.error)
        outputs, cause = self._monitor.failures.get(self.box_id, (None, ""))
        return cause if plan and outputs == plan.outputs else ""

    def _show_fields(self, box: Box, plan: Plan | None) -> None:
        if not (declared := find_type(box.kind)):
            return
        self._states = plan.inputs if plan else self._states
        values = plan.values if plan and plan.values else box.parameters
        whole = Inputs(self._states, values=values)
        try:
            focused: Inputs | None = declared.focus(whole.states, values)
        except KiteboxesError:
            focused = None
        common = {"parameter_names": self._parameter_names(), "on_pause": _takes_drafts(declared)}
        implied = declared.implied(focused) if focused else {}
        fields = {}
        for name, parameter in declared.parameters.items():
            applies = name.startswith(APPLY_TO)
            spec = _spec(parameter, whole if applies else focused) | common
            if runs_custom_box(box.kind):
                spec = with_choices(spec, name, box, self._monitor.workspace.folder)
            if self._only not in (None, name) or spec["kind"] == "hidden":
                continue
            default = None if parameter.default is REQUIRED else parameter.default
            spec["default"] = implied.get(name, default)
            entry = fields[name] = self.fields.get(name) or self._field(declared, box, name, spec)
            nothing_to_pick = spec.get("values") == {} or (applies and not spec["options"])
            set_class(entry, "hidden", nothing_to_pick and name not in box.parameters)
            checkable = not applies and not has_template(values.get(name))
            entry.show(spec, _problem(parameter, values.get(name), focused) if checkable else "")
        self.fields = fields
        set_children(self._body, fields.values())

    def _field(self, declared: BoxType, box: Box, name: str, spec: Spec) -> _Field:
        label, help_text = name, declared.help[1].get(name, "")
        if self._only and box.kind in parameters.KINDS:
            label, help_text = str(box.parameters["name"]), str(box.parameters.get("help", ""))
        read, write = functools.partial(self._get, name), functools.partial(self._set, name)
        return _Field(label, help_text, spec, read, write, self._file_field)

    def _file_field(self, path: str) -> ipywidgets.Widget:
        return FileField(path, str(self._monitor.workspace.folder))

    def _parameter_names(self) -> list[str]:
        """The workspace parameters that a field may refer to."""
        boxes = () if self._only else self._monitor.snapshot.boxes.values()
        names = (box.parameters.get("name") for box in boxes if box.kind in parameters.KINDS)
        return [str(name) for name in names if name]

    def _get(self, name: str) -> Json:
        box = self._monitor.workspace.diagram.boxes.get(self.box_id)
        return box.parameters.get(name) if box else None

    def _set(self, name: str, value: Json, burst: object = None) -> None:
        diagram = self._monitor.workspace.diagram
        try:
            declared = find_type(diagram[self.box_id].kind)
            if declared and name in declared.parameters:
                value = declared.parameters[name].kind.map_paths(value, self._from_folder)
            with diagram.edit(burst):
                diagram.set(self.box_id, {name: value})
            self._shown = None  # The control shows this value, even if it is undone at once.
        except KiteboxesError as error:
            self.fields[name].problem.value = html.escape(str(error))

    def _from_folder(self, path: str) -> str:
        """A typed path starts at the workspace's folder, wherever the notebook is."""
        return os.path.join(self._monitor.workspace.folder, os.path.expanduser(path))

    def _stale_row(self, name: str) -> ipywidgets.Widget:
        remove = button("Remove", lambda: self._set(name, None))
        return row([text(f"Unknown parameter {name!r}", "key"), remove], "head")


class _Field(ipywidgets.VBox):
    """A control with its label, its problem and its help. A path has a file picker before it."""

    def __init__(
        self,
        name: str,
        help_text: str,
        spec: Spec,
        read: Callable[[], Json],
        write: Callable[[Json, object], None],
        file_field: Callable[[str], ipywidgets.Widget],
    ) -> None:
        self._spec, self._read, self._write, self._file_field = spec, read, write, file_field
        self._lock = threading.RLock()
        self._picked: Json = None
        """The value that the file picker shows."""
        self.control = Control(spec, self._value, write)
        self.problem = text("", "problem")
        self._picker = column([], "picker")
        label = text(
            name.upper() if name in ("sql", "url") else name.replace("_", " ").capitalize(), "label"
        )
        explanation = styled(ipywidgets.HTML(markup(help_text)), "help")
        slot = row([self._picker, self.control], "slot")
        super().__init__([label, slot, self.problem, explanation])
        styled(self, "field", "field-" + "_".join(name.split()))

    def show(self, spec: Spec, problem: str) -> None:
        self._spec = spec
        self.problem.value = html.escape(problem)
        self.control.show(spec)
        with self._lock:
            if self.control.drawing["kind"] != "file":
                set_children(self._picker, [])
            elif not self._picker.children or self._value() != self._picked:
                self._picked = self._value()
                picker = styled(self._file_field(str(self._picked or "")), "control")
                picker.observe(lambda change: self._pick(change.new), "value")
                set_children(self._picker, [picker])

    def _value(self) -> Json:
        written = self._read()
        return self._spec["default"] if written is None else written

    def _pick(self, path: str) -> None:
        with self._lock:
            self._write(path or None, None)
            self._picked = self._value()


def _spec(parameter: Parameter, inputs: Inputs | None) -> Spec:
    try:
        spec = parameter.kind.form(inputs or Inputs({}))
    except (KiteboxesError, LookupError, StopIteration):  # Its choices need a missing input.
        is_mapping = isinstance(parameter.kind, Pairs)
        spec = (
            {"kind": "mapping", "values": {}} if is_mapping else {"kind": "choice", "options": []}
        )
    if spec["kind"] == "code":
        spec["words"] = (cypher_words if spec["language"] == "cypher" else table_words)(inputs)
    return spec | {"unset": _unset(parameter)}


def _unset(parameter: Parameter) -> str:
    """The entry of a menu that stands for the default None, if the parameter has that."""
    if parameter.default is not None:
        return ""
    if parameter.name.startswith(APPLY_TO):
        return "The graph itself"
    picks_from_input = isinstance(parameter.kind, Choice) and parameter.kind.noun != "choice"
    return "Not set" if picks_from_input else "Automatic"


def _takes_drafts(declared: BoxType) -> bool:
    """Whether text may be applied when typing pauses.

    Half a text must not read a file, connect to a server, or run as Python or R.
    """
    kinds = [parameter.kind for parameter in declared.parameters.values()]
    runs_code = any(isinstance(kind, Code) and kind.program for kind in kinds)
    may_reach_out = declared.category in (Category.IMPORT, Category.EXPORT, Category.CUSTOM)
    may_reach_out |= runs_custom_box(declared.id)
    return bool(declared.inputs) and not (runs_code or may_reach_out)


def _problem(parameter: Parameter, value: Any, inputs: Inputs | None) -> str:
    try:
        if inputs or isinstance(parameter.kind, Range):
            parameter.value(value, inputs or Inputs({}))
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
