"""One box on its way from LynxKite's form to ours."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kiteboxes.boxes.declare import Inputs
from kiteboxes.boxes.declare.box_type import APPLY_TO, BoxType
from kiteboxes.engine import Engine
from kiteboxes.errors import KiteboxesError, errors_about
from kiteboxes.lynxkite import differences
from kiteboxes.lynxkite.parametric import Language, Parameters
from kiteboxes.lynxkite.reading import Original
from kiteboxes.lynxkite.scala_to_sql import type_of
from kiteboxes.state import Graph, State
from kiteboxes.workspace.custom import box_type

Step = tuple[str, dict[str, Any]]
"""A kind of box and its parameters."""


@dataclass(frozen=True)
class FileContext:
    """What all boxes of one file share."""

    engine: Engine
    path: Path
    files: Mapping[str, str]
    parameters: Parameters
    is_custom_box: bool


@dataclass
class Draft:
    """A box being translated. Each of its parameters moves from `texts` to `values`."""

    original: Original
    context: FileContext
    kind: str
    plan_inputs: Callable[[], Mapping[str, State] | None]
    values: dict[str, Any] = field(default_factory=dict)
    before: list[Step] = field(default_factory=list)
    after: list[Step] = field(default_factory=list)
    """The boxes to put before and after it, where one of ours does not do all that is needed."""
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        written = self.original.texts
        names = {name: self._our_name(name) for name in written}
        self.texts = {names[name]: text for name, text in written.items()}
        self._parametric = {names.get(name) for name in self.original.parametric_parameters}

    @property
    def declared(self) -> BoxType:
        return box_type(self.kind)

    @functools.cached_property
    def states(self) -> Mapping[str, State] | None:
        """The box's inputs, unless they cannot be planned. Asking parses the imports upstream."""
        return self.plan_inputs()

    @property
    def inputs(self) -> Inputs | None:
        """The parts of the inputs that the box is applied to."""
        paths = {name: self.peek(name) for name in self.texts if name.startswith(APPLY_TO)}
        paths |= {name: v for name, v in self.values.items() if name.startswith(APPLY_TO)}
        paths = {name: self.context.parameters.resolved(path) for name, path in paths.items()}
        try:
            return None if self.states is None else self.declared.focus(self.states, paths)
        except KiteboxesError:  # Planning the box will say what is wrong.
            return None

    @property
    def graph(self) -> Graph | None:
        graph = (inputs := self.inputs) and inputs.states.get("graph")
        return graph if isinstance(graph, Graph) else None

    def peek(self, name: str, default: str = "") -> str:
        """A parameter's text, with workspace parameters filled in. It stays in `texts`."""
        return self._filled(name, "fixed")[0] if name in self.texts else default

    def take(self, name: str, language: Language = "fixed", default: str = "") -> str:
        """Removes a parameter from `texts`, and returns it."""
        if name not in self.texts:
            return default
        text, fixed = self._filled(name, language)
        written = self.texts.pop(name)
        if fixed:
            problem = f"Parameter {name!r} cannot follow changes to {', '.join(sorted(fixed))}."
            if self.context.is_custom_box:
                raise KiteboxesError(f"{problem} Here a parameter is a value, and never code.")
            self.remarks.append(f"{problem} It was filled in once, from:\n\n```\n{written}\n```")
        return text

    def become(self, kind: str, *kept: str) -> None:
        """Makes it another kind of box, with only these of its parameters."""
        self.kind = kind
        self.texts = {name: text for name, text in self.texts.items() if name in kept}

    def mapping_of(self, name: str) -> tuple[str, str] | None:
        """The mapping and the key that a name such as `fill_age` stands for."""
        for start, mapping in differences.MAPPINGS.items():
            if name.startswith(start) and mapping in self.declared.parameters:
                return mapping, name.removeprefix(start)
        return None

    def _our_name(self, name: str) -> str:
        if name in self.declared.parameters or self.mapping_of(name):
            return name
        renamed = differences.RENAMED | differences.RENAMED_IN.get(self.kind, {})
        return renamed.get(snake_case(name), snake_case(name))

    def _filled(self, name: str, language: Language) -> tuple[str, set[str]]:
        if name not in self._parametric:
            return self.texts[name], set()
        built_in: dict[str, Callable[[], Any]] = {
            f"{of}Attributes": functools.partial(self._attributes, of)
            for of in ("vertex", "edge", "graph")
        }
        built_in["workspaceName"] = lambda: self.context.path.stem
        with errors_about(f"Parameter {name!r}"):
            return self.context.parameters.fill(self.texts[name], language, built_in)

    def _attributes(self, of: str) -> list[dict[str, str]]:
        if self.states is None:
            raise KiteboxesError("It lists the attributes of the input, which is not there.")
        return [
            {"name": name, "typeName": type_of(attribute.dtype)}
            for state in self.states.values()
            if isinstance(state, Graph)
            for name, attribute in sorted(getattr(state, f"{of}_attributes").items())
        ]


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])| ", "_", name).lower()
