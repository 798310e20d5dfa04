"""Writing a Delta table. Its data files count only once the table's log names them."""

from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim, Destination
from kiteboxes.io.tables import conversions
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.simple_types import in_simple_types


def write_delta(claim: Claim, to: Destination, frames: Batches) -> bool:
    import deltalake

    frames = frames.map(
        lambda frame: in_simple_types(frame, lambda t: pl.Datetime("us", t.time_zone and "UTC"))
    )
    try:
        # Writers take turns, since the library gives up after some conflicts.
        with to.drafting() as folder, to.turn():
            if to.is_remote or to.exists():
                return _add_version(claim, to, frames)
            _commit(None, str(folder / "table"), "error", frames)
            claim()
            (folder / "table").rename(to.target)
            return True
    except deltalake.exceptions.DeltaError as error:
        raise KiteboxesError(f"Cannot write the Delta table {to.path}: {error}") from None


def _add_version(claim: Claim, to: Destination, frames: Batches) -> bool:
    import deltalake
    import pyarrow

    # At a URL, a stopped export may have left data files that belong to no table.
    is_table = deltalake.DeltaTable.is_deltatable(to.path)
    if to.is_left_alone(is_table if to.is_remote else None):
        return False
    if is_table and to.save_mode == "append":
        fields = pyarrow.schema(deltalake.DeltaTable(to.path).schema().to_arrow())
        schema = pl.DataFrame(fields.empty_table()).schema
        frames = frames.map(lambda frame: conversions.conformed(frame, schema))
    _commit(claim, to.path, to.save_mode.removesuffix(" if exists"), frames)
    return True


def _commit(claim: Claim | None, path: str, mode: Any, frames: Batches) -> None:
    import deltalake

    with frames.as_arrow(after_last=claim) as reader:
        schema_mode = mode if mode == "overwrite" else None
        deltalake.write_deltalake(path, reader, mode=mode, schema_mode=schema_mode)
