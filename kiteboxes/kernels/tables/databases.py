"""Reading and writing tables in databases. A password is never stored, passed on or shown."""

import contextlib
import os
import re
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.tables import schemas
from kiteboxes.kernels.tables.writers import to_arrow

T = TypeVar("T")

SQLITE = "sqlite:///"
MUST_NOT_EXIST = "The table must not exist"
DROP = "Drop the table if it already exists"
INSERT = "Insert into an existing table"


@dataclass(frozen=True)
class Database:
    url: str
    password_variable: str
    """The name of the environment variable. It is looked up only where the connection is made."""

    @property
    def sqlite_path(self) -> str | None:
        return self.url.removeprefix(SQLITE) if self.url.startswith(SQLITE) else None

    @property
    def has_bulk_driver(self) -> bool:
        return self.url.startswith((SQLITE, "postgresql://"))

    def read(self, source: str, columns: Sequence[str], limit: int | None) -> pl.DataFrame:
        # A second copy of SQLite in this process would not see the locks of the notebook's own.
        driver = "sqlite3" if self.url.startswith("sqlite") else None
        widened: dict[str, Any] = {}

        def run(url: str) -> pl.DataFrame:
            scan = pl.scan_database(source, url, driver=driver, schema_overrides=widened or None)
            wanted = schemas.only(scan, columns)
            try:
                return (wanted if limit is None else wanted.head(limit)).collect()
            except pl.exceptions.PolarsError as error:
                # A column of SQLite can hold any type, and Polars plans by the first rows.
                for name, dtype in wanted.collect_schema().items():
                    if f"database column '{name}'" in str(error) and dtype != pl.String:
                        is_fraction = dtype.is_integer() and "would round" in str(error)
                        widened[name] = pl.Float64 if is_fraction else pl.String
                        return run(url)
                raise

        return self._guarded(run)

    def write(self, table: str, mode: str, frame: pl.DataFrame, after: object = None) -> None:
        """In one transaction. `after` only makes a task wait for another."""

        def run(url: str) -> None:
            if not self.has_bulk_driver:
                modes: Any = {MUST_NOT_EXIST: "fail", DROP: "replace", INSERT: "append"}
                self._storable(frame).write_database(table, url, if_table_exists=modes[mode])
                return
            with self._transaction(url) as cursor:
                self._ingest(cursor, table, mode, frame)

        self._guarded(run)

    def publish(
        self, draft: str, table: str, mode: str, empty: pl.DataFrame, after: object
    ) -> None:
        """Copies the rows of the table `draft`, in one transaction."""

        def run(url: str) -> None:
            names = ", ".join(map(_quoted, empty.columns))
            with self._transaction(url) as cursor:
                self._ingest(cursor, table, mode, empty)
                cursor.execute(
                    f"insert into {_table(table)} ({names}) select {names} from {_table(draft)}"
                )

        self._guarded(run)

    def drop(self, table: str) -> None:
        def run(url: str) -> None:
            with self._transaction(url) as cursor:
                cursor.execute(f"drop table if exists {_table(table)}")

        self._guarded(run)

    def _ingest(self, cursor: Any, table: str, mode: str, frame: pl.DataFrame) -> None:
        frame = self._storable(frame)
        if self.sqlite_path:
            return _fill_sqlite(cursor, _table(table), mode, frame)
        schema, _, name = table.rpartition(".")
        modes = {MUST_NOT_EXIST: "create", DROP: "replace", INSERT: "append"}
        cursor.adbc_ingest(name, to_arrow(frame), modes[mode], db_schema_name=schema or None)

    def _storable(self, frame: pl.DataFrame) -> pl.DataFrame:
        def stored(dtype: pl.DataType) -> pl.DataType:
            as_text = self.sqlite_path and (dtype.is_temporal() or dtype.is_decimal())
            return pl.String() if as_text else schemas.signed(dtype)

        return schemas.converted(schemas.flat(frame), stored)

    @contextlib.contextmanager
    def _transaction(self, url: str) -> Iterator[Any]:
        connection: Any
        if path := self.sqlite_path:
            import sqlite3

            connection = sqlite3.connect(path)
            connection.execute("begin")  # Otherwise creating and dropping would commit at once.
        else:
            from adbc_driver_postgresql import dbapi

            connection = dbapi.connect(url)
        with contextlib.closing(connection), contextlib.closing(connection.cursor()) as cursor:
            yield cursor
            connection.commit()

    def _guarded(self, run: Callable[[str], T]) -> T:
        """Calls `run` with the full URL. What it raises comes without password or traceback."""
        password = os.environ.get(self.password_variable, "")
        if self.password_variable and not password:
            raise KiteboxesError(
                "The environment variable that `password_variable` names is not set. On a "
                "cluster, it must be set on the workers."
            )
        escaped = urllib.parse.quote(password, safe="")
        url = (
            re.sub("://([^/?]*)@", rf"://\1:{escaped}@", self.url, count=1)
            if password
            else self.url
        )
        if password and url == self.url:
            raise KiteboxesError("A password needs a user: write the URL as scheme://user@host/db.")
        try:
            return run(url)
        except (Exception, pl.exceptions.PanicException) as error:
            cause = str(error)
        for secret in filter(None, [escaped, password]):
            cause = cause.replace(secret, "***")
        if "already exists" in cause:
            cause += f" To replace it, set `mode` to {DROP!r}."
        raise KiteboxesError(f"In {self.url}: {cause}")


def _fill_sqlite(cursor: Any, table: str, mode: str, frame: pl.DataFrame) -> None:
    def affinity(dtype: pl.DataType) -> str:
        return "text" if dtype == pl.String else "real" if dtype.is_float() else "integer"

    if mode == DROP:
        cursor.execute(f"drop table if exists {table}")
    if mode != INSERT:
        typed = (f"{_quoted(name)} {affinity(dtype)}" for name, dtype in frame.schema.items())
        cursor.execute(f"create table {table} ({', '.join(typed)})")
    names, slots = ", ".join(map(_quoted, frame.columns)), ", ".join("?" * frame.width)
    cursor.executemany(f"insert into {table} ({names}) values ({slots})", frame.iter_rows())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _table(name: str) -> str:
    return ".".join(map(_quoted, name.rsplit(".", 1)))
