"""The workspace as Python users see it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.declare.catalogue import for_each_box
from kiteboxes.boxes.declare.kinds import Parametric
from kiteboxes.engine import Engine, Job, shared_engine
from kiteboxes.errors import BoxError, KiteboxesError
from kiteboxes.workspace import (
    arranging,
    claims,
    custom,
    display,
    extraction,
    files,
    methods,
    parameters,
    script,
    versions,
)
from kiteboxes.workspace.box_methods import WorkspaceBoxes
from kiteboxes.workspace.boxes import Claim, Wire
from kiteboxes.workspace.cells import Code
from kiteboxes.workspace.custom import box_type
from kiteboxes.workspace.diagram import Diagram, Snapshot, blaming
from kiteboxes.workspace.dropped import DroppedRows
from kiteboxes.workspace.files import WorkspaceFile
from kiteboxes.workspace.handle import Handle
from kiteboxes.workspace.planning import Planner
from kiteboxes.workspace.saving import Saving
from kiteboxes.workspace.versions import Version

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
        self.saving = Saving(self.diagram)
        self._code = Code(self, self.diagram)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        client: Client | None = None,
        *,
        engine: Engine | None = None,
        trust: bool = False,
    ) -> Workspace:
        """Reads a saved workspace anew. Edits reach the file with `save`, or once an editor shows.

        Its boxes run no code and open no connection until trusted.
        """
        workspace = cls(client, engine=engine)
        workspace.saving.file = WorkspaceFile(path)
        workspace.diagram.take(workspace.saving.file.read())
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
        from kiteboxes.lynxkite.opening import open_into

        workspace = cls(client, engine=engine)
        open_into(workspace, path, files or {}, trust)
        if trust:
            workspace.trust()
        return workspace

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        client: Client | None = None,
        *,
        engine: Engine | None = None,
        trust: bool = False,
    ) -> Workspace:
        """The live workspace of a file, which need not exist yet. Each edit is saved to it.

        Opening the file again returns the same workspace, with its trust and its undo history.
        It then moves to the `client` or `engine`, if one is given.
        """
        file = WorkspaceFile(path)
        workspace = _live_on(file.path)
        if workspace and workspace._file.contents and not file.path.exists():
            workspace._file.keep_aside(workspace.diagram.contents)
            workspace.saving.let_go()
            workspace = None
        if workspace:
            if client or engine:
                workspace._use(engine or shared_engine(client))
            workspace.saving.refresh()
            workspace.saving.save_edits()
        elif file.path.exists():
            workspace = cls.load(path, client, engine=engine)
        else:
            workspace = cls(client, engine=engine)
            workspace.saving.file = file
        workspace._go_live()
        if trust:
            workspace.trust()
        return workspace

    def keep_saved(self) -> None:
        """From now on saves each edit, once there is a file. The editor calls this."""
        self._go_live()
        self.saving.save_edits()

    def _go_live(self) -> None:
        self.saving.automatic = True
        # The inside of a custom box, with the inputs of one use, is not what `open` should give.
        if self.path and not self.planner.scope.within and not _live_on(self.path):
            _live[:] = [*(other for other in _live if other.path and other is not self), self]

    def _use(self, engine: Engine) -> None:
        if engine is not self.engine:
            self.engine, self.planner = engine, Planner(self.diagram, engine)
            self.dropped_rows = DroppedRows(self.diagram, self.planner, engine)
            self.diagram.revision += 1

    @property
    def path(self) -> Path | None:
        """The file that it was last loaded from or saved to."""
        return self.saving.file.path if self.saving.file else None

    @property
    def _file(self) -> WorkspaceFile:
        if not self.saving.file:
            raise KiteboxesError("This workspace has no file yet. Give `save` a path.")
        return self.saving.file

    def save(self, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False) -> None:
        """Writes the boxes, but no data, to its own file or to `path`, which becomes its file.

        It takes `overwrite=True` to replace a file that is not a workspace, or its own file after
        something else has changed that.
        """
        file = WorkspaceFile(path) if path else self._file
        if self.path and file.path.resolve() == self.path.resolve():
            self.saving.save(self._file, overwrite)
            return
        if not overwrite and file.path.exists():
            try:
                file.read()
            except KiteboxesError as error:
                raise KiteboxesError(f"{error} To replace it, pass `overwrite=True`.") from None
        replaced = _live_on(file.path)
        old = file.contents
        self.saving.save(file, overwrite)
        if old and old.boxes != self.diagram.boxes and claims.has_canvas_work(old):
            warnings.warn(
                f"{file.path} had work from the canvas, which is now among its `versions()`. To "
                "keep that work when cells run again, start with `kb.Workspace.open`.",
                stacklevel=2,
            )
        if self.saving.automatic:
            if replaced:
                replaced.saving.let_go()
            self._go_live()

    def reload(self) -> None:
        """Takes the boxes that the file holds now. This can be undone."""
        self.saving.reload(self._file)

    def versions(self) -> list[Version]:
        """The earlier versions of its file, with the newest first."""
        return versions.listed(self.path) if self.path else []

    def restore(self, version: Version | str) -> None:
        """Goes back to one of `versions()`. This can be undone."""
        name = version if isinstance(version, str) else version.name
        found = next((kept for kept in self.versions() if kept.name == name), None)
        if not found:
            raise KiteboxesError("That version is no longer kept. List the versions again.")
        content = found.path.read_bytes()
        self.diagram.replace_all(files.decode_contents(content, str(found.path), self.folder))

    def overrides(self, box_id: str) -> list[claims.Override]:
        """The parameters and wires of a box that the canvas has changed from what its cell says."""
        return claims.overrides(self.diagram, box_id)

    def follow_code(self, box: Handle | str | None = None, name: str | None = None) -> None:
        """Takes back what the canvas overrides: everywhere, in one box, or in one parameter."""
        self._code.applier.follow_code(box.box_id if isinstance(box, Handle) else box, name)

    def python_for(self, box_id: str) -> str:
        """The call that makes the box as it is now."""
        return script.call_of(self.diagram[box_id])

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
            with self.diagram.edit():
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
        return self._handle(box_id if plug else self.diagram[box_id].id, plug)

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
        given = {"value": value, "options": options, "help": help}
        with self.diagram.edit():
            if old and old.kind != kind:
                self.remove(old.id)
            box_id = self._code.do("declare", Claim("", "", kind, {}, {"name": name}))
            self._set(box_id, {key: item for key, item in given.items() if item is not None})
        return Parametric(f"${name}" if name.isascii() and name.isidentifier() else f"${{{name}}}")

    def custom_box(self, name: str | os.PathLike[str], /, *inputs: Handle, **values: Any) -> Handle:
        """Adds a custom box, by its name in a `custom_boxes` folder or by the path of its file.

        If it has Python code or opens connections, call `trust(name)` first.
        """
        return self._call(custom.kind_named(os.fspath(name), self.folder), inputs, values)

    def make_custom_box(self, name: str, boxes: Sequence[Handle | str]) -> Handle:
        """Saves these boxes in `custom_boxes` beside the workspace, and uses that instead."""
        box_ids = [box if isinstance(box, str) else box.box_id for box in boxes]
        made = self._code.extracted(box_ids, name)
        return self[made or extraction.extract(self.diagram, box_ids, name, self.folder)]

    def copy(self) -> Workspace:
        """The same boxes in a workspace without a file, which edits do not carry back from."""
        twin = Workspace(engine=self.engine)
        twin.diagram.boxes, twin.diagram.objects = self.diagram.boxes, self.diagram.objects
        twin.diagram.untrusted = set(self.diagram.untrusted)
        twin.planner.scope = self.planner.scope
        return twin

    def wizard(self, *, trust_visitors: bool = False) -> ipywidgets.Widget:
        """The workspace's Wizard steps as a step-by-step form, working on a copy of it.

        Visitors upload files and download results. With `trust_visitors`, they may also browse the
        server, type code and connections that a step asks for, and write exports to their paths.
        """
        return display.wizard(self.copy(), trust_visitors)

    def add(self, kind: str, /, **values: Any) -> Handle:
        """Adds an unwired box, as the catalogue does. It shows an error until it is complete."""
        given = {name: value for name, value in values.items() if value is not None}
        box_type(kind)
        with blaming(kind):
            call = Claim("", "", kind, {}, self.diagram.as_json(kind, given))
        return self._handle(self._code.do("add", call))

    def wire(self, source: Handle, target: Handle, plug: str | None = None) -> None:
        """Connects an output to the named input of the target's box, by default its first."""
        kind = self.diagram.kind_of(target.box_id)
        wires = {plug or next(iter(box_type(kind).inputs), ""): self._wire(source)}
        self._code.do("set", Claim("", target.box_id, kind, wires, {}, "set"))

    def remove(self, box: Handle | str) -> None:
        box_id = box if isinstance(box, str) else box.box_id
        self._code.do("remove", Claim("", box_id, self.diagram.kind_of(box_id)))

    def tidy(self) -> None:
        """Lays the boxes out from left to right, in as many bands as suit the canvas."""
        if not self._code.is_repeating:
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
        call = Claim("", "", kind, inputs, written)
        return self._handle(self._code.do("call", call, self.planner.check))

    def _set(self, box_id: str, values: Mapping[str, Any]) -> None:
        """Changes a box's parameters. A bad value changes nothing."""
        kind = self.diagram.kind_of(box_id)
        given = {name: value for name, value in values.items() if value is not None}
        with blaming(box_id):
            written = dict.fromkeys(values) | self.diagram.as_json(kind, given)
            known = self.diagram.boxes[box_id].parameters if box_id in self else {}
            for name in values.keys() - known.keys():
                box_type(kind).parameter(name)

        def check(edited: Snapshot, box_id: str) -> None:
            try:
                self.planner.check(edited, box_id)
            except BoxError as error:
                if error.box_id == box_id:
                    raise

        self._code.do("set", Claim("", box_id, kind, {}, written, "set"), check)

    def _handle(self, box_id: str, plug: str | None = None) -> Handle:
        """A cell goes on past a box that was deleted on the canvas, so that has handles too."""
        handle = Handle(self, box_id, plug)
        self.diagram.handles.add(handle)
        return handle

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


_live: list[Workspace] = []


def _live_on(path: Path) -> Workspace | None:
    return next((w for w in _live if w.path and w.path.resolve() == path.resolve()), None)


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
