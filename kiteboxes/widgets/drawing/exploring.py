"""What the selection opens: a vertex's edges by type, or the path between two vertices.

Both are of the whole graph, whichever part the view shows. They leave nothing in the caches but
the graph's adjacency.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.directions import lower_first
from kiteboxes.boxes.visualization.expanding import MOST_ALONG
from kiteboxes.engine import Engine, Job
from kiteboxes.engine.lookups import rows_where
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency
from kiteboxes.kernels.graph.fewest_hops import fewest_hops
from kiteboxes.kernels.graph.network import Rules
from kiteboxes.metagraph import EdgeBundle, Positions, Table
from kiteboxes.operations.adjacency import csr
from kiteboxes.runtime.compiled import read_only
from kiteboxes.state import View
from kiteboxes.state.view import Whole
from kiteboxes.widgets.drawing import captions
from kiteboxes.widgets.drawing.description import Camera
from kiteboxes.widgets.drawing.identities import rows_of
from kiteboxes.widgets.value_text import show_value

MOST_NEIGHBORS, MOST_ON_PATH = 100, 500
"""The vertices that are marked."""
MOST_LISTED = 50
LONGEST_NAME = 40

_SRC, _DST, _ROW = pl.col("src"), pl.col("dst"), pl.col("row")
_NO_EDGES = pl.DataFrame(schema={"src": pl.Int64, "dst": pl.Int64})
_IS_MISSING = _ROW.is_null() & pl.col("placed")


class Marks(NamedTuple):
    """The edges that stand out, between rows of the view's vertices."""

    edges: pl.DataFrame = _NO_EDGES
    caption: str = ""
    is_path: bool = False
    is_whole: bool = True
    """False if the path leaves the view."""

    @property
    def rows(self) -> list[int]:
        return pl.concat([self.edges["src"], self.edges["dst"]]).unique().sort().to_list()


class Path(NamedTuple):
    vertices: pl.DataFrame
    """The first `MOST_ON_PATH`. `forward` says whether the edge to the next one points at it."""
    summary: str


class Explorer:
    def __init__(self, view: View, engine: Engine) -> None:
        self._view, self._engine, self._whole = view, engine, view.whole or _itself(view)
        self.is_directed = self._whole.directed
        self._path: tuple[list[int], Path] | None = None
        self._own: tuple[int, pl.DataFrame] | None = None
        """The latest answers are kept, since each pan asks again."""

    def marks(self, camera: Camera | None, job: Job) -> Marks:
        if not camera or self._view.layout == "grid":
            return Marks()
        if len(camera.selection) == 2 and len(rows := self._rows(camera.selection, job)) == 2:
            path = self._path_between(rows, job)
            here, there = _ROW, _ROW.shift(-1)
            steps = path.vertices.select(
                src=pl.when("forward").then(here).otherwise(there),
                dst=pl.when("forward").then(there).otherwise(here),
            )
            return Marks(
                steps.drop_nulls(), path.summary, True, not path.vertices["row"].has_nulls()
            )
        if camera.along and len(rows := self._rows(camera.selection, job)) == 1:
            is_chosen = pl.any_horizontal(
                pl.col("type").eq_missing(kind) & (pl.col("direction") == direction)
                for kind, direction in camera.along
            )
            chosen = self._own_edges(rows[0], job).filter(is_chosen)
            ranked = chosen.drop_nulls("row").sort("degree", "row", descending=[True, False])
            top = ranked["row"].unique(maintain_order=True).head(MOST_NEIGHBORS)
            is_in = pl.col("direction") == "in"
            edges = ranked.filter(_ROW.is_in(top.implode())).select(
                src=pl.when(is_in).then(_ROW).otherwise(rows[0]),
                dst=pl.when(is_in).then(rows[0]).otherwise(_ROW),
            )
            neighbors = captions.part(len(top), chosen["other"].n_unique(), "neighbors")
            return Marks(edges.unique(maintain_order=True), f"{neighbors} marked")
        return Marks()

    def card(self, selection: Sequence[str], job: Job) -> dict[str, Any] | None:
        """What to show beside the drawing, as `Card` in `frontend/src/view/card.ts` has it."""
        rows = self._rows(selection, job) if len(selection) <= 2 else []
        is_grid = self._view.layout == "grid"
        if len(rows) == 2 and not is_grid:
            path = self._path_between(rows, job)
            listed = path.vertices.select("name", "forward", outside=_ROW.is_null())
            return {
                "title": path.summary,
                "path": listed.head(MOST_LISTED).to_dicts(),
                "isCut": listed.height > MOST_LISTED,
                "isDirected": self._whole.directed,
                "missing": path.vertices.filter(_IS_MISSING)["key"].drop_nulls().to_list(),
            }
        if len(rows) != 1:
            return None
        if is_grid:
            return {"title": "Bucket", "attributes": self.attributes(rows[0], job)}
        groups = (
            self._own_edges(rows[0], job)
            .group_by("type", "direction")
            .agg(pl.col("count").sum(), missing=pl.col("other").filter(_IS_MISSING).n_unique())
            .sort("count", "type", "direction", descending=[True, False, True])
        )
        return {
            "title": self._described(self._origins(rows, job), job)["name"][0],
            "attributes": self.attributes(rows[0], job),
            "groups": groups.head(MOST_LISTED).to_dicts(),
            "isCut": groups.height > MOST_LISTED,
            "isTyped": "type" in self._whole.edges.columns,
            "atOnce": MOST_ALONG,
        }

    def attributes(self, row: int, job: Job) -> list[tuple[str, str | None]]:
        details = self._engine.rows(self._view.details, [row], job)
        values = details.row(0, named=True) if details.width else {}
        return [(name, show_value(value)) for name, value in values.items()]

    def _rows(self, selection: Sequence[str], job: Job) -> list[int]:
        return rows_of(self._view, selection, self._engine, job)

    def _origins(self, rows: list[int], job: Job) -> list[int]:
        return self._engine.rows(Table.of(at=self._whole.origin), rows, job)["at"].to_list()

    def _described(self, origins: list[int], job: Job) -> pl.DataFrame:
        table = self._whole.vertices
        found = self._engine.rows(table.select([*table.columns.keys() - {"degree"}]), origins, job)
        number = pl.format("vertex {}", pl.Series(origins, dtype=pl.Int64))
        name = pl.coalesce(*(each for each in ("label", "key") if each in found), number)
        return found.with_columns(_ROW.cast(pl.Int64), name=name.str.head(LONGEST_NAME))

    def _own_edges(self, row: int, job: Job) -> pl.DataFrame:
        """Each with the `other` end, and its `row` in the view. A directed loop goes both ways."""
        if (known := self._own) and known[0] == row:
            return known[1]
        [own], whole = self._origins([row], job), self._whole
        edges = rows_where(self._engine, whole.edges, _SRC.eq(own) | _DST.eq(own), job)
        defaults = {"type": pl.lit(None, pl.String), "count": pl.lit(1)}
        edges = edges.with_columns(**{n: value for n, value in defaults.items() if n not in edges})
        edges = edges.with_columns(other=pl.when(own == _SRC).then(_DST).otherwise(_SRC))
        ways = {"out": own == _SRC, "in": own == _DST} if whole.directed else {"any": pl.lit(True)}
        edges = pl.concat(
            edges.filter(test).with_columns(direction=pl.lit(way)) for way, test in ways.items()
        )["type", "direction", "count", "other"]
        wanted = whole.vertices.select(["row", "placed", "degree"])
        others = self._engine.rows(wanted, edges["other"], job)
        self._own = known = row, edges.hstack(others.cast({"row": pl.Int64}))
        return known[1]

    def _path_between(self, rows: list[int], job: Job) -> Path:
        """It follows the edges' directions, either way round, and ignores them only if it must."""
        if (known := self._path) and known[0] == rows:
            return known[1]
        one, other = self._origins(rows, job)
        src, dst = (cast(Positions, self._whole.edges[end]) for end in ("src", "dst"))
        edges, is_directed, directed = EdgeBundle(src, dst), self._whole.directed, []
        forward = self._adjacency(edges if is_directed else lower_first(edges), is_directed, job)
        if is_directed:
            backward = self._adjacency(edges.reversed(), True, job)
            ways = [fewest_hops(forward, backward, *ends) for ends in [(one, other), (other, one)]]
            directed = [way for way in ways if len(way)]
        job.raise_if_cancelled()
        if directed:
            path = min(directed, key=len)
        else:
            both_ways = self._adjacency(edges, False, job) if is_directed else forward
            path = fewest_hops(both_ways, both_ways, one, other)
        ends = path[[0, -1]].tolist() if len(path) else [one, other]
        first, last = self._described(ends, job)["name"]
        start = path[:MOST_ON_PATH]
        offsets, neighbors, _ = forward
        steps = zip(start, np.roll(start, -1), strict=True)
        is_forward = [there in neighbors[offsets[v] : offsets[v + 1]] for v, there in steps]
        vertices = self._described(start.tolist(), job).with_columns(
            forward=pl.Series(is_forward, dtype=pl.Boolean)
        )
        summary = (
            f"Shortest path from {first} to {last}: {captions.counted(len(path) - 1, 'edges')}"
        )
        if not len(path):
            summary = f"No path between {first} and {last}" + " in view" * (not self._view.whole)
        elif self._whole.directed and not directed:
            summary += ", ignoring directions"
        if len(path) > len(start):
            summary += f", of which the first {len(start) - 1} are marked"
        self._path = known = rows, Path(vertices, summary)
        return known[1]

    def _adjacency(self, edges: EdgeBundle, directed: bool, job: Job) -> Adjacency:
        """The one that algorithms on this graph use too."""
        shared = csr(edges, None, Rules(directed, loops=True))
        frames = self._engine.frames([Table.of(column=c) for c in shared.columns], job)
        offsets, neighbors = (frame["column"].to_numpy() for frame in frames)
        return Adjacency(*map(read_only, [offsets, neighbors, NO_WEIGHTS]))


def _itself(view: View) -> Whole:
    """A view from a snapshot has no graph round it."""
    rows, edges = view.vertices.rows, view.unmerged or view.edges
    own, names = (
        ops.own_positions(rows),
        [n for n in ("key", "label") if n in view.vertices.columns],
    )
    same = {"placed": ops.derive(pl.lit(True), rows), "degree": ops.derive(pl.lit(0), rows)}
    return Whole(
        view.vertices.select(names).with_columns({"row": own, **same}),
        edges.select([name for name in ("src", "dst", "count") if name in edges.columns]),
        own,
        view.directed,
    )
