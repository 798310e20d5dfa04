"""Keeping a diagram and its file the same."""

import threading
import warnings
import weakref
from pathlib import Path

import traitlets

from kiteboxes.errors import KiteboxesError, describe
from kiteboxes.workspace import custom
from kiteboxes.workspace.diagram import Diagram
from kiteboxes.workspace.files import ChangedElsewhere, WorkspaceFile


class Saving(traitlets.HasTraits):
    """Saves a diagram to its file, but never over changes that something else has made."""

    revision = traitlets.Int()
    """Goes up whenever `saved`, `problem` or the file may have changed."""

    def __init__(self, diagram: Diagram) -> None:
        super().__init__()
        self.file: WorkspaceFile | None = None
        self.automatic = False
        """Whether each edit is saved."""
        self._error: Exception | None = None
        self._diagram = diagram
        self._lock = threading.RLock()
        diagram.observe(lambda _: self.save_edits(), "revision")
        _all.add(self)

    @property
    def saved(self) -> bool:
        """Whether the file holds exactly the present boxes."""
        return not self._error and not self._unsaved

    @property
    def problem(self) -> str | None:
        """Why saving failed, if it did."""
        return describe(self._error) if self._error else None

    @property
    def conflict(self) -> bool:
        """Whether the problem is that something else has changed the file."""
        return isinstance(self._error, ChangedElsewhere)

    @property
    def _unsaved(self) -> bool:
        return not self.file or self.file.contents != self._diagram.contents

    def save(self, file: WorkspaceFile, overwrite: bool) -> None:
        """Writes to the file, and keeps to that file from then on."""
        with self._lock:
            contents = self._diagram.contents
            try:
                file.write(contents, overwrite)
            except KiteboxesError as error:
                if file is self.file:
                    self._report(error)
                raise
            self.file = file
            if not self._diagram.untrusted & contents.boxes.keys():
                custom.trusted_contents.add(file.digest)
        self._report(None)

    def save_edits(self) -> None:
        """An edit stands even if it cannot be saved, so this warns instead of failing."""
        with self._lock:
            if not (self.automatic and self.file and self._unsaved):
                return
            try:
                self.save(self.file, overwrite=False)
            except KiteboxesError as error:
                if self.conflict:
                    self.file.keep_aside(self._diagram.contents)
                warnings.warn(str(error), stacklevel=1)

    def reload(self, file: WorkspaceFile) -> None:
        """Switches to what the file holds, as an edit."""
        # To avoid a deadlock, the diagram's lock is always taken first.
        with self._diagram.edit(), self._lock:
            self._diagram.replace_all(file.read())
        self._report(None)

    def refresh(self) -> None:
        """Takes in what something else wrote to the file, unless that would lose edits."""
        try:
            with self._lock:
                file = self.file
                changed = file is not None and file.changed
            if not file or not changed:
                if self._error and not self._unsaved:
                    self._report(None)
            elif not file.path.exists():
                raise KiteboxesError(f"{file.path} was moved or deleted. An edit saves it again.")
            else:
                self._catch_up(file)
        except (KiteboxesError, OSError) as error:
            if describe(error) != self.problem:
                self._report(error)

    def _catch_up(self, file: WorkspaceFile) -> None:
        with self._diagram.edit():
            if self._unsaved and (file.contents or self._diagram.boxes):
                raise file.conflict()
            try:
                self.reload(file)
            except KiteboxesError:
                raise file.conflict() from None

    def let_go(self) -> None:
        """Keeps the boxes, but no longer has a file."""
        self.file = None
        self._report(None)

    def _report(self, error: Exception | None) -> None:
        self._error = error
        self.revision += 1

    def _follow(self, path: Path) -> None:
        """Follows a renamed file. It is read again, because the paths in it are relative."""
        assert self.file
        with self._diagram.edit(), self._lock:
            unsaved, trusted = self._unsaved, self._diagram.boxes.keys() - self._diagram.untrusted
            self.file.path = path
            if not unsaved and not self.file.changed:
                self.reload(self.file)
                self._diagram.untrusted -= trusted
        self.revision += 1


_all: weakref.WeakSet[Saving] = weakref.WeakSet()


def moved(old: Path, new: Path | None) -> None:
    """Tells workspaces that a file or folder was renamed or, with None, discarded."""
    for saving in list(_all):
        if saving.file and (inner := path_within(saving.file.path, old)):
            if new:
                saving._follow(new.absolute() / inner)
            else:
                saving.let_go()


def path_within(path: Path, outer: Path) -> Path | None:
    """`path` relative to a folder, `.` if they are the same file, and otherwise None.

    Links are followed except in the last part, since renaming a link leaves its target in place.
    """
    path, outer = (each.parent.resolve() / each.name for each in (path, outer))
    return path.relative_to(outer) if path.is_relative_to(outer) else None


def open_diagrams() -> list[tuple[Path | None, Diagram]]:
    """The file and the diagram of each workspace in this process."""
    return [(saving.file.path if saving.file else None, saving._diagram) for saving in list(_all)]
