"""One visitor's use of a wizard: a private folder, and messages without the server's paths."""

import contextlib
import dataclasses
import os
import re
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from kiteboxes.boxes.declare.context import Untrusted
from kiteboxes.engine import Job
from kiteboxes.errors import BoxError, Cancelled, KiteboxesError, describe
from kiteboxes.io.atomic import draft_folder
from kiteboxes.state import Export
from kiteboxes.workspace.boxes import CUSTOM, Boxes, Wire
from kiteboxes.workspace.custom import find_type
from kiteboxes.workspace.planning import Plan, Planner
from kiteboxes.workspace.workspace import Workspace

UNTRUSTED = (
    "This wizard runs code or opens a connection, and is not trusted. Its author can read it, and "
    "then serve it with `kb.Workspace.load(path, trust=True).wizard()`."
)
_FOLDER_LISTING = re.compile(r"(There is no file '[^']*'\.).*", re.DOTALL)
_URL = re.compile(r"\w[\w+]*://[^\s'\"]*[^\s'\".,:]")
_QUOTED_FOLDERS = re.compile(r"(?<=['\"])(?:[A-Za-z]:\\|/)[^'\"\n]+[/\\]")
_FOLDERS = re.compile(r"(?<![\w.%)])(?:[A-Za-z]:\\|/)(?:[^\s'\"/\\]+[/\\])+")


class Visit:
    """Changes a workspace, which must be a private copy, so that it suits a visitor."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        lifetime = contextlib.ExitStack()
        self.folder = lifetime.enter_context(draft_folder(Path(tempfile.gettempdir()), "uploads"))
        """It is removed by `end` or at exit. If the process is killed, the next visit does that."""
        self.folder.chmod(0o700)
        self.end = weakref.finalize(self, lifetime.close)
        workspace.planner = self._planner(self.folder)

    def export(self, output: Wire, folder: Path, job: Job) -> Path:
        """Writes an export into this empty folder, and returns what it wrote."""
        planner = self._planner(folder)
        with planner.tracing(output.box):
            state = planner.plan(output.box, job).outputs[output.plug]
            assert isinstance(state, Export)
            self._workspace.engine.value(state.receipt, job)
        written = list(folder.glob("[!.]*"))
        return written[0] if len(written) == 1 else folder

    def without_paths(self, message: str) -> str:
        """The message with the names of files, but not where they are or what lies beside them."""
        message = _URL.sub("a remote address", _FOLDER_LISTING.sub(r"\1", message))
        for folder in sorted(self._known_folders(), key=len, reverse=True):  # They may have spaces.
            place = rf"(?<![\w.]){re.escape(folder)}"
            message = re.sub(rf"{place}(?=[:'\",]|\.?(\s|$))", "a folder", message)
            message = re.sub(place + re.escape(os.sep), os.sep + "-" + os.sep, message)
        return _FOLDERS.sub("", _QUOTED_FOLDERS.sub("", message)).replace("In a folder: ", "")

    def _planner(self, outbox: Path) -> Planner:
        return _VisitorPlanner(self._workspace, outbox, self.without_paths)

    def _known_folders(self) -> set[str]:
        paths = [self.folder / "-", Path.cwd() / "-"]

        def note(path: str) -> str:
            paths.append(Path(path))
            return path

        for box in self._workspace.diagram.boxes.values():
            if box.kind.startswith(CUSTOM):
                note(box.kind.removeprefix(CUSTOM))
            declared = find_type(box.kind)
            for name, parameter in declared.parameters.items() if declared else ():
                parameter.kind.map_paths(box.parameters.get(name), note)
        return {str(folder) for path in paths for folder in path.parents[:-1]}


class _VisitorPlanner(Planner):
    """Takes the server's paths out of all errors and notes, which widgets get from a planner."""

    def __init__(
        self, workspace: Workspace, outbox: Path, without_paths: Callable[[str], str]
    ) -> None:
        scope = dataclasses.replace(workspace.planner.scope, outbox=outbox)
        super().__init__(workspace.diagram, workspace.engine, scope)
        self._without_paths = without_paths

    @contextlib.contextmanager
    def tracing(self, box_id: str) -> Iterator[None]:
        try:
            with super().tracing(box_id):
                yield
        except Cancelled:
            raise
        except BoxError as error:
            raise self._error_without_paths(error) from None
        except Exception as error:
            raise KiteboxesError(
                self._error_without_paths(BoxError(box_id, describe(error))).cause
            ) from None

    def _plan(
        self, box_id: str, boxes: Boxes, planned: Mapping[str, Plan], job: Job | None, trusted: bool
    ) -> Plan:
        plan = super()._plan(box_id, boxes, planned, job, trusted)
        if plan is not self._latest.get(box_id):
            plan.context.notes = [self._without_paths(note) for note in plan.context.notes]
            if isinstance(plan.failure, Untrusted):
                plan.error = BoxError(box_id, UNTRUSTED)
            elif plan.error:
                plan.error = self._error_without_paths(plan.error)
        return plan

    def _error_without_paths(self, error: BoxError) -> BoxError:
        return BoxError(error.box_id, self._without_paths(error.cause))
