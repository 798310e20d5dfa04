"""The box that writes a table to a database."""

from typing import Literal

from kiteboxes.boxes.declare import Category, Column, Context, Name, box
from kiteboxes.boxes.shared.databases import Url, Variable, database_at
from kiteboxes.errors import KiteboxesError
from kiteboxes.operations.exports.tables import export_database
from kiteboxes.state import Export, Table

Mode = Literal[
    "The table must not exist",
    "Drop the table if it already exists",
    "Insert into an existing table",
]


@box("Export to database", Category.EXPORT, lynxkite=["Export to JDBC", "Export to Hive"])
def export_to_database(
    context: Context,
    table: Table,
    url: Url,
    name: Name,
    *,
    mode: Mode = "The table must not exist",
    password_variable: Variable = "",
    partition_by: list[Column] = [],
) -> Export:
    """Writes the table to a database when it is computed, all of it or nothing.

    Hive cannot promise that for the last step, so an error there says what was written.

    Inserted values are converted to the types of the table's columns. One that would be rounded or
    cut is an error. Between timestamps with and without a zone, the zone is UTC.

    Lists and records are written as JSON text. SQLite keeps dates as text and booleans as 0 or 1.

    Args:
        url: Such as `postgresql://user@host/database`, `sqlite:///file.db`,
            `hive://user@host:10000/database` or `bigquery://project/dataset`, without a password.
        name: The table's name in the database, which may begin with its schema.
        mode: What to do about an existing table of that name.
        password_variable: The environment variable that holds the password, or for BigQuery a
            service account's key.
        partition_by: In Hive, the columns by which a new table is partitioned.
    """
    database = database_at(context, url, password_variable)
    if partition_by and database.warehouse != "hive":
        raise KiteboxesError("`partition_by` is only for Hive. Leave it empty.")
    partitions = list(dict.fromkeys(partition_by))
    return Export(f"{name} in {url}", export_database(table, database, name, mode, partitions))
