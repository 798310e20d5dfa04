"""A declared box: its plugs, parameters and help, and how it is applied to inputs."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_type_hints

from kiteboxes.boxes.declare.computed_by import about_computing, computed_by
from kiteboxes.boxes.declare.context import Context
from kiteboxes.boxes.declare.kinds import Choice, Code, Inputs, Json, Options
from kiteboxes.boxes.declare.signature import (
    REQUIRED,
    Parameter,
    Plug,
    alternatives,
    is_state,
    kind_of,
    output_plugs,
    shared_help,
    split_docstring,
)
from kiteboxes.errors import KiteboxesError, errors_about, no_such
from kiteboxes.metagraph.identity import function_identity, is_ours
from kiteboxes.state import Graph, Segmentation, State, with_segment_columns

APPLY_TO = "apply_to_"
HELP_WIDTH = 96


class BoxType:
    """A box as its function declares it. Each part is read on first use, for a quick start."""

    def __init__(
        self, function: Callable[..., Any], title: str, category: str, lynxkite: Sequence[str]
    ) -> None:
        self.function = function
        self.id = function.__name__
        self.title = title
        self.category = category
        self.lynxkite = list(lynxkite)

    @functools.cached_property
    def _hints(self) -> dict[str, Any]:
        hints = get_type_hints(self.function, include_extras=True)
        for name in {"return", *inspect.signature(self.function).parameters} - hints.keys():
            raise TypeError(f"The box {self.id} needs a type annotation for {name}.")
        return hints

    @functools.cached_property
    def _arguments(self) -> list[tuple[inspect.Parameter, Any]]:
        arguments = inspect.signature(self.function).parameters.values()
        return [(a, self._hints[a.name]) for a in arguments if self._hints[a.name] is not Context]

    @functools.cached_property
    def inputs(self) -> dict[str, Plug]:
        return {
            a.name: Plug(a.name, alternatives(hint), a.default is None)
            for a, hint in self._arguments
            if is_state(hint)
        }

    @functools.cached_property
    def outputs(self) -> dict[str, Plug]:
        return {plug.name: plug for plug in output_plugs(self._hints["return"])}

    @functools.cached_property
    def own_parameters(self) -> list[Parameter]:
        return [
            Parameter(a.name, kind_of(hint), hint, a.default, a.kind is not a.KEYWORD_ONLY)
            for a, hint in self._arguments
            if not is_state(hint)
        ]

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The function's parameters, and then an `apply_to_<plug>` for each graph input."""
        graphs = [p for p in self.inputs.values() if p.types in [(Graph,), (Segmentation,)]]
        return {p.name: p for p in [*self.own_parameters, *map(_apply_to, graphs)]}

    @property
    def libraries(self) -> list[str]:
        """Those that compute it. Empty if it computes nothing, or is not one of ours."""
        return list(computed_by().get(self.id, {}).get("libraries", []))

    @property
    def sharded(self) -> bool:
        """Whether it is a graph algorithm that no one worker needs the whole graph for."""
        return bool(computed_by().get(self.id, {}).get("sharded"))

    @functools.cached_property
    def help(self) -> tuple[str, dict[str, str]]:
        """What is `described`, and then what computes the box."""
        prose, parameters = self.described
        return f"{prose}\n\n{about_computing(self.libraries, self.sharded)}".strip(), parameters

    @functools.cached_property
    def described(self) -> tuple[str, dict[str, str]]:
        """The description, and a sentence for each parameter."""
        prose, parameters = self.describe()
        for name in self.parameters:
            if name.startswith(APPLY_TO):
                parameters.setdefault(name, "The segmentation to work on, such as `.clusters`.")
        return prose, parameters

    def describe(self) -> tuple[str, dict[str, str]]:
        """The function's docstring, with the `SharedHelp` of its annotations added."""
        prose, parameters = split_docstring(inspect.getdoc(self.function) or "")
        for parameter in self.own_parameters:
            if shared := shared_help(parameter.annotation):
                own = parameters.get(parameter.name, "")
                parameters[parameter.name] = " ".join([own, *shared]).strip()
        closing = [textwrap.fill(text, HELP_WIDTH) for text in shared_help(self._hints["return"])]
        return "\n\n".join([prose, *closing]), parameters

    @property
    def docstring(self) -> str:
        """All of its help, as `help()` and the command line show it."""
        prose, parameters = self.help
        wrapper = textwrap.TextWrapper(HELP_WIDTH, " " * 4, " " * 8, break_on_hyphens=False)
        names = [name for name in self.parameters if parameters.get(name)]
        entries = "\n".join(wrapper.fill(f"{name}: {parameters[name]}") for name in names)
        return f"{prose}\n\nArgs:\n{entries}" if entries else prose

    def parameter(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise no_such("parameter", name, self.parameters)
        return self.parameters[name]

    def apply(
        self, states: Mapping[str, State], values: Mapping[str, Json], context: Context
    ) -> dict[str, State]:
        """Plans the box, and returns its output states by plug."""
        for name in values:
            self.parameter(name)
        inputs = self.focus(states, values)
        values = {**self.implied(inputs), **values}
        arguments = {p.name: _value(p, values, inputs) for p in self.own_parameters}
        try:
            made = self.run(inputs.states, arguments, context)
        except KeyError as error:
            # A picker's default may be missing from the input. Some boxes allow for that.
            for parameter in self.own_parameters:
                if isinstance(parameter.kind, Choice) and error.args == (parameter.default,):
                    _value(parameter, {parameter.name: parameter.default}, inputs)
            raise
        outputs = {
            plug: state.with_stated_direction(context.fetch) if isinstance(state, Graph) else state
            for plug, state in made.items()
        }
        first = next(iter(self.inputs.values()), None)
        if first and first.types == (Graph,) and isinstance(root := states.get(first.name), Graph):
            path = self._path(first.name, states, values)
            outputs = {
                plug: root.replace_at(path, state) if isinstance(state, Graph) else state
                for plug, state in outputs.items()
            }
        return outputs

    def implied(self, inputs: Inputs) -> dict[str, Json]:
        """Defaults that depend on the input. On an undirected graph, `direction` is all edges."""
        graph = next(iter(inputs.states.values()), None)
        direction = self.parameters.get("direction")
        follows_edges = direction and direction.default == "outgoing edges"
        undirected = follows_edges and isinstance(graph, Graph) and not graph.directed
        return {"direction": "all edges"} if undirected else {}

    def run(
        self, states: Mapping[str, Any], values: Mapping[str, Any], context: Context
    ) -> dict[str, State]:
        """Calls the function with the inputs from `focus`, and with checked values."""
        for parameter in self.own_parameters:
            if isinstance(parameter.kind, Code) and parameter.kind.program:
                context.require_trust(f"runs {parameter.kind.program}")
        if not is_ours(self.function):
            context.watch(lambda: function_identity(inspect.unwrap(self.function)))
        contexts = {name: context for name, hint in self._hints.items() if hint is Context}
        returned = self.function(**states, **values, **contexts)
        made = returned if isinstance(returned, tuple) else [returned] * len(self.outputs)
        outputs = dict(zip(self.outputs, made, strict=True))
        for name, state in outputs.items():
            if not isinstance(state, self.outputs[name].types):
                promised, given = self.outputs[name].label, type(state).__name__
                raise KiteboxesError(f"Its function must return a {promised}, not a {given}.")
        return outputs

    def fits(self, state: State) -> bool:
        """Whether the state suits the first input, and has what the required pickers ask for."""
        plugs = list(self.inputs.values())
        if not plugs or not plugs[0].accepts(type(state)):
            return False
        if plugs[0].types == (Segmentation,):
            return isinstance(state, Graph) and bool(state.segmentations)
        if any(not plug.optional for plug in plugs[1:]):
            return True
        inputs = self.focus({plugs[0].name: state}, {})
        required = [p.kind for p in self.parameters.values() if p.default is REQUIRED]
        return all(kind.options(inputs) for kind in required if isinstance(kind, Choice))

    def focus(self, states: Mapping[str, State], values: Mapping[str, Json]) -> Inputs:
        """The inputs as the function gets them. `apply_to_<plug>` picks a part of each graph."""
        focused: dict[str, Any] = {}
        for name, plug in self.inputs.items():
            if name not in states:
                if plug.optional:
                    continue
                raise KiteboxesError(
                    f"Its input {name!r} is not connected. Wire a {plug.label} to it."
                )
            state = focused[name] = states[name]
            if not plug.accepts(type(state)):
                given = type(state).__name__.lower()
                raise KiteboxesError(f"Its input {name!r} takes a {plug.label}, not a {given}.")
            if isinstance(state, Graph):
                if plug.types == (Segmentation,):
                    focused[name] = Segmentation(state, self._path(name, states, values))
                elif plug.types == (Graph,):
                    focused[name] = state.at(self._path(name, states, values))
                elif Graph not in plug.types:
                    focused[name] = with_segment_columns(state).vertex_table
        return Inputs(focused, values=values)

    def _path(
        self, plug: str, states: Mapping[str, Any], values: Mapping[str, Json]
    ) -> tuple[str, ...]:
        parameter, paths = self.parameters[APPLY_TO + plug], states[plug].paths()
        written = values.get(parameter.name)
        if not written and parameter.default is REQUIRED and len(paths) == 1:
            written = next(iter(paths))
        dotted = {parameter.name: "." + str(written).removeprefix(".")} if written else {}
        path: tuple[str, ...] = paths.get(_value(parameter, dotted, Inputs(states)), ())
        return path


def _apply_to(plug: Plug) -> Parameter:
    def options(inputs: Inputs) -> Options:
        graph = inputs.states.get(plug.name)
        return dict.fromkeys(graph.paths() if graph else ())

    default = None if plug.types == (Graph,) else REQUIRED
    return Parameter(APPLY_TO + plug.name, Choice("segmentation", options), str | None, default)


def _value(parameter: Parameter, values: Mapping[str, Json], inputs: Inputs) -> Any:
    with errors_about(f"Parameter {parameter.name!r}"):
        return parameter.value(values.get(parameter.name), inputs)
