"""The browser for a folder of workspaces, wizards and snapshots."""

import html
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import ipywidgets

from kiteboxes.errors import KiteboxesError, describe
from kiteboxes.widgets.parts import Theme, button, column, row, set_children, styled, text
from kiteboxes.workspace import Workspace, folder


class Browser(ipywidgets.VBox):
    """Lists a folder. Open, rename, duplicate and discard what is in it, or start a workspace.

    Args:
        path: The folder to start in.
    """

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        self.workspace: Workspace | None = None
        """The one that is open."""
        self._top = self._folder = Path(path).expanduser().resolve()
        self._head, self._list = row([], "panel-head"), column([], "items")
        self._problem, self._opened = text("", "problem"), column([], "opened")
        listing = column([Theme(), self._head, self._problem, self._list], "root", "browser")
        super().__init__([listing, self._opened])
        self._show()

    def _try(self, action: Callable[[], object]) -> Callable[[], None]:
        def attempt() -> None:
            try:
                action()
                self._problem.value = ""
            except (KiteboxesError, OSError) as error:
                self._problem.value = html.escape(describe(error))
            self._show()

        return attempt

    def _show(self) -> None:
        inner = self._folder.relative_to(self._top).parts
        crumbs = [self._top.joinpath(*inner[:depth]) for depth in range(len(inner) + 1)]
        trail = [button(path.name or "/", self._going(path), "crumb") for path in crumbs]
        name = styled(ipywidgets.Text(placeholder="Name"), "control", "new-name")

        def new_workspace() -> None:
            Workspace().save(path := folder.named(self._folder, name.value, ".json"))
            self._open(folder.Item(path, "workspace"))

        tools = [
            name,
            button("New workspace", self._try(new_workspace), "primary"),
            button(
                "New folder", self._try(lambda: folder.named(self._folder, name.value, "").mkdir())
            ),
            button("Trash", self._going(self._folder / folder.TRASH)),
        ]
        if self._folder.name == folder.TRASH:
            tools = []
        set_children(self._head, [row(trail, "tabs"), *tools])
        rows = [self._row(item) for item in folder.items(self._folder)]
        set_children(self._list, rows or [text("Nothing here.", "nothing")])

    def _going(self, path: Path) -> Callable[[], None]:
        return self._try(lambda: setattr(self, "_folder", path))

    def _row(self, item: folder.Item) -> ipywidgets.Widget:
        path = item.path
        changed = datetime.fromtimestamp(path.stat().st_mtime).strftime("%Y-%m-%d %H:%M")
        facts = [text(item.sort, "sort"), text(changed, "changed")]
        if self._folder.name == folder.TRASH:
            restore = button("Restore", self._try(lambda: folder.restore(path)))
            return row([text(path.stem, "name"), *facts, restore], "item")

        def moving(move: Callable[[], object]) -> Callable[[], None]:
            def run() -> None:
                move()
                # An editor left open would save the file again under its old name.
                if (
                    self.workspace
                    and self.workspace.path
                    and self.workspace.path.is_relative_to(path)
                ):
                    self.workspace = None
                    set_children(self._opened, [])

            return self._try(run)

        def ask_for_name() -> None:
            name = styled(ipywidgets.Text(path.stem, continuous_update=False), "control", "name")
            name.observe(lambda _: moving(lambda: folder.rename(path, name.value))(), "value")
            set_children(made, [name, button("Cancel", self._show)])

        actions = [
            *(
                [button("Edit", self._try(lambda: self._open(folder.Item(path, "workspace"))))]
                if item.sort == "wizard"
                else []
            ),
            button("Rename", ask_for_name),
            button("Duplicate", self._try(lambda: folder.duplicate(path))),
            button("Discard", moving(lambda: folder.discard(path))),
        ]
        opener = button(path.stem, self._try(lambda: self._open(item)), "name")
        made = row([opener, row(actions, "actions"), *facts], "item")
        return made

    def _open(self, item: folder.Item) -> None:
        if item.sort == "folder":
            self._folder = item.path
            return
        if item.sort == "snapshot":
            self.workspace = Workspace()
            shown = self.workspace.import_snapshot(item.path).widget()
        else:
            self.workspace = Workspace.load(item.path)
            shown = self.workspace.wizard() if item.sort == "wizard" else self.workspace.widget()
        set_children(self._opened, [shown])
