"""What a tab of an inspector is, and the simplest ones: a chart, a page, an export."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ipywidgets

from kiteboxes.engine import Engine, Job
from kiteboxes.state.vega_lite import MIME_TYPE, vega_lite
from kiteboxes.widgets.monitor import Monitor
from kiteboxes.widgets.parts import button, styled, text


@dataclass(frozen=True)
class Source:
    """The output that a page shows."""

    monitor: Monitor
    box_id: str
    plug: str
    state: Any
    reload: Callable[[], None]
    """Call this after the page's own settings have changed."""
    scratch: bool
    """The box is an instrument's, and not on the canvas."""

    @property
    def engine(self) -> Engine:
        return self.monitor.workspace.engine


class Page:
    source: Source

    def fetch(self, source: Source, job: Job) -> Any:
        """Computes what `draw` needs. It runs on a thread, and must not change the widget."""
        raise NotImplementedError

    def draw(self, data: Any) -> None:
        raise NotImplementedError


class PlotPage(Page, ipywidgets.Output):
    def fetch(self, source: Source, job: Job) -> Any:
        return vega_lite(source.state, source.engine.frame(source.state.data, job))

    def draw(self, data: Any) -> None:
        styled(self, "plot")
        self.outputs = ({"output_type": "display_data", "data": {MIME_TYPE: data}, "metadata": {}},)


class HtmlPage(Page, ipywidgets.HTML):
    def fetch(self, source: Source, job: Job) -> Any:
        return source.engine.value(source.state.content, job)

    def draw(self, data: str) -> None:
        # The page may have the user's data in it, so it gets no way to reach the notebook.
        page = html.escape(data)
        self.value = f'<iframe class="kb-page" sandbox="allow-scripts" srcdoc="{page}"></iframe>'


class ExportPage(Page, ipywidgets.VBox):
    """Writes when its button is pressed, and at no other time."""

    def __init__(self) -> None:
        self._asked: list[object] = []
        self._text = text("")
        super().__init__([self._text, button("Write now", self._write, "primary")])
        styled(self, "export")

    def _write(self) -> None:
        self._asked = [self.source.state]
        self.source.reload()

    def fetch(self, source: Source, job: Job) -> Any:
        asked, self._asked = self._asked, []
        if source.state in asked:
            return source.engine.value(source.state.receipt, job)
        return f"This box writes to {source.state.destination}."

    def draw(self, data: str) -> None:
        self._text.value = html.escape(data)
