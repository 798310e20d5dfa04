"""A handle's table as an Arrow table or a Dask frame. These are methods of `Handle`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from kiteboxes.engine import Job
from kiteboxes.io.tables import frames
from kiteboxes.operations.tasks import Tasks
from kiteboxes.runtime import memory_limits

if TYPE_CHECKING:
    import dask.dataframe
    import pyarrow

    from kiteboxes.workspace.handle import Handle


def to_arrow(handle: Handle, table: str = "vertices") -> pyarrow.Table:
    """Like `to_polars`, as an Arrow table."""
    return with_room_to_convert(handle.to_polars(table)).to_arrow()


def with_room_to_convert(frame: pl.DataFrame) -> pl.DataFrame:
    memory_limits.require_memory(
        2 * memory_limits.bytes_of(frame), f"Converting {frame.height:,} rows"
    )
    return frame


def to_dask(handle: Handle, table: str = "vertices") -> dask.dataframe.DataFrame:
    """Like `to_polars`, as a Dask frame. On a cluster, its partitions stay on the workers."""
    import dask.dataframe
    from dask.delayed import delayed

    whole, engine, job = handle._table(table), handle.workspace.engine, Job()
    with handle._fetching(whole.entities(), job):
        known = engine.compute(whole.entities(), job)
    tasks = Tasks("to-dask", {e: held.value for e, held in known.items()}, engine.domain, job)
    typed = [tasks.add(pl.DataFrame.cast, frame, whole.schema) for frame in tasks.frames(whole)]
    parts = [tasks.add(frames.to_pandas, frame) for frame in typed]
    tasks.fetch([], hold=parts)
    local = engine.domain.name == "local"
    held = [delayed(p.held, name=p.key, traverse=False) if local else p.held for p in parts]
    meta = frames.to_pandas(pl.DataFrame(schema=whole.schema))
    frame: dask.dataframe.DataFrame = dask.dataframe.from_delayed(held, meta, verify_meta=False)
    return frame
