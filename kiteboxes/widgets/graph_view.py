"""The graph view: an empty ipycytoscape widget, and a small one beside it that feeds it in bulk."""

from collections.abc import Sequence
from typing import Any

import ipywidgets
import polars as pl
import traitlets

from kiteboxes.boxes.filter_language import quoted
from kiteboxes.engine import Job
from kiteboxes.widgets import pictures
from kiteboxes.widgets.pages import Page, Source
from kiteboxes.widgets.parts import Drawn, styled
from kiteboxes.widgets.scene import Scene, build_scene
from kiteboxes.widgets.values import show_value
from kiteboxes.workspace.boxes import Wire
from kiteboxes.workspace.diagram import Diagram

EXPLORABLE = "graph_visualization"


class GraphView(Page, ipywidgets.VBox):
    def __init__(self) -> None:
        from ipycytoscape import CytoscapeWidget  # It imports pandas and NetworkX.

        self.feed = _Feed(self)
        self.scene: Scene | None = None
        canvas = CytoscapeWidget(
            cytoscape_layout={"name": "preset", "fit": False},
            cytoscape_style=[],
            auto_unselectify=False,
            box_selection_enabled=True,
        )
        super().__init__([canvas, styled(self.feed, "overlay")])
        styled(self, "view")

    def fetch(self, source: Source, job: Job) -> Scene:
        return build_scene(source.state, source.engine, job)

    def draw(self, data: Scene) -> None:
        box = self.source.monitor.workspace.diagram[self.source.box_id]
        explorable = box.kind == EXPLORABLE
        self.scene = data
        self.feed.scene = data.as_json() | {
            "search": box.parameters.get("search", "") if explorable else None,
            "canKeep": explorable and not self.source.scratch,
            "canReset": bool({"pinned", "expanded"} & box.parameters.keys()),
        }

    def selected_vertices(self) -> pl.DataFrame:
        view = self.source.state
        keys, details = self.source.engine.frames([view.vertices.select(["key"]), view.details])
        return details.filter(keys["key"].is_in(self.feed.selection))


class _Feed(Drawn):
    """Draws into the cytoscape instance, and turns gestures there into edits of the view's box."""

    module = "view"

    scene = traitlets.Dict().tag(sync=True)
    selection = traitlets.List(traitlets.Unicode()).tag(sync=True)
    """The keys of the selected vertices."""

    def __init__(self, view: GraphView) -> None:
        super().__init__()
        self._view = view

    @property
    def _diagram(self) -> Diagram:
        return self._view.source.monitor.workspace.diagram

    def _change(self, **parameters: Any) -> None:
        self._diagram.set(self._view.source.box_id, parameters)

    def _parameter(self, name: str, default: Any) -> Any:
        return self._diagram[self._view.source.box_id].parameters.get(name, default)

    def on_search(self, text: str) -> None:
        self._change(search=text or None, expanded=None)

    def on_expand(self, key: str) -> None:
        self._change(expanded=list(dict.fromkeys([*self._parameter("expanded", []), key])))

    def on_pin(self, places: dict[str, Sequence[float]]) -> None:
        self._change(pinned=self._parameter("pinned", {}) | places)

    def on_reset(self) -> None:
        self._change(pinned=None, expanded=None)

    def on_details(self, index: int) -> None:
        source = self._view.source

        def row(job: Job) -> list[tuple[str, str | None]]:
            details = source.engine.frame(source.state.details, job)
            values = details.row(index, named=True) if details.width else {}
            return [(name, show_value(value)) for name, value in values.items()]

        source.monitor.start(
            source.box_id,
            row,
            lambda rows: self.send({"type": "details", "index": index, "rows": rows}),
        )

    def on_keep(self) -> None:
        """Adds a filter box for the selected vertices, beside the view's box."""
        source = self._view.source
        wire = self._diagram[source.box_id].inputs["graph"]
        name = source.state.titles.get("key", "vertex_number")
        values = ",".join(map(quoted, self.selection))
        same_part = {"apply_to_graph": self._parameter("apply_to_graph", None)}
        with self._diagram.edit():
            if "key" not in source.state.titles:
                numbered = self._diagram.add(
                    "expose_internal_vertex_id", {"graph": wire}, {"name": name, **same_part}
                )
                wire = Wire(numbered, "graph")
            added = self._diagram.add(
                "filter_by_attributes", {"graph": wire}, {"vertex": {name: values}, **same_part}
            )
        self.say(f"Added the box {added}.")

    def on_export(self, format: str) -> None:
        assert self._view.scene
        draw = pictures.graph_html if format == "html" else pictures.graph_svg
        name = f"{self._view.source.box_id}.{format}"
        self.send({"type": "file", "name": name, "format": format, "text": draw(self._view.scene)})
