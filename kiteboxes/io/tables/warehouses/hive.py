"""Connecting to HiveServer2, or to Spark's Thrift server, and reading from it in column batches."""

import contextlib
import re
import time
import urllib.parse
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.io.tables import schemas
from kiteboxes.io.tables.warehouses.sources import is_query, options_of
from kiteboxes.runtime.stopping import raise_if_stopped

ROWS_PER_FETCH = 50_000
DTYPES: dict[str, pl.DataType] = {
    "boolean": pl.Boolean(),
    "tinyint": pl.Int8(),
    "smallint": pl.Int16(),
    "int": pl.Int32(),
    "bigint": pl.Int64(),
    "float": pl.Float32(),
    "double": pl.Float64(),
    "binary": pl.Binary(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us"),
    "string": pl.String(),
}
_SETTINGS = (
    "hive.resultset.use.unique.column.names=false",
    "hive.exec.dynamic.partition.mode=nonstrict",
    "spark.sql.session.timeZone=UTC",
)
_AUTHENTICATIONS = {"plain": "PLAIN", "ldap": "LDAP", "kerberos": "GSSAPI", "nosasl": "NOSASL"}


class Refused(KiteboxesError):
    """The server answered a statement with an error."""


class Session:
    """It never gives the driver parameters, which that would only paste into the statement."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor
        cursor.arraysize = ROWS_PER_FETCH

    def run(self, statement: str, stoppable: bool = True) -> None:
        from impala.error import HiveServer2Error, OperationalError

        try:
            self._cursor.execute_async(statement)
            self._wait(stoppable)
            self._cursor._wait_to_finish()  # Only this raises the server's message.
        except (HiveServer2Error, OperationalError) as error:
            # The rest is Java's stack, and the statement with its rows.
            message = str(error).strip().partition("\n")[0]
            raise Refused(re.sub(r"(\w+\.)+\w+Exception: ", "", message)[:600]) from None

    def _wait(self, stoppable: bool) -> None:
        pause = 0.005
        while self._cursor.is_executing():
            time.sleep(pause := min(1.3 * pause, 0.1))
            if stoppable:
                raise_if_stopped()

    def frame(self, query: str, limit: int | None = None) -> pl.DataFrame:
        self.run(query)
        try:
            description = self._cursor.description
        except KeyError:
            raise KiteboxesError(
                "The driver does not know the type of a column, such as an interval. Cast it to "
                "a string in a query."
            ) from None
        if not description:
            return pl.DataFrame()
        names = [column[0] for column in description]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise KiteboxesError(f"Two columns are named {repeated[0]!r}. Rename one with `as`.")
        parts: list[list[pl.Series]] = [[] for _ in names]
        rows = 0
        while (limit is None or rows < limit) and (batch := self._cursor.fetchcbatch()):
            raise_if_stopped()
            rows += len(batch)
            for part, column in zip(parts, batch.columns, strict=True):
                part.append(_as_sent(column))
        frame = pl.DataFrame(list(map(_typed, parts, description)))
        return frame if limit is None else frame.head(limit)


@contextlib.contextmanager
def connected(url: str) -> Iterator[Session]:
    """Leaving it cancels whatever still runs."""
    from impala.dbapi import connect

    parts = urllib.parse.urlsplit(url)
    options = options_of(url, ["auth", "ssl", "ca_cert", "http_path", "service"])
    if (authentication := options.get("auth", "plain").lower()) not in _AUTHENTICATIONS:
        raise no_such("authentication", authentication, _AUTHENTICATIONS)
    if options.get("ssl", "true") not in ("true", "false"):
        raise KiteboxesError("The option `ssl` must be true or false.")
    if not parts.hostname or ";" in url:
        raise KiteboxesError("The URL must be like hive://user@host:10000/database?ssl=true.")
    user = parts.username and urllib.parse.unquote(parts.username)
    connection = connect(
        parts.hostname,
        parts.port or 10_000,
        user=user,
        password=parts.password and urllib.parse.unquote(parts.password),
        auth_mechanism=_AUTHENTICATIONS[authentication],
        kerberos_service_name=options.get("service", "hive"),
        use_ssl=options.get("ssl") == "true" or "ca_cert" in options,
        ca_cert=options.get("ca_cert"),
        verify_cert=True,
        use_http_transport="http_path" in options,
        http_path=options.get("http_path", ""),
        retries=1,
    )
    with contextlib.closing(connection):
        cursor = connection.cursor(user, convert_types=False, convert_strings_to_unicode=False)
        try:
            session = Session(cursor)
            for setting in _SETTINGS:
                with contextlib.suppress(Refused):  # Hive may forbid what it does not know.
                    session.run(f"set {setting}", stoppable=False)
            if database := urllib.parse.unquote(parts.path.strip("/")):
                session.run(f"use {quoted(database)}", stoppable=False)
            yield session
        finally:
            for ending in (cursor.cancel_operation, cursor.close):
                with contextlib.suppress(Exception):
                    ending()


def read(url: str, source: str, columns: Sequence[str], limit: int | None) -> pl.DataFrame:
    with connected(url) as session:
        if is_query(source):
            frame = session.frame(source.strip().removesuffix(";"), limit)
            return schemas.only(frame.lazy(), columns).collect()
        table, listed = ".".join(map(quoted, name_parts(source))), "*"
        if columns:
            empty = session.frame(f"select * from {table} limit 0").lazy()
            listed = ", ".join(map(quoted, schemas.only(empty, columns).collect_schema()))
        ending = "" if limit is None else f" limit {limit:d}"
        return session.frame(f"select {listed} from {table}{ending}")


def name_parts(table: str) -> list[str]:
    return [part.removeprefix("`").removesuffix("`") for part in table.strip().split(".")]


def quoted(name: str) -> str:
    if re.search(r"\$\{|[\x00-\x1f]", name):  # The server expands ${...} even within quotes.
        raise KiteboxesError(
            f"The name {name!r} has `${{` or a control character, which Hive cannot take."
        )
    return "`" + name.replace("`", "``") + "`"


def _as_sent(column: Any) -> pl.Series:
    """Numbers and booleans come as such, and everything else as bytes."""
    dtype = DTYPES.get(column.data_type.lower(), pl.Binary())
    is_plain = dtype.is_numeric() or dtype == pl.Boolean
    values = pl.Series("", column.values, dtype if is_plain else pl.Binary)
    nulls = np.frombuffer(column.nulls.unpack(), bool)[: len(values)]
    return values.scatter(np.flatnonzero(nulls), None)


def _typed(parts: list[pl.Series], description: Sequence[Any]) -> pl.Series:
    name, kind, _, _, precision, scale, _ = description
    dtype = DTYPES.get(kind.lower(), pl.String())
    if kind == "DECIMAL":
        dtype = pl.Decimal(precision, scale)
    if not parts:
        return pl.Series(name, dtype=dtype)
    values = pl.concat(parts)
    try:
        if values.dtype == pl.Binary and dtype != pl.Binary:
            values = values.cast(pl.String)
        if dtype == pl.Datetime:
            has_nanoseconds = values.str.contains(r"\.[0-9]{6}0*[1-9]").any()
            values = values.str.to_datetime("%F %T%.f", time_unit="ns" if has_nanoseconds else "us")
        elif dtype == pl.Date:
            values = values.str.to_date("%F")
        else:
            values = values.cast(dtype)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise KiteboxesError(
            f"Column {name!r} cannot be read. Cast it in a query: {cause}"
        ) from None
    return values.alias(name)
