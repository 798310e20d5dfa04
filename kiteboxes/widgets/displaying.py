"""Displaying a widget in a cell, with a still picture for readers who have no kernel."""

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display

from kiteboxes.widgets.building_blocks import close_tree

SETTLE_SECONDS = 1.0

_shown: dict[str, list[tuple[int, ipywidgets.Widget]]] = defaultdict(list)


class Pictured(ipywidgets.VBox):
    """A widget that keeps a picture of itself in an output of its own, hidden while it is live."""

    still: DisplayHandle | None = None
    _subject: object = None
    _timer: threading.Timer | None = None

    def picture_changed(self, subject: object, draw: Callable[[], str]) -> None:
        """Replaces the picture with the SVG from `draw`, once `subject` has stopped changing."""
        if subject is self._subject:
            return
        self._subject = subject
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(SETTLE_SECONDS, self._publish, [draw])
        self._timer.daemon = True
        self._timer.start()

    def _publish(self, draw: Callable[[], str]) -> None:
        if self.still and self.comm:
            self.still.update({"image/svg+xml": draw()}, raw=True)


def show(widget: Pictured, text: str) -> None:
    """Displays the widget, and closes those that an earlier run of the same cell displayed."""
    shell: Any = get_ipython()
    if not hasattr(shell, "kernel"):
        close_tree(widget)
        print(text)
        return
    if cell := shell.kernel.get_parent().get("metadata", {}).get("cellId"):
        for run, old in _shown[cell]:
            if run != shell.execution_count:
                close_tree(old)
        _shown[cell] = [
            (r, w) for r, w in [*_shown[cell], (shell.execution_count, widget)] if w.comm
        ]
    display({**widget._repr_mimebundle_(), "text/plain": text}, raw=True)
    widget.still = display({"text/plain": ""}, raw=True, display_id=True)
