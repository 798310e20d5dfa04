"""Boxes that compute the columns of a table with SQL expressions."""

from kiteboxes.boxes.declare import Category, Column, Name, Sql, box
from kiteboxes.boxes.shared.sql_expressions import in_table
from kiteboxes.errors import errors_about
from kiteboxes.state import Table


@box("Transform", Category.WORKFLOW)
def transform(input: Table, *, new: dict[Column, Sql] = {}) -> Table:
    """Replaces columns of a table with SQL expressions. Their names and order stay.

    Every expression sees the original row, so `{"a": "b", "b": "a"}` swaps two columns.

    Args:
        new: For each column to change, its new value, such as `{"name": "upper(name)"}`.
    """
    changed = {}
    for name, value in new.items():
        if value.strip():
            with errors_about(f"For {name!r}"):
                changed[name] = in_table(input, value)
    return input.with_columns(changed)


@box("Derive column", Category.WORKFLOW)
def derive_column(input: Table, *, name: Name, value: Sql) -> Table:
    """Adds a column to the end of a table, computed from a SQL expression.

    An existing column of that name is removed. An aggregate is over all rows.

    Args:
        name: The new column.
        value: The expression, such as `price * quantity`.
    """
    others = input.select(column for column in input.columns if column != name)
    return others.with_columns({name: in_table(input, value)})
