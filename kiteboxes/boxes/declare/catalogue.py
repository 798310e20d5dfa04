"""All known boxes. `@box` adds one."""

import enum
import functools
import importlib
import importlib.metadata
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.declare.data_frame_boxes import planning_version
from kiteboxes.errors import no_such
from kiteboxes.metagraph.identity import in_users_box, is_ours

F = TypeVar("F", bound=Callable[..., Any])


class Category(enum.StrEnum):
    """The categories of boxes, in the order of the editor's catalogue."""

    IMPORT = "Import"
    BUILD_GRAPH = "Build graph"
    SUBGRAPH = "Subgraph"
    STRUCTURE = "Structure"
    GRAPH_COMPUTATION = "Graph computation"
    BUILD_SEGMENTATION = "Build segmentation"
    USE_SEGMENTATION = "Use segmentation"
    SEGMENTATION_ATTRIBUTES = "Segmentation attributes"
    ATTRIBUTE_PROPAGATION = "Attribute propagation"
    VERTEX_ATTRIBUTES = "Vertex attributes"
    EDGE_ATTRIBUTES = "Edge attributes"
    GRAPH_ATTRIBUTES = "Graph attributes"
    MACHINE_LEARNING = "Machine learning"
    MANAGE_GRAPH = "Manage graph"
    WORKFLOW = "Workflow"
    VISUALIZATION = "Visualization"
    EXPORT = "Export"
    INTERFACE = "Parameters, plugs and wizards"
    CUSTOM = "Custom"


_declared: dict[str, BoxType] = {}
_loading = threading.Event()
_watchers: list[Callable[[BoxType], None]] = []


@overload
def box(title: F, /) -> F: ...
@overload
def box(
    title: str | None = None, category: str = ..., *, lynxkite: Sequence[str] | None = None
) -> Callable[[F], F]: ...
def box(
    title: Any = None,
    category: str = Category.CUSTOM,
    *,
    lynxkite: Sequence[str] | None = None,
) -> Any:
    """Declares a box. The function's name is its id and the name of its Python method.

    Arguments annotated with a state are input plugs, and the others are parameters. The return
    type gives the output plugs, and the docstring gives the help. A function that returns a Polars
    DataFrame gets its inputs as DataFrames too.

    >>> @kb.box
    ... def first_vertices(graph: kb.Graph, *, n: int = 2) -> kb.Table:
    ...     return ops.take_table(graph.vertex_table, ops.slice_rows(graph.vertices, 0, n))
    >>> graph.first_vertices(n=3).counts()
    {'rows': 3}

    Args:
        title: Its name on the canvas. By default, the function's name in words.
        category: Its place in the catalogue.
        lynxkite: The LynxKite operations that it stands for. By default, the one with the same
            title.
    """

    if callable(title):
        return box()(title)

    def declare(function: F) -> F:
        named = title or function.__name__.replace("_", " ").capitalize()
        same_title = [] if category == Category.CUSTOM else [named]
        stands_for = same_title if lynxkite is None else lynxkite
        plan = function if is_ours(function) else in_users_box()(planning_version(function))
        box_type = BoxType(plan, named, str(category), stands_for)
        if not is_ours(function):
            taken = catalogue().get(box_type.id)
            if taken and is_ours(taken.function):
                raise TypeError(f"kiteboxes has a box named {box_type.id}. Choose another name.")
            _ = box_type.parameters, box_type.outputs  # Reports a faulty signature right away.
        for watcher in _watchers:
            watcher(box_type)
        _declared[box_type.id] = box_type
        return function

    return declare


def catalogue() -> dict[str, BoxType]:
    """All boxes. To keep start-up quick, ours are imported only when they are asked for."""
    if not _loading.is_set():
        _loading.set()
        for module in _our_modules().values():
            importlib.import_module(module)
        for plugin in importlib.metadata.entry_points(group="kiteboxes.boxes"):
            try:
                plugin.load()
            except Exception as error:
                warnings.warn(f"The boxes of {plugin.value} did not load: {error!r}", stacklevel=1)
    return _declared


def find(kind: str) -> BoxType | None:
    if kind not in _declared and kind in _our_modules():
        importlib.import_module(_our_modules()[kind])
    return _declared.get(kind) or catalogue().get(kind)


def box_type(kind: str) -> BoxType:
    if found := find(kind):
        return found
    raise no_such("kind of box", kind, sorted(_declared))


def for_each_box(watcher: Callable[[BoxType], None]) -> None:
    """Calls `watcher` with every box that is declared, now or later."""
    _watchers.append(watcher)
    for declared in list(_declared.values()):
        watcher(declared)


@functools.cache
def _our_modules() -> dict[str, str]:
    """The module that declares each of our boxes, found in its text."""
    return {
        kind: f"kiteboxes.boxes.{path.parent.name}.{path.stem}"
        for path in sorted(Path(__file__).parents[1].glob("*/*.py"))
        for kind in re.findall(r"(?s)\n@box\(.*?\ndef (\w+)", path.read_text("utf-8"))
    }
