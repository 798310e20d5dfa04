"""The edits that code makes. In a notebook cell, only what changed since its last run applies."""

import contextlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from kiteboxes.workspace.boxes import CUSTOM, Claim, id_stem, upstream
from kiteboxes.workspace.cells import claims, notebook
from kiteboxes.workspace.cells.applying import Applier
from kiteboxes.workspace.cells.notebook import RunningCell
from kiteboxes.workspace.cells.recording import Action, History
from kiteboxes.workspace.cells.rerun import Rerun
from kiteboxes.workspace.diagram import Diagram, Snapshot

MOST_MENTIONS = 4

Check = Callable[[Snapshot, str], None]


class Calls:
    """Applies Python calls to a diagram. Outside a notebook cell, each does just what it says."""

    def __init__(self, workspace: object, diagram: Diagram) -> None:
        self._workspace = weakref.ref(workspace)
        self.applier = Applier(diagram)
        self._diagram = diagram
        self._history = History()
        self._runs: list[Rerun] = []
        _all.add(self)
        notebook.after_each_cell(_cell_ended)

    def do(self, action: Action, call: Claim, check: Check | None = None) -> str:
        """Applies a call and returns its box. If the call or `check` fails, nothing has happened.

        `check` may wait for a slow source. So it gets a rehearsal of the edit, and the diagram
        stays open to other edits until it has passed.
        """
        diagram, run = self._diagram, self._run()
        apply = run.step if run else self._apply
        call = run.prepare(action, call) if run else call
        if check:
            with diagram.rehearsal(), run.forgetting() if run else contextlib.nullcontext():
                box_id = apply(action, call)
                rehearsed, is_excused = diagram.snapshot(), self._canvas_may_be_to_blame(box_id)
            if not is_excused and box_id in rehearsed.contents.boxes:
                check(rehearsed, box_id)
        with diagram.edit():
            return apply(action, call)

    def _apply(self, action: Action, call: Claim) -> str:
        diagram, box_id = self._diagram, call.box
        if action == "remove":
            diagram.remove(box_id)
        elif action == "set":
            diagram.set(box_id, call.parameters)
            for plug, wire in call.inputs.items():
                diagram.wire(wire, box_id, plug)
        elif action == "declare" and (declared := claims.named(diagram.boxes, call)):
            box_id = declared[0]
        elif action == "call" and (twins := claims.twins(diagram.boxes, call)):
            diagram.untrusted.discard(box_id := twins[0])  # The user has just written it.
        else:
            box_id = diagram.add(call.kind, call.inputs, call.parameters)
        return box_id

    @property
    def is_repeating(self) -> bool:
        """Whether a cell is running again whose code has not changed."""
        run = self._run()
        return bool(run and not run.edited)

    def extracted(self, box_ids: Sequence[str], name: str) -> str | None:
        """The custom box that an earlier run of the cell put in the place of these boxes."""
        run, boxes = self._run(), self._diagram.boxes
        if not run or not boxes.keys().isdisjoint(box_ids):
            return None
        run.extracted.update(box_ids)
        customs = (box for box in boxes.values() if box.kind.startswith(CUSTOM))
        return next(
            (box.id for box in customs if _letters(id_stem(box.kind)) == _letters(name)), None
        )

    def _canvas_may_be_to_blame(self, box_id: str) -> bool:
        """Whether the call is unchanged, and an error of its box may come from the canvas."""
        diagram, run = self._diagram, self._run()
        if not run or run.said_anew:
            return False
        return box_id not in diagram.boxes or any(
            claims.overrides(diagram, i) or not claims.maker(diagram.claims, i)
            for i in upstream(diagram.boxes, [box_id])
        )

    def _run(self) -> Rerun | None:
        if not (cell := notebook.running_cell()):
            return None
        notebook.after_each_cell(_cell_ended)
        if not self._runs or self._runs[-1].cell.result is not cell.result:
            self._runs.append(self._start(cell))
        return self._runs[-1]

    def _start(self, cell: RunningCell) -> Rerun:
        diagram, history = self._diagram, self._history
        waiting = {key: known for key, known in diagram.cells.items() if key not in history.ran}
        key = cell.id or notebook.UNNAMED + cell.record.digest
        self._note_deleted(cell)
        merged = {k for k, c in diagram.cells.items() if k in history.deleted and cell.contains(c)}
        if key not in diagram.cells and (earlier := cell.earlier_key(waiting)):
            merged.add(earlier)
            if not cell.id and not earlier.startswith(notebook.UNNAMED):
                key = earlier
        with diagram.edit():
            diagram.claims = tuple(
                replace(claim, cell=key) if claim.cell in merged else claim
                for claim in diagram.claims
            )
            diagram.cells = {key if k in merged else k: c for k, c in diagram.cells.items()}
        history.ran.add(key)
        history.deleted.discard(key)
        return Rerun(diagram, self.applier, history, cell, key)

    def _note_deleted(self, cell: RunningCell) -> None:
        self._history.deleted |= set(cell.deleted_cells) - {cell.id}
        self._history.ran -= self._history.deleted

    def _end(self, cell: RunningCell, any_calls: bool) -> None:
        self._note_deleted(cell)
        names = [name for name, value in cell.variables() if value is self._workspace()]
        known = self._diagram.cells.get(cell.id or "")
        # An edit may have removed all of the cell's calls. If it called another workspace, then
        # this one was replaced by a new one, and is left alone.
        if names and known and known != cell.record and not any_calls:
            self._runs.append(self._start(cell))
        while self._runs:
            run = self._runs.pop()
            kept = run.finish(cell.result.success)
            if line := self._report(run, kept, names[0] if names else "ws"):
                print(line)

    def _report(self, run: Rerun, kept: list[str], name: str) -> str:
        diagram = self._diagram
        box_ids = run.repeated
        overridden = [f"{i} is deleted" for i in box_ids if i not in diagram.boxes]
        overridden += [f"in {i}, {o.text}" for i in box_ids for o in claims.overrides(diagram, i)]
        by_others = [
            f"{setting.name} of {i}"
            for i in box_ids
            for setting in claims.set_by_others(diagram.claims, i, run.key)
        ]
        sentences = [
            overridden and f"The canvas overrides this cell: {_some(overridden)}.",
            overridden and f"`{name}.follow_code()` goes back to the code.",
            by_others and f"Another cell has set {_some(by_others)}.",
            kept and f"No longer in this cell, but kept for the work on the canvas: {_some(kept)}.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _some(items: list[str]) -> str:
    more = len(items) - MOST_MENTIONS
    return "; ".join(items[:MOST_MENTIONS]) + (f"; and {more} more" if more > 0 else "")


_all: weakref.WeakSet[Calls] = weakref.WeakSet()


def _cell_ended(result: Any) -> None:
    if result:
        cell, any_calls = RunningCell(result), any(calls._runs for calls in _all)
        for calls in [calls for calls in _all if calls._runs or calls._diagram.claims]:
            calls._end(cell, any_calls)
