"""Errors that point at a part of the SQL."""

import contextlib
import re
from collections.abc import Iterator

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.query.sql.parsing import Node, as_sql

_CAUSED_BY_SQL = (KiteboxesError, pl.exceptions.PolarsError, TypeError, ValueError, OverflowError)


class UnknownName(KiteboxesError):
    """A column that the query lacks. In a subquery, the query around it may still have it."""

    def __init__(self, message: str, column: exp.Column) -> None:
        super().__init__(message)
        self.column = column


class _Explained(KiteboxesError):
    """An error that already quotes the SQL that it is about."""


@contextlib.contextmanager
def explaining(node: Node) -> Iterator[None]:
    """Makes an error quote the innermost expression that caused it."""
    try:
        yield
    except (_Explained, UnknownName):
        raise
    except _CAUSED_BY_SQL as error:
        # Polars knows columns by their attribute ids, which mean nothing to the user.
        cause = re.sub(r"[0-9a-f]{32}/", "", str(error).partition("\n\n")[0])
        if not isinstance(error, KiteboxesError):
            cause = f"Polars cannot compute this with these types: {cause}"
        sql = as_sql(node)[:200]
        raise _Explained(cause if cause.endswith(sql) else f"In {sql}: {cause}") from None
