"""Clearing away the boxes that an earlier version of a notebook cell made."""

import sys
import weakref
from collections.abc import Iterable
from typing import Any

from kiteboxes.workspace import claims
from kiteboxes.workspace.boxes import Box
from kiteboxes.workspace.diagram import Diagram


class CellBoxes:
    """When an edited cell has run again, removes those of its boxes that nothing can miss.

    A box stays if the cell made it again, a variable still has a handle on it, another box is
    wired to it, or it was changed on the canvas. Undo brings a removed one back.
    """

    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._by_cell: dict[str, dict[str, Box]] = {}
        self._this_run: dict[str, Box] = {}
        _all.add(self)

    def made(self, box: Box, new: bool) -> None:
        """Notes that the running cell asked for this box."""
        if _listen() and (new or any(box.id in boxes for boxes in self._by_cell.values())):
            self._this_run[box.id] = box

    def follow_code(self, box_id: str | None, name: str | None) -> None:
        with self._diagram.edit():
            for each in [box_id] if box_id else self._diagram.boxes:
                for override in claims.overrides(self._diagram, each):
                    if name in (None, override.name) and not override.is_wire:
                        self._diagram.set(each, {override.name: override.code})

    def cell_ended(self, cell_id: str | None, succeeded: bool) -> None:
        made, self._this_run = self._this_run, {}
        if cell_id is None:
            return
        earlier = self._by_cell.pop(cell_id, {})
        wanted = {*made, *(i for boxes in self._by_cell.values() for i in boxes)}
        if succeeded:
            with self._diagram.edit():
                self._remove(
                    reversed(earlier.values()), wanted | {h.box_id for h in self._diagram.handles}
                )
        self._by_cell[cell_id] = {
            i: b for i, b in (earlier | made).items() if i in self._diagram.boxes
        }

    def _remove(self, candidates: Iterable[Box], wanted: set[str]) -> None:
        for box in candidates:
            boxes = self._diagram.boxes
            now = boxes.get(box.id)
            untouched = now and (now.parameters, now.inputs) == (box.parameters, box.inputs)
            feeds = any(wire.box == box.id for b in boxes.values() for wire in b.inputs.values())
            if untouched and not feeds and box.id not in wanted:
                self._diagram.remove(box.id)


_all: weakref.WeakSet[CellBoxes] = weakref.WeakSet()


def _listen() -> bool:
    """Whether this is IPython. If so, it will report the end of each cell."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if shell:
        shell.events.register("post_run_cell", _cell_ended)
    return bool(shell)


def _cell_ended(result: Any) -> None:
    for cells in list(_all):
        cells.cell_ended(result and result.info.cell_id, bool(result and result.success))
