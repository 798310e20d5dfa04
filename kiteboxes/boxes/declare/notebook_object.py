"""The kind of parameter that takes a Python object, or the name of a notebook variable.

    FRAME = NotebookObject("data frame", fits=is_frame, freeze=lambda f: Snapshot(to_polars(f)))

    def import_dataframe(context: Context, frame: Annotated[Any, FRAME]) -> Table:
        snapshot = FRAME.read(context, frame)

An object is copied when it is passed. A variable is read again on each request.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from kiteboxes.boxes.declare.context import Context
from kiteboxes.boxes.declare.kinds import Inputs, Json, Kind
from kiteboxes.errors import KiteboxesError, list_choices, no_such
from kiteboxes.kernels.columns.frozen_values import Snapshot

_is_call: ContextVar[bool] = ContextVar("is_call", default=True)


@dataclass(frozen=True)
class NotebookObject(Kind):
    noun: str
    fits: Callable[[Any], bool]
    """Whether it takes an object. It is called on every notebook variable, so it must be quick."""
    freeze: Callable[[Any], Snapshot]
    """Copies the object into a form that later changes to it do not reach."""

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if isinstance(value, str):
            note_call(objects, value)
        if isinstance(value, str) or _is_reference(value):
            return value
        if not self.fits(value):
            raise KiteboxesError(f"It must be a {self.noun}, not a {type(value).__name__}.")
        snapshot = self.freeze(value)
        objects.setdefault(snapshot.digest, snapshot)
        note_call(objects, snapshot.digest)
        library = type(value).__module__.partition(".")[0]
        reference = {"object": snapshot.digest, "type": f"{library} {type(value).__name__}"}
        names = [name for name, held in self._variables().items() if held is value]
        return reference | ({"variable": names[0]} if names else {})

    def check(self, value: Json, inputs: Inputs) -> Any:
        if not isinstance(value, str) and not _is_reference(value):
            raise KiteboxesError(f"It must be a {self.noun} or a variable's name, not {value!r}.")
        return value

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "choice", "options": list(self._variables())}

    def missing(self, inputs: Inputs) -> str:
        return f"It needs a {self.noun} from the notebook. {list_choices(self._variables())}"

    def read(self, context: Context, value: Json) -> Snapshot:
        """The object that the parameter's value stands for."""
        if isinstance(value, str):
            return context.watch(lambda: self._variable(value))
        return context.watch(lambda: self._passed(context, value))

    def _variable(self, name: str) -> Snapshot:
        variables = self._variables()
        if name not in variables:
            missing = no_such(f"{self.noun} in a notebook variable named", name, variables)
            raise KiteboxesError(f"{missing} If a cell makes it, run that cell.")
        return self.freeze(variables[name])

    def _passed(self, context: Context, reference: dict[str, str]) -> Snapshot:
        digest, name = reference["object"], reference.get("variable")
        snapshot: Snapshot | None = context.objects.get(digest)
        if snapshot is None and name in self._variables():
            snapshot = self._variable(name or "")
        if snapshot is None or snapshot.digest != digest:
            source = f" from the variable {name!r}" if name else ""
            raise KiteboxesError(
                f"It needs the {reference['type']}{source} that it was given, and a workspace "
                f"file holds no data. Pass the same {self.noun} again, or pick a variable. "
                + list_choices(self._variables())
            )
        return snapshot

    def _variables(self) -> dict[str, Any]:
        shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        namespace = dict(shell.user_ns if shell else vars(sys.modules["__main__"]))
        return {n: v for n, v in sorted(namespace.items()) if n[:1] != "_" and self.fits(v)}


def note_call(objects: dict[str, Any], source: str) -> None:
    """Records a call, since running a cell again reuses its box and would otherwise go unseen."""
    if _is_call.get():
        objects[f"call of {source}"] = object()


@contextlib.contextmanager
def not_a_call() -> Iterator[None]:
    """For converting arguments again, which should not make the box read its source again."""
    outer = _is_call.set(False)
    try:
        yield
    finally:
        _is_call.reset(outer)


def watch_calls(context: Context, source: str) -> None:
    """Plans the box again after the next `note_call`."""
    context.watch(lambda: context.objects.get(f"call of {source}"))


def is_instance(value: Any, *classes: str) -> bool:
    """`isinstance` for names such as `pandas.DataFrame`. It imports nothing."""
    modules = ((sys.modules.get(m), name) for m, _, name in (c.rpartition(".") for c in classes))
    return any(module and isinstance(value, getattr(module, name, ())) for module, name in modules)


def _is_reference(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and {"object", "type"} <= value.keys()
        and all(isinstance(item, str) for item in value.values())
    )
