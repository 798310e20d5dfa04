"""What IPython can tell of the cell that is running."""

import ast
import difflib
import functools
import hashlib
import itertools
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from kiteboxes.workspace.boxes import Cell

UNNAMED = "~"
"""The key of a cell that came without an id is this and a digest of its code."""
ALIKE = 0.7
"""The share of their names that two cells must have in common to count as one."""
MOST_ITEMS = 10_000


class RunningCell:
    """One execution of a cell."""

    def __init__(self, result: Any) -> None:
        self.result = result
        self.id: str | None = result.info.cell_id
        self.source: str = result.info.raw_cell
        self._shell = _shell()

    @functools.cached_property
    def _nodes(self) -> list[ast.AST]:
        code = self.source.partition("\n")[2] if self.source.startswith("%%") else self.source
        try:
            return list(ast.walk(ast.parse(self._shell.transform_cell(code))))
        except SyntaxError:
            return []

    @functools.cached_property
    def names(self) -> set[str]:
        """The variables, methods and keywords in its code."""
        fields = ("id", "attr", "arg")
        return {name for node in self._nodes for f in fields if (name := getattr(node, f, None))}

    @functools.cached_property
    def assigned(self) -> set[str]:
        variables = (node for node in self._nodes if isinstance(node, ast.Name))
        return {node.id for node in variables if isinstance(node.ctx, ast.Store)}

    @functools.cached_property
    def record(self) -> Cell:
        digest = hashlib.sha256(self.source.encode(errors="replace")).hexdigest()[:16]
        return Cell(digest, " ".join(sorted(self.names)))

    @property
    def deleted_cells(self) -> list[str]:
        """JupyterLab names the cells that were deleted or merged since it last ran one."""
        kernel = getattr(self._shell, "kernel", None)
        return kernel.get_parent().get("metadata", {}).get("deletedCells", []) if kernel else []

    def variables(self) -> Iterator[tuple[str, object]]:
        """The user's variables, and the items of those that are plain collections."""
        for name, value in list(self._shell.user_ns.items()):
            if not name.startswith("_") and name not in ("In", "Out"):
                items = value.values() if type(value) is dict else value
                is_plain = type(value) in (dict, list, tuple, set)
                for item in itertools.islice(items, MOST_ITEMS) if is_plain else [value]:
                    yield name, item

    def earlier_key(self, cells: Mapping[str, Cell]) -> str | None:
        """The key of the cell that this one used to be, for when one of the two has no id."""
        likeness = {
            key: self._likeness(cell)
            for key, cell in cells.items()
            if not self.id or key.startswith(UNNAMED)
        }
        return max(
            (k for k in likeness if likeness[k] >= ALIKE), key=likeness.__getitem__, default=None
        )

    def contains(self, cell: Cell) -> bool:
        """Whether it has most of the other cell's names, as it does after a merge."""
        names = cell.names.split()
        return len(self.names.intersection(names)) >= ALIKE * len(names)

    def _likeness(self, cell: Cell) -> float:
        if cell.digest == self.record.digest:
            return 2  # The same code beats the same names, which score 1.
        return difflib.SequenceMatcher(None, cell.names.split(), sorted(self.names)).ratio()


def running_cell() -> RunningCell | None:
    """The cell that is running. There is none outside a notebook, in callbacks or in threads."""
    shell = _shell()
    result = shell and shell.displayhook.exec_result
    if not result or threading.current_thread() is not threading.main_thread():
        return None
    return RunningCell(result)


def after_each_cell(callback: Callable[[Any], None]) -> None:
    """The callback gets IPython's result of each cell. Registering it again changes nothing."""
    if shell := _shell():
        shell.events.register("post_run_cell", callback)


def _shell() -> Any:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    is_terminal = hasattr(shell, "pt_app")  # It has no cells to run again.
    return None if is_terminal else shell
