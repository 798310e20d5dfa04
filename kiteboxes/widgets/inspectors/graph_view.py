"""The graph view: an empty ipycytoscape widget, and a small one beside it that feeds it in bulk."""

from collections.abc import Sequence
from typing import Any

import ipywidgets
import polars as pl
import traitlets

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.filter_language import filter_expression, quoted
from kiteboxes.boxes.visualization.search import best_matches
from kiteboxes.engine import Job
from kiteboxes.errors import KiteboxesError
from kiteboxes.widgets.building_blocks import Drawn, styled
from kiteboxes.widgets.drawing import pictures
from kiteboxes.widgets.drawing.scene import Scene, build_scene, identities
from kiteboxes.widgets.inspectors.pages import Page, Source
from kiteboxes.widgets.value_text import show_value
from kiteboxes.workspace.diagram import Diagram

EXPLORABLE, FILTER = "graph_visualization", "filter_by_attributes"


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
        self.feed.key_name = self.source.state.titles.get("key")
        self.feed.scene = data.as_json() | {
            "search": box.parameters.get("search", "") if explorable else None,
            "canKeep": explorable and not self.source.scratch,
            "canReset": bool({"pinned", "expanded"} & box.parameters.keys()),
        }

    def selected_vertices(self) -> pl.DataFrame:
        view = self.source.state
        keys, details = self.source.engine.frames([view.vertices.select(["key"]), view.details])
        return details.filter(identities(view, keys["key"])["handle"].is_in(self.feed.selection))


class _Feed(Drawn):
    """Draws into the cytoscape instance, and turns gestures there into edits of the view's box."""

    module = "view"

    scene = traitlets.Dict().tag(sync=True)
    selection = traitlets.List(traitlets.Unicode()).tag(sync=True)
    """The handles of the selected vertices."""

    def __init__(self, view: GraphView) -> None:
        super().__init__()
        self._view = view
        self._searching = Job()
        self.key_name: str | None = None
        """The key of the graph that is drawn."""

    @property
    def _diagram(self) -> Diagram:
        return self._view.source.monitor.workspace.diagram

    def _change(self, **parameters: Any) -> None:
        self._diagram.set(self._view.source.box_id, parameters)

    def _parameter(self, name: str, default: Any) -> Any:
        return self._diagram[self._view.source.box_id].parameters.get(name, default)

    def _keys(self, handles: Sequence[str]) -> dict[str, str]:
        """The keys of these vertices, by handle. It is an error if one cannot be remembered."""
        assert self._view.scene
        if self.key_name is None:
            raise KiteboxesError(
                "A view remembers vertices by the graph's key, and this graph has none that is a "
                "number, a text or a time. Add Set vertex key before the view."
            )
        chosen = self._view.scene.vertices.filter(pl.col("handle").is_in(handles))
        if chosen["key"].has_nulls():
            raise KiteboxesError(
                f"The key {self.key_name!r} is empty or repeated here, so the view cannot remember "
                "this vertex. Add Set vertex key before the view, with a unique attribute."
            )
        return dict(chosen["handle", "key"].rows())

    def _remember(self, pinned: dict[str, Sequence[float]], expanded: list[str]) -> None:
        """Adds to what the box remembers. What it has under another key is dropped."""
        if self._parameter("remembered_by", self.key_name) == self.key_name:
            pinned = self._parameter("pinned", {}) | pinned
            expanded = list(dict.fromkeys([*self._parameter("expanded", []), *expanded]))
        self._change(pinned=pinned or None, expanded=expanded or None, remembered_by=self.key_name)

    def on_search(self, text: str) -> None:
        """Changes the box only if something matches, so that otherwise the view stays put."""
        source, text = self._view.source, text.strip()
        self._searching.cancel()
        if text == self._parameter("search", ""):
            return
        if not text:
            return self._change(search=None, expanded=None)

        def count(job: Job) -> int:
            columns, among = source.state.searched
            return source.engine.count(ops.select(best_matches(columns, text, among)).rows, job)

        def show(matches: int) -> None:
            if matches:
                self._change(search=text, expanded=None)
            else:
                self.say(f"No vertex matches “{text}”.")

        def failed(message: str) -> None:
            if not job.cancelled:
                self.say(message)

        job = self._searching = source.monitor.start(source.box_id, count, show, failed)

    def on_expand(self, handle: str) -> None:
        self._remember({}, list(self._keys([handle]).values()))

    def on_pin(self, places: dict[str, Sequence[float]]) -> None:
        try:
            keys = self._keys(list(places))
        except KiteboxesError:
            self.send({"type": "put back"})
            raise
        self._remember({key: places[handle] for handle, key in keys.items()}, [])

    def on_reset(self) -> None:
        self._change(pinned=None, expanded=None, remembered_by=None)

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
        """Adds a filter box for the selected vertices, unless it is there already."""
        source, keys = self._view.source, self._keys(self.selection)
        if not keys:
            return
        wanted = ",".join(map(quoted, keys.values()))
        filter_expression(wanted, pl.String())  # It refuses a filter that is too long.
        inputs = {"graph": self._diagram[source.box_id].inputs["graph"]}
        parameters = {"vertex": {self.key_name: wanted}}
        if part := self._parameter("apply_to_graph", None):
            parameters["apply_to_graph"] = part
        for box in self._diagram.boxes.values():
            if (box.kind, box.inputs, box.parameters) == (FILTER, inputs, parameters):
                return self.say(f"The box {box.id} filters to these vertices.")
        self.say(f"Added the box {self._diagram.add(FILTER, inputs, parameters)}.")

    def on_export(self, format: str) -> None:
        assert self._view.scene
        draw = pictures.graph_html if format == "html" else pictures.graph_svg
        name = f"{self._view.source.box_id}.{format}"
        self.send({"type": "file", "name": name, "format": format, "text": draw(self._view.scene)})
