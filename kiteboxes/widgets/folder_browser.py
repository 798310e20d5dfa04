"""The browser for a folder of workspaces, wizards and snapshots."""

import contextlib
import html
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import ipywidgets
import traitlets

from kiteboxes.errors import KiteboxesError, describe
from kiteboxes.widgets.building_blocks import (
    Drawn,
    Theme,
    button,
    column,
    row,
    set_children,
    styled,
    text,
)
from kiteboxes.workspace import Workspace, custom, custom_uses, folder


class Browser(ipywidgets.VBox):
    """Lists a folder. Open, rename, duplicate and discard what is in it, or start a workspace.

    Args:
        path: The folder to start in.
    """

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        self.workspace: Workspace | None = None
        """The one that is open."""
        self._top = self._folder = Path(path).expanduser().resolve()
        self._crumbs, self._list = row([], "tabs"), column([], "items")
        name = ipywidgets.Text(placeholder="Name", continuous_update=False)
        self._name = styled(name, "control", "new-name")
        self._tools = row(
            [
                self._name,
                self._action("New workspace", self._new_workspace, "primary"),
                self._action("New folder", self._new_folder),
                self._action("Trash", lambda: self._enter(self._folder / folder.TRASH)),
            ],
            "tools",
        )
        self._problem, self._news = text("", "problem"), text("", "news")
        self._opened = column([], "opened")
        refresh = self._action("Refresh", lambda: None)
        head = row([self._crumbs, self._tools, refresh], "panel-head")
        listing = column([Theme(), head, self._problem, self._news, self._list], "root", "browser")
        super().__init__([listing, self._opened])
        self.refresh()

    def refresh(self) -> None:
        """Lists the folder again. Every action does so too."""
        while self._folder != self._top and not (self._in_trash or self._folder.is_dir()):
            self._folder = self._folder.parent
        inner = self._folder.relative_to(self._top).parts
        crumbs = [self._top.joinpath(*inner[:depth]) for depth in range(len(inner) + 1)]
        set_children(self._crumbs, map(self._crumb, crumbs))
        self._tools.layout.display = "none" if self._in_trash else None
        rows = [self._row(item) for item in folder.items(self._folder)]
        set_children(self._list, rows or [text("Nothing here.", "nothing")])

    @property
    def _in_trash(self) -> bool:
        return self._folder.name == folder.TRASH

    def _attempt(self, action: Callable[[], object]) -> None:
        """An action may return a sentence about what it did."""
        self._problem.value = self._news.value = ""
        try:
            if isinstance(news := action(), str):
                self._news.value = html.escape(news)
        except (KiteboxesError, OSError) as error:
            self._problem.value = html.escape(describe(error))
        self.refresh()

    def _action(self, label: str, action: Callable[[], object], *classes: str) -> ipywidgets.Button:
        return button(label, lambda: self._attempt(action), *classes)

    def _crumb(self, path: Path) -> ipywidgets.Button:
        label = "Trash" if path.name == folder.TRASH else path.name or "/"
        return self._action(label, lambda: self._enter(path), "crumb")

    def _enter(self, path: Path) -> None:
        self._folder = path

    def _row(self, item: folder.Item) -> ipywidgets.Widget:
        path, name, changed = item.path, folder.name_of(item.path), ""
        with contextlib.suppress(OSError):
            changed = datetime.fromtimestamp(path.stat().st_mtime).strftime("%Y-%m-%d %H:%M")
        sort = text(item.sort, "sort", *["unreadable"] * bool(item.problem))
        facts = [sort, text(changed, "changed")]
        if self._in_trash:
            restore = self._action("Restore", lambda: folder.restore(path))
            return row([text(name, "name"), *facts, restore], "item")
        actions = [
            button("Rename", lambda: set_children(made, self._renaming(path))),
            self._action("Duplicate", lambda: folder.duplicate(path)),
            self._action("Discard", lambda: self._discard(path)),
        ]
        if item.sort == "wizard":
            actions.insert(0, self._action("Edit", lambda: self._edit(path)))
        opener = self._action(name, lambda: self._open(path), "name")
        made = row([opener, row(actions, "actions"), *facts], "item")
        return made

    def _renaming(self, path: Path) -> list[ipywidgets.Widget]:
        def rename(name: str) -> None:
            self._attempt(lambda: self._rename(path, name))

        return [_NameField(folder.name_of(path), rename, self.refresh)]

    def _rename(self, path: Path, name: str) -> str:
        renamed = folder.rename(path, name)
        updated, failed = (
            custom_uses.follow(path, renamed, self._top) if renamed != path else ([], [])
        )
        if failed:
            raise KiteboxesError(f"Its uses in {', '.join(failed)} could not be updated.")
        if updated or renamed.parent.name == custom.FOLDER:
            done = f"Its uses in {', '.join(updated)} were updated. " if updated else ""
            return f"{done}Code, and workspaces outside {self._top.name}, still need the new name."
        return ""

    def _discard(self, path: Path) -> str:
        if self.workspace and self.workspace.path and self.workspace.path.is_relative_to(path):
            self._present(None)
        users = ", ".join(custom_uses.users_of(path, self._top))
        folder.discard(path)
        return users and f"It is used in {users}, which will fail until you restore it from Trash."

    def _new_workspace(self) -> None:
        Workspace().save(path := folder.named(self._folder, self._name.value, ".json"))
        self._name.value = ""
        self._edit(path)

    def _new_folder(self) -> None:
        folder.named(self._folder, self._name.value, "").mkdir()
        self._name.value = ""

    def _open(self, path: Path) -> str | None:
        item = folder.item_at(path)
        if not item or item.problem:
            raise KiteboxesError(item.problem if item else f"{path.name} is no longer there.")
        match item.sort:
            case "folder":
                self._enter(path)
            case "snapshot":
                workspace = Workspace()
                self._present(workspace, workspace.import_snapshot(path).widget)
            case "wizard":
                workspace = Workspace.open(path)
                self._present(workspace, workspace.wizard)
            case "LynxKite":
                target = folder.free_path(path.parent, folder.name_of(path), ".json")
                Workspace.from_lynxkite(path).save(target)
                self._edit(target)
                return f"{path.name} was translated to {target.name}."
            case _:
                self._edit(path)
        return None

    def _edit(self, path: Path) -> None:
        workspace = Workspace.open(path)
        self._present(workspace, workspace.widget)

    def _present(
        self, workspace: Workspace | None, widget: Callable[[], ipywidgets.Widget] | None = None
    ) -> None:
        """Takes the place of what is open, unless that has edits which could not be saved."""
        left = self.workspace
        if left and left is not workspace and left.saving.problem and left.diagram.can_undo:
            raise KiteboxesError(f"Save the open workspace first. {left.saving.problem}")
        set_children(self._opened, [widget()] if widget else [])
        self.workspace = workspace


class _NameField(Drawn):
    """Only Enter and its button rename. Leaving the field, as for Cancel, does not."""

    module = "rename"

    name = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, name: str, rename: Callable[[str], None], cancel: Callable[[], None]
    ) -> None:
        super().__init__(name=name)
        self._rename, self._cancel = rename, cancel

    def on_rename(self, name: str) -> None:
        self._rename(name)

    def on_cancel(self) -> None:
        self._cancel()
