"""Boxes that read and write tables in databases."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from kiteboxes.boxes.declare import Category, Context, Inputs, Name, Sql, Text, box
from kiteboxes.boxes.declare.embedding import into_database_query
from kiteboxes.boxes.declare.kinds import Json
from kiteboxes.boxes.declare.notebook_object import note_call
from kiteboxes.boxes.importing.csv_json_excel import Count, imported, new_visit
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import source_file
from kiteboxes.io.tables.databases import SQLITE, Database
from kiteboxes.operations.exports.tables import export_database
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.databases_and_frames import read_database
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Export, Table

_SECRET = re.compile(
    r"://[^/@]*:.*@|^[^/]*/[^/@]*@|(password|passwd|pwd|secret|token)\w*\s*(=|%3d)", re.I | re.S
)


@dataclass(frozen=True)
class _Guarded(Text):
    """Checked before it is stored, and never repeated in a message: it may be a password."""

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        return self.check(super().to_json(value, objects), Inputs({}))


class _Url(_Guarded):
    def check(self, value: Json, inputs: Inputs) -> str:
        url = re.sub("^jdbc:sqlite:(?!//)", SQLITE, str(value).strip()).removeprefix("jdbc:")
        if _SECRET.search(url) and not (url.startswith(SQLITE) and "?" not in url):
            raise KiteboxesError(
                "It holds a password, which would be saved with the workspace. Take it out, put "
                "it in an environment variable, and give that name as `password_variable`."
            )
        if not re.match(r"[\w+]+://.", url):
            raise KiteboxesError(
                "It must be like postgresql://user@host/database or sqlite:///file.db."
            )
        return re.sub("^postgres://", "postgresql://", url)

    def map_paths(self, value: Json, change: Callable[[str], str]) -> Json:
        is_file = isinstance(value, str) and value.startswith(SQLITE)
        return SQLITE + change(value.removeprefix(SQLITE)) if is_file else value


class _Variable(_Guarded):
    def check(self, value: Json, inputs: Inputs) -> str:
        if not isinstance(value, str) or not re.fullmatch("([A-Z_][A-Z0-9_]*)?", value):
            raise KiteboxesError(
                "It must be the name of an environment variable, in capitals, not the password."
            )
        return value


class _Source(Text):
    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        note_call(objects, str(value))
        return super().to_json(value, objects)

    def embed(self, texts: Sequence[str], values: Sequence[Any]) -> Json:
        return into_database_query(texts, values)


Url = Annotated[str, _Url()]
Variable = Annotated[str, _Variable()]
Mode = Literal[
    "The table must not exist",
    "Drop the table if it already exists",
    "Insert into an existing table",
]


@box("Import from database", Category.IMPORT, lynxkite=["Import JDBC"])
def import_database(
    context: Context,
    url: Url,
    table: Annotated[str, _Source(empty=False)],
    *,
    password_variable: Variable = "",
    version: int = 0,
    imported_columns: list[str] = [],
    limit: Count | None = None,
    sql: Sql = "",
) -> Table:
    """Reads a table, or the result of a query, from a database.

    All rows come from one query, in the database's order. They are read again whenever this box
    is called, changed or opened, and whenever a SQLite file changes. In between, all results come
    from the same reading, whose time the box shows.

    Args:
        url: Such as `postgresql://user@host/database` or `sqlite:///file.db`, without a password.
        table: A table's name, which may begin with its schema, or a query for the database.
        password_variable: The environment variable that holds the password.
        version: Change it to read the table again.
        imported_columns: The columns to keep. By default, all.
        limit: The most rows to keep.
        sql: A query to apply last, in which the table is named `this`.
    """
    database = _database(context, url, password_variable)
    if path := database.sqlite_path:
        context.watch(lambda: _sqlite_state(path))
    visit = new_visit(context, table)
    source = Import(read_database, visit, database, table, imported_columns, limit)
    return imported(context, source, sql=sql)


@box("Export to database", Category.EXPORT, lynxkite=["Export to JDBC"])
def export_to_database(
    context: Context,
    table: Table,
    url: Url,
    name: Name,
    *,
    mode: Mode = "The table must not exist",
    password_variable: Variable = "",
) -> Export:
    """Writes the table to a database when it is computed, all of it or nothing.

    Inserted values are converted to the types of the table's columns. One that would be rounded or
    cut is an error. Between timestamps with and without a zone, the zone is UTC.

    Lists and records are written as JSON text. SQLite keeps dates as text and booleans as 0 or 1.

    Args:
        url: Such as `postgresql://user@host/database` or `sqlite:///file.db`, without a password.
        name: The table's name in the database, which may begin with its schema.
        mode: What to do about an existing table of that name.
        password_variable: The environment variable that holds the password.
    """
    database = _database(context, url, password_variable)
    return Export(f"{name} in {url}", export_database(table, database, name, mode))


def _database(context: Context, url: str, password_variable: str) -> Database:
    context.require_trust(f"connects to {url}")
    require_extra("database", "polars_database", "adbc_driver_postgresql", "sqlalchemy")
    return Database(url, password_variable)


def _sqlite_state(path: str) -> list[tuple[int, int]]:
    """It opens no file, since closing one would release the locks of the notebook's connections."""
    if not os.path.isfile(path):
        source_file(path)  # Raises the error that suggests another name.
    # The latest changes may be in a second file, which a mere reader leaves empty.
    stats = [os.stat(file) for file in (path, path + "-wal") if os.path.exists(file)]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats if stat.st_size]
