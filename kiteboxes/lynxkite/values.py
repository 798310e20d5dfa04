"""Converting LynxKite's texts and defaults to our values, in the same way for all boxes."""

import contextlib
import functools
import re
import struct
from dataclasses import replace
from typing import Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Choice, Code, Inputs, Kind, Range, Text
from kiteboxes.boxes.declare.box_type import APPLY_TO
from kiteboxes.boxes.declare.kinds import Checkbox, Many, Pairs
from kiteboxes.boxes.declare.signature import REQUIRED
from kiteboxes.boxes.shared.filter_language import FilterText
from kiteboxes.lynxkite import differences
from kiteboxes.lynxkite.draft import Draft
from kiteboxes.lynxkite.parametric import QUOTED
from kiteboxes.lynxkite.scala import MARK
from kiteboxes.state import Graph, Segmentation

_SPARK_SPELLING = re.compile(
    rf"{QUOTED}|--[^\n]*|(?P<count>\bcount\s*\(\s*\*\s*\))"
    r"|(?<![\w.])(?P<number>[0-9]++(\.[0-9]++)?)(?P<suffix>[lsydf]|bd)\b|(?P<negation>!(?!=))",
    re.DOTALL | re.IGNORECASE,
)


def convert_texts(draft: Draft) -> None:
    """Converts all parameters that no rule has taken."""
    known = draft.declared.parameters
    dropped = differences.DROPPED - known.keys() | differences.DROPPED_IN.get(draft.kind, set())
    for name in list(draft.texts):
        if dynamic := draft.mapping_of(name):
            mapping, key = dynamic
            kind = known[mapping].kind
            assert isinstance(kind, Pairs)
            if draft.peek(name).strip() or mapping == "change" or "$" in draft.texts[name]:
                draft.values.setdefault(mapping, {})[key] = _value(draft, name, kind.value)
        elif name in dropped or (name.startswith(APPLY_TO) and not draft.texts[name]):
            continue
        elif _means_default(draft, name):
            draft.take(name)
        else:
            draft.values[name] = _value(draft, name, known[name].kind)


def fill_defaults(draft: Draft) -> None:
    draft.values = differences.DEFAULTS.get(draft.kind, {}) | draft.values
    for parameter in draft.declared.own_parameters:
        name, kind = parameter.name, parameter.kind
        if name == "seed" and draft.declared.lynxkite:
            draft.values.setdefault(name, _java_hash(draft.original.id))
        elif (
            name not in draft.values
            and (parameter.default is REQUIRED or (draft.kind, name) in differences.REQUIRED_THERE)
            and isinstance(kind, Choice)
            and not draft.kind.startswith(differences.UNSET_CHOICES)
            and (inputs := draft.inputs)
        ):
            options = kind.options(_with_text_ids(inputs))
            only_text = draft.kind in differences.TEXT_CHOICES
            fitting = [option for option, t in options.items() if not only_text or t == pl.String]
            draft.values[name] = min(fitting, default=None)


def spark_sql(sql: str) -> str:
    """The same query, in spellings that have only Spark's meaning here."""

    def respelled(token: re.Match[str]) -> str:
        if token["count"]:
            return "count(1)"  # Spark gives the column this name.
        if token["negation"]:
            return " not "
        if number := token["number"]:
            return number + ".0" * (token["suffix"] in "dfDF" and "." not in number)
        if len(token[0]) > 1 and token[0][0] == token[0][-1] == '"':
            changes = {'\\"': '"', "'": "\\'"}
            inside = re.sub(r"(?s)\\.|'", lambda m: changes.get(m[0], m[0]), token[0][1:-1])
            return f"'{inside}'"
        return token[0]

    return _SPARK_SPELLING.sub(respelled, sql)


def _means_default(draft: Draft, name: str) -> bool:
    kind, text = draft.declared.parameter(name).kind, draft.peek(name)
    if isinstance(kind, Text) and kind.empty:
        return name.endswith("_format") and text in differences.NO_VALUE
    return text in differences.NO_VALUE or not draft.texts[name]


def _value(draft: Draft, name: str, kind: Kind) -> Any:
    if isinstance(kind, Code) and kind.language == "sql":
        return spark_sql(draft.take(name, "sql"))
    if isinstance(kind, FilterText):
        return draft.take(name, "filter")
    is_code = isinstance(kind, Code) and kind.language != "markdown"
    text = draft.take(name, "fixed" if is_code else "text")
    return text if re.search(MARK, text) else _typed(text, kind)


def _typed(text: str, kind: Kind) -> Any:
    """The text as a value. If it is invalid it stays text, and the box reports that later."""
    if isinstance(kind, Many):
        return [_typed(item.strip(), kind.item) for item in text.split(",") if item.strip()]
    if isinstance(kind, Checkbox) and text in ("yes", "true", "no", "false"):
        return text in ("yes", "true")
    if isinstance(kind, Range):
        with contextlib.suppress(ValueError):
            return int(text) if kind.integer else float(text)
    return text


def _java_hash(text: str) -> int:
    units = (unit for (unit,) in struct.iter_unpack(">H", text.encode("utf-16-be")))
    unsigned: int = functools.reduce(lambda h, unit: (31 * h + unit) % 2**32, units, 0)
    return (unsigned + 2**31) % 2**32 - 2**31


def _with_text_ids(inputs: Inputs) -> Inputs:
    """In LynxKite a segment's `id` is text, so it is never the first numeric attribute."""

    def changed(state: Any) -> Any:
        if isinstance(state, Segmentation):
            return replace(state, root=state.with_segments(changed(state.segments)))
        if isinstance(state, Graph) and state.links and "id" in state.vertex_attributes:
            return state.with_vertex_attributes({"id": ops.derive(pl.lit(""), state.vertices)})
        return state

    return replace(inputs, states={plug: changed(state) for plug, state in inputs.states.items()})
