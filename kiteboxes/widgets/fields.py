"""The input control for each kind of parameter, built from the kind's form description."""

import json
from collections.abc import Callable
from typing import Any

import ipywidgets
import traitlets

from kiteboxes.boxes.declare.kinds import PARAMETRIC
from kiteboxes.boxes.declare.templates import template_in
from kiteboxes.widgets.file_field import FileField
from kiteboxes.widgets.parts import Drawn, button, column, row, set_children, styled, text

Spec = dict[str, Any]
Changed = Callable[[Any], None]


def field(spec: Spec, value: Any, changed: Changed) -> ipywidgets.Widget:
    """A control that shows `value`, and calls `changed` with JSON when the user edits it."""
    single = spec["kind"] not in ("mapping", "list")
    if template_in(value) is not None or (single and spec.get("may_refer")):
        return _Referring(spec, value, changed)
    return _plain_field(spec, value, changed)


def _plain_field(spec: Spec, value: Any, changed: Changed) -> ipywidgets.Widget:
    match spec["kind"]:
        case "checkbox":
            checked = str(value).lower() in ("true", "yes")
            return _observed(ipywidgets.Checkbox(checked, indent=False), changed)
        case "choice":
            return _choice(spec, value, changed)
        case "number":
            return _line(value, lambda typed: changed(_number(typed)), spec["hint"])
        case "code":
            words = spec.get("words", [])
            return _observed(
                CodeField(value=str(value or ""), language=spec["language"], words=words), changed
            )
        case "file":
            return _observed(
                FileField(str(value or ""), spec["folder"]), lambda v: changed(v or None)
            )
        case "list" if spec["item"]["kind"] == "choice":
            return _Chips(spec["item"]["options"], _as_list(value), changed)
        case "list":
            return _line(", ".join(map(str, _as_list(value))), changed, "separated by commas")
        case "mapping":
            return _Rows(spec, value if isinstance(value, dict) else {}, changed)
    if spec.get("secret"):  # What is typed must not stay in the widget's state, which can be saved.
        return _Secret(value, changed)
    return _line(value, changed, spec.get("hint", ""))


class CodeField(Drawn):
    module = "code"

    value = traitlets.Unicode().tag(sync=True)
    language = traitlets.Unicode().tag(sync=True)
    words: traitlets.List[Any] = traitlets.List().tag(sync=True)
    """Column and table names to complete."""


def _observed(control: ipywidgets.Widget, changed: Changed) -> ipywidgets.Widget:
    control.observe(lambda change: changed(change.new), "value")
    return styled(control, "control")


def _line(value: Any, changed: Changed, hint: str) -> ipywidgets.Widget:
    shown = "" if value is None else str(value)
    return _observed(ipywidgets.Text(shown, placeholder=hint, continuous_update=False), changed)


def _number(typed: str) -> Any:
    """Text that is no number is kept, for planning to explain."""
    try:
        return json.loads(typed, parse_constant=str) if typed.strip() else None
    except ValueError:
        return typed


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _choice(spec: Spec, value: Any, changed: Changed) -> ipywidgets.Widget:
    options = [(name, name) for name in spec["options"]]
    if value is not None and str(value) not in spec["options"]:
        options.append(
            (value.get("type", "") if isinstance(value, dict) else str(value), str(value))
        )
    if value is None or spec.get("optional"):
        options.insert(0, ("None" if spec.get("optional") else "Choose…", ""))
    chosen = "" if value is None else str(value)
    return _observed(
        ipywidgets.Dropdown(options=options, value=chosen), lambda v: changed(v or None)
    )


def _adder(options: list[str], add: Callable[[str], None]) -> list[ipywidgets.Widget]:
    menu = [("Add…", ""), *((name, name) for name in options)]
    return [styled(_observed(ipywidgets.Dropdown(options=menu), add), "adder")] if options else []


class _Secret(ipywidgets.Password):
    def __init__(self, kept: Any, changed: Changed) -> None:
        super().__init__(
            placeholder=str(kept or "A secret, or ${VARIABLE}"), continuous_update=False
        )

        def typed(secret: str) -> None:
            if secret:
                self.value = ""
                changed(secret)

        _observed(self, typed)


class _Referring(ipywidgets.HBox):
    """A control with a `$` switch, which makes it text that refers to workspace parameters."""

    def __init__(self, spec: Spec, value: Any, changed: Changed) -> None:
        super().__init__()
        self._spec, self._changed = spec, changed
        styled(self, "referring")
        self._show(value)

    def _show(self, value: Any) -> None:
        self._value, template = value, template_in(value)
        if template is None:
            control = _plain_field(self._spec, value, self._edit)
        else:
            spec = self._spec if self._spec["kind"] == "code" else {"kind": "text", "hint": "$name"}
            control = _plain_field(spec, template, lambda typed: self._edit({PARAMETRIC: typed}))
        state = ["tab"] if template is None else ["tab", "current"]
        switch = button("$", self._switch, *state, tooltip="Refer to workspace parameters")
        set_children(self, [control, switch])

    def _edit(self, value: Any) -> None:
        self._value = value
        self._changed(value)

    def _switch(self) -> None:
        template = template_in(self._value)
        written = "" if self._value is None else str(self._value)
        value = (
            {PARAMETRIC: written.replace("$", "$$")}
            if template is None
            else template.replace("$$", "$") or None
        )
        self._show(value)
        self._changed(value)


class _Chips(ipywidgets.HBox):
    """A multi-choice that keeps the order of choosing."""

    def __init__(self, options: list[str], chosen: list[str], changed: Changed) -> None:
        super().__init__()
        self._options, self._changed = options, changed
        styled(self, "chips")
        self._show(chosen)

    def _show(self, chosen: list[str]) -> None:
        def choose(names: list[str]) -> None:
            self._show(names)
            self._changed(names)

        def chip(name: str) -> ipywidgets.Widget:
            rest = [other for other in chosen if other != name]
            return button(str(name), lambda: choose(rest), "chip", tooltip="Remove")

        left = [name for name in self._options if name not in chosen]
        set_children(self, [*map(chip, chosen), *_adder(left, lambda n: choose([*chosen, n]))])


class _Rows(ipywidgets.VBox):
    """A table with a row per key. A new row counts only once it has a value."""

    def __init__(self, spec: Spec, pairs: dict[str, Any], changed: Changed) -> None:
        super().__init__()
        self._spec, self._pairs, self._changed = spec, dict(pairs), changed
        self._rows = {key: self._row(key) for key in pairs}
        styled(self, "rows")
        self._show()

    def _row(self, key: str) -> ipywidgets.Widget:
        spec = self._spec.get("values", {}).get(key) or self._spec.get("value", {"kind": "text"})
        spec = spec | {"may_refer": self._spec.get("may_refer")}
        control = field(spec, self._pairs.get(key), lambda value: self._set(key, value))
        remove = button("×", lambda: self._remove(key), "close", tooltip="Remove")
        return column([row([text(key, "key"), remove], "head"), control], "pair")

    def _set(self, key: str, value: Any) -> None:
        self._pairs = {k: v for k, v in {**self._pairs, key: value}.items() if v is not None}
        self._changed(self._pairs)

    def _add(self, key: str) -> None:
        if key and key not in self._rows:
            self._rows[key] = self._row(key)
            self._show()

    def _remove(self, key: str) -> None:
        del self._rows[key]
        self._show()
        self._set(key, None)

    def _show(self) -> None:
        if "values" in self._spec:
            adder = _adder(
                [key for key in self._spec["values"] if key not in self._rows], self._add
            )
        else:
            adder = [_line("", self._add, "Add a name…")]
        set_children(self, [*self._rows.values(), *adder])
