"""Density pictures on request. The index stays in the memory cache, and pictures stay nowhere."""

from collections.abc import Sequence

from kiteboxes.engine.engine import Engine, Runs
from kiteboxes.engine.job import Job
from kiteboxes.kernels.drawing.viewport import Extent, Viewport
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations import density
from kiteboxes.operations.density import Drawing, Picture, Prepared
from kiteboxes.operations.tasks import Tasks


def drawing_extent(engine: Engine, drawing: Drawing, job: Job | None = None) -> Extent:
    """Where the vertices are. It prepares the drawing, so the first picture is then quick."""
    return engine.run_tasks(
        drawing.entities(), lambda tasks, runs: _prepared(engine, tasks, drawing, runs).extent, job
    )


def density_picture(
    engine: Engine,
    drawing: Drawing,
    viewport: Viewport,
    job: Job | None = None,
    *,
    dark: bool = False,
    most_vertices: int = 300,
    most_edges: int = 2000,
    edges_in_a_crowd: bool = True,
    keep: Sequence[int] = (),
) -> Picture:
    """Draws all vertices and edges in the viewport, and picks the most important ones.

    Args:
        dark: Whether the page behind the picture is dark.
        most_vertices: How many to pick, besides those to `keep`.
        most_edges: How many of the edges among those to return.
        edges_in_a_crowd: Whether to list and count edges when not all vertices in view are picked.
            It takes a pass over all edges.
        keep: Rows of vertices to pick even if they are out of view, unless they are masked.
    """

    def draw(tasks: Tasks, runs: Runs) -> Picture:
        return density.draw(
            tasks,
            drawing,
            _prepared(engine, tasks, drawing, runs),
            viewport,
            dark=dark,
            most_vertices=most_vertices,
            most_edges=most_edges,
            edges_in_a_crowd=edges_in_a_crowd,
            keep=keep,
        )

    return engine.run_tasks(drawing.entities(), draw, job)


def _prepared(engine: Engine, tasks: Tasks, drawing: Drawing, runs: Runs) -> Prepared:
    # The fingerprints are in the key, so an index never meets masks that rest on other rows.
    inputs = [(entity.id, runs[entity].records()) for entity in drawing.entities()]
    roles = [*drawing.vertex_table.columns, *drawing.edge_table.columns]
    layouts = [tasks.layout(t.rows).partitions for t in (drawing.vertex_table, drawing.edge_table)]
    key = digest(["density", drawing.on_map, roles, inputs, layouts])
    prepared: Prepared | None = engine.memory.get(key)
    held = [prepared.points, *prepared.partitions] if prepared else []
    if prepared is None or not all(engine.domain.still_holds(part.held) for part in held):
        prepared = density.prepare(tasks, drawing)
        engine.memory.put(key, prepared, prepared.size)
    return prepared
