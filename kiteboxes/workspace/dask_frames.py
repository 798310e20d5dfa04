"""Handing a table to Dask, with its partitions left where they are."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from kiteboxes.engine import Engine
from kiteboxes.io.tables import frames
from kiteboxes.metagraph import Table
from kiteboxes.operations.tasks import Part, Tasks

if TYPE_CHECKING:
    import dask.dataframe


def to_dask(whole: Table, engine: Engine) -> dask.dataframe.DataFrame:
    import dask.dataframe
    from dask.delayed import delayed

    def convert(tasks: Tasks, _: object) -> list[Part]:
        typed = [tasks.add(pl.DataFrame.cast, frame, whole.schema) for frame in tasks.frames(whole)]
        parts = [tasks.add(frames.to_pandas, frame) for frame in typed]
        tasks.fetch([], hold=parts)
        return parts

    parts = engine.run_tasks(whole.entities(), convert)
    local = engine.domain.name == "local"
    held = [delayed(p.held, name=p.key, traverse=False) if local else p.held for p in parts]
    meta = frames.to_pandas(pl.DataFrame(schema=whole.schema))
    frame: dask.dataframe.DataFrame = dask.dataframe.from_delayed(held, meta, verify_meta=False)
    return frame
