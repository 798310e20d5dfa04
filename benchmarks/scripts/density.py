"""Times density pictures of 1000 by 700 pixels. Arguments: vertices, edges, and the zooms."""

import json
import sys
import time
from dataclasses import replace

import polars as pl

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.engine.density import density_picture
from kiteboxes.kernels.drawing.viewport import Viewport
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.operations.density import Condition, Drawing

vertex_file, edge_file, *zooms = sys.argv[1:]
ws, view, seconds = kb.Workspace(), Viewport(0.0, 0.0, 300.0, 1000, 700), {}


def drawing_of(vertices, edges):
    def derived(expression):
        return ops.derive(expression, vertices.rows, **vertices.columns)

    ends = (
        ops.derive_positions(pl.col(end), edges.rows, vertices.rows, **edges.columns)
        for end in ("src", "dst")
    )
    color = derived((pl.col("group") * 0x1F3A57).cast(pl.UInt32))
    drawing = Drawing(derived(pl.concat_list("x", "y")), EdgeBundle(*ends), vertex_color=color)
    groups = vertices.select(["group"])
    hiding = replace(drawing, vertex_condition=Condition(groups, pl.col("group") > 0))
    return replace(drawing, vertex_condition=Condition(groups)), hiding


def timed(job, viewport, shown=None):
    start = time.perf_counter()
    density_picture(ws.engine, shown or drawing, viewport)
    seconds[job] = time.perf_counter() - start


# Both sides load their machine code on a small graph first.
small = pl.DataFrame({"x": [0.0, 1.0], "y": 0.0, "group": 0, "src": 0, "dst": 1})
drawing, hiding = drawing_of(*[ws.import_dataframe(small).state] * 2)
density_picture(ws.engine, hiding, view, most_vertices=1)

start = time.perf_counter()
drawing, hiding = drawing_of(*(ws.import_parquet(file).state for file in (vertex_file, edge_file)))
ws.engine.compute([drawing.position, *drawing.edge_table.entities()])
loading = time.perf_counter() - start
timed("The first picture, from columns in memory", view)
seconds["The first picture, from the files"] = loading + sum(seconds.values())
ws.engine.store.flush()
for zoom in zooms:
    timed(f"Another, zoomed {zoom}×", replace(view, x=0.01, scale=view.scale * int(zoom)))
timed("The whole, with a colour hidden", view, hiding)
timed("The whole, at twice the pixel ratio", replace(view, ratio=2))
print(json.dumps(seconds))
