"""What all boxes that import a table share."""

from collections.abc import Sequence
from typing import Annotated

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context, Range, SharedHelp
from kiteboxes.boxes.declare.kinds import Code
from kiteboxes.boxes.declare.notebook_object import watch_calls
from kiteboxes.io.tables.schemas import require_columns
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.databases_and_frames import Visit
from kiteboxes.query.sql import query
from kiteboxes.state import Table

ImportedColumns = Annotated[list[str], SharedHelp("The columns to keep. By default, all.")]
Limit = Annotated[int, SharedHelp("The most rows to keep."), Range(low=0)]
LastQuery = Annotated[
    str,
    SharedHelp("A query to apply last, in which the table is named `this`."),
    Code(language="sql"),
]


def imported(
    context: Context,
    source: Import,
    columns: Sequence[str] = (),
    limit: int | None = None,
    sql: str = "",
) -> Table:
    """Parses the source, unless its result is cached, and applies the options of all imports."""
    summary = context.fetch(source.summary)
    table, notes = source.result(summary)
    context.notes += notes
    context.dropped |= source.dropped(summary)
    table = table.select(require_columns(columns, list(table.columns)))
    if limit is not None:
        table = ops.take_table(table, ops.slice_rows(table.rows, 0, limit))
    return query(sql, {"this": lambda: table}) if sql.strip() else table


def new_visit(context: Context, source: str) -> Visit:
    """Names one reading of a source without a fingerprint. Each call of the box starts another."""
    visit = Visit()
    watch_calls(context, source)
    context.watch(lambda: visit.outdated)
    return visit
