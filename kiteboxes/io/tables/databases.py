"""Reading and writing tables in databases. A password is never stored, passed on or shown."""

import os
import re
import urllib.parse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.tables import schemas
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.database_writers import postgresql, sqlite
from kiteboxes.io.tables.database_writers.columns import quoted, quoted_table
from kiteboxes.io.tables.warehouses import bigquery, bigquery_writer, hive, hive_writer
from kiteboxes.io.tables.warehouses.sources import warehouse_of

T = TypeVar("T")

SQLITE = sqlite.PREFIX
_REFUSED = re.compile("authenticat|access denied|login failed|refused|timed? ?out", re.IGNORECASE)


@dataclass(frozen=True)
class Database:
    url: str
    password_variable: str
    """The name of the environment variable. It is looked up only where the connection is made."""

    @property
    def sqlite_path(self) -> str | None:
        return self.url.removeprefix(SQLITE) if self.url.startswith(SQLITE) else None

    @property
    def warehouse(self) -> str | None:
        return warehouse_of(self.url)

    def read(self, source: str, columns: Sequence[str], limit: int | None) -> pl.DataFrame:
        if self.warehouse == "hive":
            return self._guarded(lambda url: hive.read(url, source, columns, limit))
        if self.warehouse == "bigquery":
            return self._guarded(
                lambda url: bigquery.read(
                    url, password_in(self.password_variable), source, columns, limit
                )
            )
        # A second copy of SQLite in this process would not see the locks of the notebook's own.
        driver = "sqlite3" if self.url.startswith("sqlite") else None
        widened: dict[str, Any] = {}

        def run(url: str) -> pl.DataFrame:
            scan = _scan(source, url, driver=driver, schema_overrides=widened or None)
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

    def write(
        self, claim: Claim, table: str, mode: str, frames: Batches, partition_by: Sequence[str] = ()
    ) -> bool:
        def run(url: str) -> None:
            if self.warehouse == "hive":
                hive_writer.write(claim, url, table, mode, frames, partition_by)
            elif self.warehouse == "bigquery":
                bigquery_writer.write(
                    claim, url, password_in(self.password_variable), table, mode, frames
                )
            elif url.startswith("sqlite"):
                sqlite.write(claim, url, table, mode, frames)
            elif scheme := re.match(r"postgresql(\+psycopg2?)?://", url):
                postgresql.write(claim, "postgresql://" + url[scheme.end() :], table, mode, frames)
            else:  # SQLAlchemy is slow to import.
                from kiteboxes.io.tables.database_writers import through_sqlalchemy

                through_sqlalchemy.write(claim, url, table, mode, frames)

        self._guarded(run)
        return True

    def _guarded(self, run: Callable[[str], T]) -> T:
        """Calls `run` with the full URL. What it raises comes without password or traceback."""
        password = password_in(self.password_variable)
        escaped = urllib.parse.quote(password, safe="")
        url = self.url
        if password and self.warehouse != "bigquery":  # There it is a key, and has no user.
            url = re.sub("://([^/?]*)@", rf"://\1:{escaped}@", url, count=1)
            if url == self.url:
                raise KiteboxesError(
                    "A password needs a user: write the URL as scheme://user@host/db."
                )
        try:
            return run(url)
        except (Exception, pl.exceptions.PanicException) as error:
            cause = str(error)
        for secret in filter(None, [escaped, password]):
            cause = cause.replace(secret, "***")
        raise KiteboxesError(f"In {self.url}: {cause}")


def password_in(variable: str) -> str:
    """It is empty only if no variable is named."""
    password = os.environ.get(variable, "")
    if variable and not password:
        # Any other text may be the password itself, typed in the wrong place.
        named = variable if variable.endswith("_PASSWORD") else "that `password_variable` names"
        raise KiteboxesError(
            f"The environment variable {named} is not set. Put the password in it, or change "
            "`password_variable`. On a cluster, it must be set on the workers."
        )
    return password


def _scan(source: str, url: str, **options: Any) -> pl.LazyFrame:
    """Text that fails as SQL may still be the name of a table, such as `my table` or `order`."""
    failures = []
    for spelling in dict.fromkeys([source, quoted_table(source), quoted(source)]):
        try:
            scan = pl.scan_database(spelling, url, **options)
            scan.collect_schema()
            return scan
        except Exception as error:
            failures.append(error)
            if _REFUSED.search(str(error).replace(source, "")):
                break  # Further attempts could lock the account.
    raise failures[0]
