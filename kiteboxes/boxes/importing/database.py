"""The box that reads a table from a database."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from kiteboxes.boxes.declare import Category, Context, Inputs, Text, box
from kiteboxes.boxes.declare.escaping import into_database_query, into_warehouse_query
from kiteboxes.boxes.declare.kinds import Json
from kiteboxes.boxes.declare.notebook_object import note_call
from kiteboxes.boxes.shared.databases import Url, Variable, database_at
from kiteboxes.boxes.shared.imports import ImportedColumns, LastQuery, Limit, imported, new_visit
from kiteboxes.io.files import source_file
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.databases_and_frames import read_database
from kiteboxes.state import Table

_PARAMETRIC = "a query with parameters"


class _Filled(str):
    """A query with workspace parameters. How they are escaped depends on the box's URL."""

    for_warehouses: Callable[[str], str]


class _Source(Text):
    def check(self, value: Json, inputs: Inputs) -> Any:
        text = super().check(value, inputs)
        return value if isinstance(value, _Filled) else text

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if not isinstance(value, _Filled):  # That one comes from planning.
            note_call(objects, value if isinstance(value, str) else _PARAMETRIC)
        return super().to_json(value, objects)

    def embed(self, texts: Sequence[str], values: Sequence[Any]) -> Json:
        filled = _Filled(into_database_query(texts, values))
        filled.for_warehouses = functools.partial(into_warehouse_query, texts, values)
        return filled


@box(
    "Import from database",
    Category.IMPORT,
    lynxkite=[
        "Import JDBC",
        "Import from Hive",
        "Import from BigQuery (raw table)",
        "Import from BigQuery (Standard SQL result)",
    ],
)
def import_database(
    context: Context,
    url: Url,
    table: Annotated[str, _Source(empty=False)],
    *,
    password_variable: Variable = "",
    version: int = 0,
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table, or the result of a query, from a database.

    All rows come from one query, in the database's order. They are read again whenever this box
    is called, changed or opened, and whenever a SQLite file changes. In between, all results come
    from the same reading, whose time the box shows.

    Args:
        url: Such as `postgresql://user@host/database`, `sqlite:///file.db`,
            `hive://user@host:10000/database` or `bigquery://project/dataset`, without a password.
        table: A table's name, which may begin with its schema, or a query for the database.
        password_variable: The environment variable that holds the password, or for BigQuery a
            service account's key.
        version: Change it to read the table again.
    """
    database = database_at(context, url, password_variable)
    if path := database.sqlite_path:
        context.watch(lambda: _sqlite_state(path))
    visit = new_visit(context, _PARAMETRIC if isinstance(table, _Filled) else table)
    if isinstance(table, _Filled):
        table = table.for_warehouses(database.warehouse) if database.warehouse else str(table)
    source = Import(read_database, visit, database, table, imported_columns, limit)
    return imported(context, source, sql=sql)


def _sqlite_state(path: str) -> list[tuple[int, int]]:
    """It opens no file, since closing one would release the locks of the notebook's connections."""
    if not os.path.isfile(path):
        source_file(path)  # Raises the error that suggests another name.
    # The latest changes may be in a second file, which a mere reader leaves empty.
    stats = [os.stat(file) for file in (path, path + "-wal") if os.path.exists(file)]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats if stat.st_size]
