"""Writing to MariaDB, MySQL and any other database that SQLAlchemy knows.

Creating or dropping a table may commit at once. So a new table is filled under the name of a draft,
and the old one is touched only when that has succeeded.
"""

import contextlib
import hashlib
import math
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.database_writers import columns
from kiteboxes.io.tables.database_writers.columns import ColumnType
from kiteboxes.io.tables.simple_types import flat
from kiteboxes.runtime.stopping import raise_if_stopped

DRAFT = "kiteboxes_draft_"
ROWS_PER_INSERT = 10_000


def write(claim: Claim, url: str, table: str, mode: str, frames: Batches) -> None:
    try:
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            kind = _MySql if connection.dialect.name in ("mysql", "mariadb") else _Session
            schema, _, name = table.rpartition(".")
            kind(connection, schema or None).write(claim, name, mode, frames)
    except sa.exc.DBAPIError as error:
        raise KiteboxesError(str(error.orig)) from None  # Without the statement and its rows.


class _Session:
    def __init__(self, connection: sa.Connection, schema: str | None) -> None:
        self.connection = connection
        self.schema = schema

    def write(self, claim: Claim, name: str, mode: str, frames: Batches) -> None:
        columns.require_mode(name, mode, self.has(name))
        if mode == columns.INSERT:
            self.fill(name, frames)
            claim()
            self.connection.commit()
            return
        frames = frames.map(flat)
        types = {column: self.declared(dtype) for column, dtype in frames.schema.items()}
        with self.draft_name() as draft:
            self.table(draft, types).create(self.connection)
            self.fill(draft, frames)
            self.publish(claim, self.table(draft, types), self.table(name, types), mode)
            self.connection.commit()

    def has(self, name: str) -> bool:
        return sa.inspect(self.connection).has_table(name, self.schema)

    def table(self, name: str, types: Mapping[str, Any]) -> sa.Table:
        listed = (sa.Column(c, type, key=f"c{i}") for i, (c, type) in enumerate(types.items()))
        return sa.Table(name, sa.MetaData(), *listed, schema=self.schema)

    def fill(self, name: str, frames: Batches) -> None:
        reflected = sa.inspect(self.connection).get_columns(name, self.schema)
        existing = {column["name"]: column["type"] for column in reflected}
        types = {c: self.column_type(existing[c]) for c in columns.matched(frames.schema, existing)}
        table = self.table(name, dict.fromkeys(types))  # Without types, values go as they are.
        for frame in frames:
            frame = columns.fitted(frame, types)
            frame.columns = table.columns.keys()
            for piece in frame.iter_slices(ROWS_PER_INSERT):
                raise_if_stopped()
                self.connection.execute(table.insert(), piece.to_dicts())

    @contextlib.contextmanager
    def draft_name(self) -> Iterator[str]:
        """Yields an unused name. A table that has it afterwards is dropped."""
        name = DRAFT + uuid.uuid4().hex[:12]
        try:
            yield name
        finally:
            with contextlib.suppress(sa.exc.SQLAlchemyError):
                self.connection.rollback()
                self.table(name, {}).drop(self.connection, checkfirst=True)
                self.connection.commit()

    def publish(self, claim: Claim, draft: sa.Table, table: sa.Table, mode: str) -> None:
        """Copies the draft into the table, since each database has its own way to rename."""
        claim()
        if mode == columns.DROP:
            table.drop(self.connection, checkfirst=True)
        table.create(self.connection)
        self.connection.execute(table.insert().from_select(list(table.columns), draft.select()))

    def declared(self, dtype: pl.DataType) -> Any:
        if isinstance(dtype, pl.Decimal):
            return sa.Numeric(dtype.precision or 38, dtype.scale)
        if isinstance(dtype, pl.Datetime):
            return sa.DateTime(timezone=bool(dtype.time_zone))
        if dtype.is_numeric():
            return sa.BigInteger() if dtype.is_integer() else sa.Double()
        simple: dict[Any, Any] = {pl.Boolean: sa.Boolean, pl.Date: sa.Date, pl.Time: sa.Time}
        return simple.get(dtype.base_type(), sa.UnicodeText)()

    def column_type(self, type: Any) -> ColumnType:
        if isinstance(type, sa.types.NullType):
            return ColumnType("unknown", None)
        declared = str(type.compile(self.connection.dialect))
        match type:
            case sa.Boolean():
                return ColumnType(declared, pl.Boolean())
            case sa.Integer():
                return ColumnType(declared, pl.Int64())
            case sa.Float():
                return ColumnType(declared, pl.Float32() if declared == "REAL" else pl.Float64())
            case sa.Numeric():
                return ColumnType(declared, columns.NUMERIC, type.scale)
            case sa.DateTime() | sa.Time():
                moment = pl.Datetime("us", "UTC" if type.timezone else None)
                places = getattr(type, "precision", None)
                dtype = pl.Time() if isinstance(type, sa.Time) else moment
                return ColumnType(declared, dtype, 6 if places is None else min(places, 6))
            case sa.Date():
                return ColumnType(declared, pl.Date())
            case sa.Enum():
                return ColumnType(declared, pl.String(), choices=type.enums)
            case sa.String() | sa.JSON():
                return ColumnType(declared, pl.String(), length=getattr(type, "length", None))
        is_binary = any(word in declared for word in ("BINARY", "BLOB", "BYTEA"))
        return ColumnType(declared, pl.Binary() if is_binary else None)


class _MySql(_Session):
    """A draft's name is also that of a lock, which the server frees when its writer is gone."""

    def write(self, claim: Claim, name: str, mode: str, frames: Batches) -> None:
        self._query(
            "set time_zone = '+00:00', "
            "sql_mode = concat(@@sql_mode, ',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')"
        )
        self._drop_abandoned()
        if mode == columns.INSERT and (engine := self._engine_without_transactions(name)):
            raise KiteboxesError(
                f"The table {name!r} is stored by {engine}, where a failed export would leave part "
                "of its rows. Change its engine to InnoDB."
            )
        super().write(claim, name, mode, frames)

    def table(self, name: str, types: Mapping[str, Any]) -> sa.Table:
        table = super().table(name, types)
        table.dialect_options[self.connection.dialect.name]["charset"] = "utf8mb4"
        return table

    @contextlib.contextmanager
    def draft_name(self) -> Iterator[str]:
        with super().draft_name() as name:
            self._lock(name)
            yield name

    def publish(self, claim: Claim, draft: sa.Table, table: sa.Table, mode: str) -> None:
        self.connection.commit()
        self._lock("kiteboxes_" + hashlib.sha256(table.name.lower().encode()).hexdigest()[:32])
        columns.require_mode(table.name, mode, exists := self.has(table.name))
        spell = self.connection.dialect.identifier_preparer.format_table
        with self.draft_name() as old:
            renames = [(draft, table)]
            if exists:
                self._require_replaceable(table.name)
                renames.insert(0, (table, self.table(old, {})))
            claim()
            listed = ", ".join(f"{spell(source)} to {spell(target)}" for source, target in renames)
            self.connection.exec_driver_sql(f"rename table {listed}", ())

    def declared(self, dtype: pl.DataType) -> Any:
        if isinstance(dtype, pl.Datetime):
            return mysql.TIMESTAMP(fsp=6) if dtype.time_zone else mysql.DATETIME(fsp=6)
        special: dict[Any, Any] = {pl.Time: mysql.TIME(fsp=6), pl.String: mysql.LONGTEXT()}
        return special.get(dtype.base_type()) or super().declared(dtype)

    def column_type(self, type: Any) -> ColumnType:
        general = super().column_type(type)
        match type:
            case sa.Float():
                dtype = pl.Float32() if isinstance(type, mysql.FLOAT) else pl.Float64()
                lacks = [math.nan, math.inf, -math.inf]
                return ColumnType(general.declared, dtype, type.scale, lacks=lacks)
            case mysql.BIT() | mysql.BIGINT(unsigned=True):
                return ColumnType(general.declared, pl.UInt64())
            case mysql.YEAR():
                return ColumnType(general.declared, pl.Int64(), choices=list(range(1901, 2156)))
            case mysql.DATETIME() | mysql.TIMESTAMP() | mysql.TIME():
                return ColumnType(general.declared, general.dtype, type.fsp or 0)
        return general

    def _query(self, sql: str, **parameters: str) -> list[Any]:
        """`:schema` is the schema of the export."""
        sql = sql.replace(":schema", "coalesce(:schema, database())")
        result = self.connection.execute(sa.text(sql), {"schema": self.schema, **parameters})
        return list(result.scalars()) if result.returns_rows else []

    def _lock(self, name: str) -> None:
        """Takes the lock, and holds it until the connection ends."""
        while not self._query("select get_lock(:name, 1)", name=name)[0]:
            raise_if_stopped()

    def _drop_abandoned(self) -> None:
        abandoned = self._query(
            "select table_name from information_schema.tables where table_schema = :schema and "
            "if(table_name regexp :pattern, is_free_lock(table_name), false)",
            pattern=f"^{DRAFT}[0-9a-f]{{12}}$",
        )
        for name in abandoned:
            with contextlib.suppress(sa.exc.DBAPIError):  # Inserting needs no right to drop.
                self.table(name, {}).drop(self.connection)

    def _engine_without_transactions(self, name: str) -> str:
        return "".join(
            self._query(
                "select engine from information_schema.tables join information_schema.engines "
                "using (engine) where table_schema = :schema and table_name = :name and "
                "transactions = 'NO'",
                name=name,
            )
        )

    def _require_replaceable(self, name: str) -> None:
        """Foreign keys would follow the old table to its new name."""
        if name in sa.inspect(self.connection).get_view_names(self.schema):
            raise KiteboxesError(f"{name!r} is a view, so it is not replaced.")
        for other in self._query(
            "select table_name from information_schema.referential_constraints where "
            "unique_constraint_schema = :schema and referenced_table_name = :name and "
            "table_name <> :name",
            name=name,
        ):
            raise KiteboxesError(f"The table {other!r} refers to {name!r}, so it is not replaced.")
