"""The anchor box, which holds a LynxKite workspace's parameters and wizard steps."""

from collections import Counter

import msgspec

from kiteboxes.errors import KiteboxesError
from kiteboxes.lynxkite.draft import Step
from kiteboxes.lynxkite.parametric import Declared
from kiteboxes.lynxkite.reading import MOST_BOXES, Original, Scalar, as_text, json_parameter

ANCHOR = "Anchor"
_PICKS = ("vertex attribute", "edge attribute", "column", "segmentation")


class _Parameter(msgspec.Struct, rename="camel"):
    id: str
    kind: str = "text"
    default_value: Scalar = ""


class WizardStep(msgspec.Struct):
    title: str = ""
    description: str = ""
    box: str = ""
    popup: str = ""
    """`parameters`, or the name of an output."""


def read_anchor(anchor: Original) -> tuple[list[Declared], list[WizardStep]]:
    texts = anchor.texts
    listed = json_parameter(texts.get("parameters") or "[]", list[_Parameter], "parameters")
    steps = json_parameter(texts.get("steps") or "[]", list[WizardStep], "steps")
    if len(listed) + len(steps) > MOST_BOXES:
        raise KiteboxesError(f"It has more than {MOST_BOXES:,} parameters and steps.")
    for name, times in Counter(parameter.id for parameter in listed).items():
        if times > 1:
            raise KiteboxesError(f"{times} of its parameters have the name {name!r}.")
    is_wizard = texts.get("wizard") in ("yes", "true")
    return [_declared(parameter) for parameter in listed if parameter.id], steps * is_wizard


def parameter_box(declared: Declared) -> Step:
    value: object = declared.value
    if declared.kind == "number_parameter":
        value = msgspec.json.decode(declared.value)
    if declared.kind == "checkbox_parameter":
        value = declared.value == "true"
    return declared.kind, {"name": declared.name, "value": value, **declared.settings}


def _declared(parameter: _Parameter) -> Declared:
    name = parameter.id
    value = "" if parameter.default_value is None else as_text(parameter.default_value)
    if parameter.kind == "boolean":
        return Declared(name, "checkbox_parameter", as_text(value != "false"))
    if parameter.kind == "choice":
        options = [option.strip() for option in value.split(",")]
        return Declared(name, "choice_parameter", options[0], {"options": options})
    for picks in _PICKS:
        if parameter.kind.replace(" ", "").startswith(picks.replace(" ", "")):
            return Declared(name, "attribute_parameter", value, {"picks": picks})
    return Declared(name, "text_parameter", value)
