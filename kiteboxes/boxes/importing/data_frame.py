"""The box that reads a data frame from the notebook."""

from typing import Annotated, Any

import numpy as np
import polars as pl

from kiteboxes.boxes.declare import Category, Context, box
from kiteboxes.boxes.declare.notebook_object import NotebookObject, is_instance
from kiteboxes.boxes.shared.imports import ImportedColumns, LastQuery, Limit, imported, new_visit
from kiteboxes.io.tables.frames import from_pandas
from kiteboxes.kernels.columns.frozen_values import Snapshot
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.databases_and_frames import read_dask, read_frame
from kiteboxes.state import Table

_DASK, _PANDAS = "dask.dataframe.DataFrame", "pandas.DataFrame"


def _is_frame(value: Any) -> bool:
    others = "polars.DataFrame", "polars.LazyFrame", "pyarrow.Table", "pyarrow.RecordBatch"
    return is_instance(value, _DASK, _PANDAS, *others)


def _freeze(frame: Any) -> Snapshot:
    if is_instance(frame, _DASK):
        return Snapshot(frame.copy(), content=frame.__dask_keys__())
    if is_instance(frame, _PANDAS):
        return Snapshot(from_pandas(frame))
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)
    # A column of numbers can be a view of a NumPy array, which its owner may go on changing.
    return Snapshot(frame.gather(np.arange(frame.height, dtype=np.uint32)))


FRAME = NotebookObject("data frame", _is_frame, _freeze)


@box("Import data frame", Category.IMPORT, lynxkite=[])
def import_dataframe(
    context: Context,
    frame: Annotated[Any, FRAME],
    *,
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a Polars, pandas, Arrow or Dask frame from the notebook.

    A frame that is passed is taken as it is then. With a variable's name, the box follows that
    variable. A pandas index becomes columns, unless it is of integers and has no name, and NaN
    from pandas is a missing value. A Dask frame is computed once for each call, on the
    workspace's cluster if it has one. A saved workspace holds no data, and says which frame it
    needs when it is opened.

    Args:
        frame: The frame, or the name of a variable that holds one.
    """
    snapshot = FRAME.read(context, frame)
    if isinstance(snapshot.value, pl.DataFrame):
        source = Import(read_frame, snapshot)
    else:
        name = frame if isinstance(frame, str) else snapshot.digest
        source = Import(read_dask, new_visit(context, name), snapshot)
    return imported(context, source, imported_columns, limit, sql)
