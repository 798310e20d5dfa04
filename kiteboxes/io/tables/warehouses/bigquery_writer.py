"""Writing to BigQuery: Parquet is loaded into a draft table, which one atomic statement copies.

A load straight into the table could neither be stopped once it is sent, nor fill in defaults.
"""

import contextlib
import datetime
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from typing import IO, Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.tables.batches import Batches, to_arrow
from kiteboxes.io.tables.database_writers import columns
from kiteboxes.io.tables.database_writers.columns import ColumnType
from kiteboxes.io.tables.simple_types import flat
from kiteboxes.io.tables.warehouses.bigquery import (
    DTYPES,
    Session,
    connected,
    dtype_of,
    kind_of,
    quoted,
    quoted_table,
)

DRAFT_LIFETIME = datetime.timedelta(days=1)
"""After this, BigQuery deletes the draft of an export that was killed."""
_FROM_TEXT = {
    "JSON": "parse_json({})",
    "GEOGRAPHY": "st_geogfromtext({})",
    "BIGNUMERIC": "parse_bignumeric({})",
}
"""These types are text in the draft."""


def write(claim: Claim, url: str, key: str, name: str, mode: str, frames: Batches) -> None:
    from google.api_core.exceptions import NotFound

    with connected(url, key) as session:
        table, existing = session.reference(name), None
        with contextlib.suppress(NotFound):
            existing = session.client.get_table(table, retry=session.retry)
        columns.require_mode(name, mode, existing is not None)
        if existing is not None and existing.table_type != "TABLE":
            raise KiteboxesError(f"{name!r} is a view or an external table, so it is not written.")
        if existing is not None and mode == columns.INSERT:
            fields = {field.name: field for field in existing.schema}
            types = {c: _column_type(fields[c]) for c in columns.matched(frames.schema, fields)}
        else:
            frames = frames.map(flat)
            types = {column: _new_type(dtype) for column, dtype in frames.schema.items()}
        listed = ", ".join(map(quoted, types))
        values = ", ".join(
            f"{_FROM_TEXT.get(type.declared, '{}').format(f'c{i}')} as {quoted(column)}"
            for i, (column, type) in enumerate(types.items())
        )
        start = {
            columns.MUST_NOT_EXIST: f"create table {quoted_table(table)} as",
            columns.DROP: f"create or replace table {quoted_table(table)} as",
            columns.INSERT: f"insert into {quoted_table(table)} ({listed})",
        }[mode]
        with _draft(session, table, types, frames) as draft:
            claim()
            _publish(session, f"{start} select {values} from {quoted_table(draft)}")


@contextlib.contextmanager
def _draft(
    session: Session, beside: Any, types: Mapping[str, ColumnType], frames: Batches
) -> Iterator[Any]:
    from google.cloud import bigquery

    drafted = {f"c{i}": type for i, type in enumerate(types.values())}
    fields = [
        bigquery.SchemaField(name, "STRING" if type.declared in _FROM_TEXT else type.declared)
        for name, type in drafted.items()
    ]
    dataset = bigquery.DatasetReference(beside.project, beside.dataset_id)
    draft = bigquery.Table(dataset.table(f"kiteboxes_draft_{uuid.uuid4().hex[:12]}"), fields)
    draft.expires = datetime.datetime.now(datetime.UTC) + DRAFT_LIFETIME
    config = bigquery.LoadJobConfig(source_format="PARQUET", schema=fields)
    with tempfile.TemporaryFile() as file:
        _write_parquet(file, frames.map(lambda frame: columns.fitted(frame, drafted)))
        try:
            session.client.create_table(draft, exists_ok=True, retry=session.retry)
            job = session.client.load_table_from_file(file, draft, rewind=True, job_config=config)
            session.wait(job)
            job.result()
            yield draft
        finally:
            with contextlib.suppress(Exception):
                session.client.delete_table(draft, session.retry, not_found_ok=True)


def _write_parquet(file: IO[bytes], frames: Batches) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = to_arrow(pl.DataFrame(schema=frames.schema)).schema
    time = pyarrow.time64("us")
    schema = pyarrow.schema(
        f.with_type(time) if pyarrow.types.is_time(f.type) else f for f in schema
    )
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for frame in frames:
            writer.write_table(to_arrow(frame).cast(schema))


def _publish(session: Session, statement: str) -> None:
    from google.api_core.exceptions import ClientError

    job = None
    try:
        session.wait(job := session.start(statement))
    except Exception as error:
        if job is None and isinstance(error, ClientError):
            raise  # It was refused before it began.
        raise KiteboxesError(
            f"The connection failed during the statement that writes all rows ({error}). Either "
            f"all of them are there or none. See BigQuery's job history before you run it again."
        ) from None
    if job.error_result:
        raise KiteboxesError(f"{job.error_result.get('message')} The table is as it was.")


def _new_type(dtype: pl.DataType) -> ColumnType:
    if isinstance(dtype, pl.Decimal):
        if dtype.scale <= 9 and (dtype.precision or 38) - dtype.scale <= 29:
            return ColumnType("NUMERIC", DTYPES["NUMERIC"])
        return ColumnType("BIGNUMERIC", columns.NUMERIC, 38)
    if dtype.is_numeric():
        kind = "INTEGER" if dtype.is_integer() else "FLOAT"
    elif isinstance(dtype, pl.Datetime):
        kind = "TIMESTAMP" if dtype.time_zone else "DATETIME"
    else:
        kind = {each: name for name, each in DTYPES.items()}.get(dtype, "STRING")
    return ColumnType(kind, DTYPES[kind], 6 if kind == "TIME" else None)


def _column_type(field: Any) -> ColumnType:
    kind = kind_of(field)
    if field.mode == "REPEATED" or kind not in DTYPES | _FROM_TEXT:
        raise KiteboxesError(
            f"The column {field.name!r} is an array, a record or a range, which cannot be written. "
            "Leave it out."
        )
    if kind == "BIGNUMERIC":
        return ColumnType(kind, columns.NUMERIC, (field.scale or 0) if field.precision else 38)
    length = field.max_length if kind == "STRING" else None
    return ColumnType(kind, dtype_of(field), 6 if kind == "TIME" else None, length)
