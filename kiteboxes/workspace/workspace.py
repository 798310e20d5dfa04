"""The workspace as Python users see it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.declare.catalogue import for_each_box
from kiteboxes.boxes.declare.kinds import Parametric
from kiteboxes.engine import Engine, Job, shared_engine
from kiteboxes.errors import KiteboxesError
from kiteboxes.workspace import arranging, custom, display, extraction, methods, parameters, script
from kiteboxes.workspace.box_methods import WorkspaceBoxes
from kiteboxes.workspace.boxes import Wire
from kiteboxes.workspace.cells import CellBoxes
from kiteboxes.workspace.custom import box_type
from kiteboxes.workspace.diagram import Diagram, blaming
from kiteboxes.workspace.dropped import DroppedRows
from kiteboxes.workspace.files import WorkspaceFile
from kiteboxes.workspace.handle import Handle
from kiteboxes.workspace.planning import Planner

if TYPE_CHECKING:
    import ipywidgets
    from distributed import Client


class Workspace(WorkspaceBoxes):
    """Boxes and their wires. Display it for the editor, or call a box's method to add that box.

    Args:
        client: A `dask.distributed.Client`, to compute on its cluster.
        engine: An engine with settings of its own, instead of the shared one.
    """

    def __init__(self, client: Client | None = None, *, engine: Engine | None = None) -> None:
        self.engine = engine or shared_engine(client)
        self.diagram = Diagram()
        self.planner = Planner(self.diagram, self.engine)
        self.dropped_rows = DroppedRows(self.diagram, self.planner, self.engine)
        self._file: WorkspaceFile | None = None
        self._cells = CellBoxes(self.diagram)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        client: Client | None = None,
        *,
        engine: Engine | None = None,
        trust: bool = False,
    ) -> Workspace:
        """Opens a saved workspace. Its boxes run no code and open no connection until trusted."""
        workspace = cls(client, engine=engine)
        workspace._file = WorkspaceFile(path)
        workspace.diagram.boxes = {box.id: box for box in workspace._file.load()}
        workspace.diagram.untrusted = set(workspace.diagram.boxes)
        if trust:
            workspace.trust()
        return workspace

    @classmethod
    def from_lynxkite(
        cls,
        path: str | os.PathLike[str],
        files: Mapping[str, str | os.PathLike[str]] | None = None,
        *,
        client: Client | None = None,
        engine: Engine | None = None,
        trust: bool = False,
    ) -> Workspace:
        """Opens LynxKite's YAML or JSON. `files` has the path for each import box, by its id."""
        from kiteboxes.workspace.lynxkite.opening import open_into

        workspace = cls(client, engine=engine)
        open_into(workspace, path, files or {}, trust)
        if trust:
            workspace.trust()
        return workspace

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], client: Client | None = None, *, trust: bool = False
    ) -> Workspace:
        """Loads the file, or starts an empty workspace for it. The editor saves each edit to it."""
        file = WorkspaceFile(path)
        if file.path.exists():
            return cls.load(path, client, trust=trust)
        workspace = cls(client)
        workspace._file = file
        return workspace

    @property
    def path(self) -> Path | None:
        """The file that it was last loaded from or saved to."""
        return self._file.path if self._file else None

    def save(self, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False) -> None:
        """Writes the boxes, but no data, to `path` or to the workspace's own file.

        It takes `overwrite=True` to replace a file that is not a workspace, or its own file after
        something else has changed that.
        """
        file = WorkspaceFile(path) if path else self._file
        if file is None:
            raise KiteboxesError("This workspace has no file yet. Give `save` a path.")
        own = self._file if file.path == self.path else None
        if not own and not overwrite and file.path.exists():
            try:
                file.load()
            except KiteboxesError as error:
                raise KiteboxesError(f"{error} To replace it, pass `overwrite=True`.") from None
        (own or file).save(self.diagram.boxes.values(), overwrite)
        self._file = own or file
        if not self.diagram.untrusted & self.diagram.boxes.keys():
            custom.trusted_contents.add(self._file.digest)

    @property
    def folder(self) -> Path:
        """Where its custom boxes are looked for, and uploads go."""
        return self.path.parent if self.path else Path.cwd()

    def to_python(self) -> str:
        """A script that builds this workspace again, with the same results."""
        boxes = self.diagram.boxes
        return script.to_python(boxes, self.planner.plans(boxes, boxes, Job()))

    def trust(self, *custom_boxes: str | os.PathLike[str]) -> None:
        """Lets boxes that came from elsewhere run their Python code and open connections.

        That is all of this workspace's boxes or, if any are named, only those custom boxes.
        """
        kinds = [custom.kind_named(os.fspath(name), self.folder) for name in custom_boxes]
        if not kinds:
            self.diagram.untrusted.clear()
        custom.trust_as_they_are(kinds or [box.kind for box in self.diagram.boxes.values()])
        self.diagram.revision += 1

    @property
    def boxes(self) -> list[str]:
        """The ids of all boxes."""
        return list(self.diagram.boxes)

    def __getitem__(self, box_id: str) -> Handle:
        """A handle on the box's first output."""
        return self.handle(box_id)

    def __contains__(self, box_id: str) -> bool:
        return box_id in self.diagram.boxes

    def handle(self, box_id: str, plug: str | None = None) -> Handle:
        handle = Handle(self, self.diagram[box_id].id, plug)
        self.diagram.handles.add(handle)
        return handle

    def parameter(
        self,
        name: str,
        value: Any,
        *,
        options: Sequence[str] | None = None,
        help: str | None = None,
    ) -> Parametric:
        """Declares or changes a workspace parameter, and returns a reference for boxes to use.

        The value's type decides its kind. A `Path` makes it a file, and `options` a choice.
        """
        old = parameters.declared_in(self.diagram.boxes).get(name)
        kind = old.kind if old and options is None else parameters.kind_for(value, options)
        given = {"name": name, "value": value, "options": options, "help": help}
        settings = {key: item for key, item in given.items() if item is not None}
        with self.diagram.edit():
            if old and old.kind != kind:
                self.diagram.remove(old.id)
            self[old.id if old and old.kind == kind else self.diagram.add(kind)].set(**settings)
        return Parametric(f"${name}" if name.isascii() and name.isidentifier() else f"${{{name}}}")

    def custom_box(self, name: str | os.PathLike[str], /, *inputs: Handle, **values: Any) -> Handle:
        """Adds a custom box, by its name in a `custom_boxes` folder or by the path of its file.

        If it has Python code or opens connections, call `trust(name)` first.
        """
        return self._call(custom.kind_named(os.fspath(name), self.folder), inputs, values)

    def make_custom_box(self, name: str, boxes: Sequence[Handle | str]) -> Handle:
        """Saves these boxes in `custom_boxes` beside the workspace, and uses that instead."""
        box_ids = [box if isinstance(box, str) else box.box_id for box in boxes]
        return self[extraction.extract(self.diagram, box_ids, name, self.folder)]

    def copy(self) -> Workspace:
        """The same boxes in a workspace without a file, which edits do not carry back from."""
        twin = Workspace(engine=self.engine)
        twin.diagram.boxes, twin.diagram.objects = self.diagram.boxes, self.diagram.objects
        twin.diagram.untrusted = set(self.diagram.untrusted)
        twin.planner.scope = self.planner.scope
        return twin

    def wizard(self) -> ipywidgets.Widget:
        """The workspace's Wizard steps as a step-by-step form, working on a copy of it."""
        return display.wizard(self.copy())

    def add(self, kind: str, /, **values: Any) -> Handle:
        """Adds an unwired box, as the catalogue does. It shows an error until it is complete."""
        return self[self.diagram.add(kind, parameters=values)]

    def wire(self, source: Handle, target: Handle, plug: str | None = None) -> None:
        """Connects an output to the named input of the target's box, by default its first."""
        inputs = box_type(self.diagram[target.box_id].kind).inputs
        self.diagram.wire(self._wire(source), target.box_id, plug or next(iter(inputs), ""))

    def remove(self, box: Handle | str) -> None:
        self.diagram.remove(box if isinstance(box, str) else box.box_id)

    def tidy(self) -> None:
        """Lays the boxes out from left to right, in as many bands as suit the canvas."""
        arranging.tidy(self.diagram)

    def undo(self) -> None:
        self.diagram.undo()

    def redo(self) -> None:
        self.diagram.redo()

    def widget(self) -> ipywidgets.Widget:
        """A new editor for this workspace."""
        return display.editor(self)

    def _call(self, kind: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Handle:
        """Adds the box, unless there is one just like it. A box with an error is not kept."""
        with blaming(kind):
            handles, values = _bind(box_type(kind), args, kwargs)
            inputs = {plug: self._wire(handle) for plug, handle in handles.items()}
            written = self.diagram.as_json(kind, values)
        wanted = kind, inputs, repr(sorted(written.items()))
        with self.diagram.edit():
            twins = (
                box.id
                for box in self.diagram.boxes.values()
                if box.kind == kind
                and (box.kind, box.inputs, repr(sorted(box.parameters.items()))) == wanted
            )
            twin = next(twins, None)
            box_id = twin or self.diagram.add(kind, inputs, written)
            self.diagram.untrusted.discard(box_id)  # The user has just written the same box.
            self.planner.plan(box_id, editing=True)
        self._cells.made(self.diagram[box_id], new=not twin)
        return self[box_id]

    def _wire(self, source: Handle) -> Wire:
        if not isinstance(source, Handle):
            raise KiteboxesError(f"An input must be a box's output, not a {type(source).__name__}.")
        if source.workspace is not self:
            raise KiteboxesError(f"{source.box_id} is in another workspace.")
        return Wire(source.box_id, source.plug)

    def __repr__(self) -> str:
        return f"<Workspace of {len(self.diagram.boxes)} boxes>"

    def _ipython_display_(self) -> None:
        display.show(self.widget(), repr(self))


def _bind(
    declared: BoxType, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[dict[str, Handle], dict[str, Any]]:
    """Positional handles fill the inputs in order, and other positional values the parameters."""
    plugs = iter(declared.inputs)
    names = (name for name, parameter in declared.parameters.items() if parameter.positional)
    given = dict(kwargs)
    for value in args:
        name = next(plugs if isinstance(value, Handle) else names, None)
        if name is None or name in given:
            raise KiteboxesError(
                f"Too many arguments. Its inputs are {list(declared.inputs)}, and parameters go "
                f"by keyword: {', '.join(declared.parameters)}. An input is another box's "
                "output: `ws.import_dataframe(frame)` makes one."
            )
        given[name] = value
    for name in given.keys() - declared.inputs.keys():
        declared.parameter(name)
    given = {name: value for name, value in given.items() if value is not None}
    return (
        {plug: given[plug] for plug in declared.inputs if plug in given},
        {name: value for name, value in given.items() if name not in declared.inputs},
    )


def _call_on_handle(
    handle: Handle, kind: str, args: Sequence[Any], kwargs: dict[str, Any]
) -> Handle:
    return handle.workspace._call(kind, [handle, *args], kwargs)


def _install(declared: BoxType) -> None:
    if declared.inputs:
        methods.install(declared, Handle, _call_on_handle)
    if all(plug.optional for plug in declared.inputs.values()):
        methods.install(declared, Workspace, Workspace._call)


for_each_box(_install)
