"""The simplest queries, planned without the SQL parser, which takes 0.1 s to import."""

import re

from kiteboxes.kernels.relational import Direction
from kiteboxes.metagraph import Table
from kiteboxes.operations.sql.names import Tables
from kiteboxes.operations.sql.relational import page

LONGEST = 1000
_PLAIN = re.compile(
    r"select (?P<columns>\*|\w+(?: ?, ?\w+)*) from (?P<table>\w+)"
    r"(?: order by (?P<order>\w+(?: asc| desc)?(?: ?, ?\w+(?: asc| desc)?)*))?"
    r"(?: limit (?P<limit>\d{1,18}))? ?;?",
    re.IGNORECASE | re.ASCII,
)
_VALUES = ("true", "false", "null")


def plan_plain(sql: str, tables: Tables) -> Table | None:
    """Columns of one table, perhaps ordered and limited, with every name spelled exactly."""
    found = _PLAIN.fullmatch(" ".join(sql.split())) if len(sql) <= LONGEST else None
    if not found or found["table"] not in tables:
        return None
    table = tables[found["table"]]()
    selected = [] if found["columns"] == "*" else re.findall(r"\w+", found["columns"])
    keys = [key.split() for key in found["order"].split(",")] if found["order"] else []
    for name in [*selected, *(key[0] for key in keys)]:
        if name not in table.columns or name[0].isdigit() or name.lower() in _VALUES:
            return None
    if len(set(selected)) < len(selected) or not table.columns:
        return None
    result = table.select(selected or table.columns)
    order = []
    for name, *direction in keys:
        descending = "".join(direction).lower() == "desc"
        order.append((table[name], Direction(descending, nulls_last=descending)))
    limit = int(found["limit"]) if found["limit"] else None
    return page(result, order, limit, 0)
