"""A table, paged and sorted in the kernel: only one page ever reaches the browser."""

from typing import Any

import traitlets

from kiteboxes import operations as ops
from kiteboxes.engine import Job
from kiteboxes.state import Graph, Plot, Table, graph_tables
from kiteboxes.widgets.pages import Page, Source
from kiteboxes.widgets.parts import Drawn
from kiteboxes.widgets.values import show_type, show_value

PAGE_ROWS = 10


class TableGrid(Page, Drawn):
    module = "table"

    page = traitlets.Dict().tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._table, self._start, self._sort, self._descending = "", 0, None, False

    def on_show(self, table: str, start: int, sort: Any, descending: bool) -> None:
        self._table, self._start, self._sort, self._descending = table, start, sort, descending
        self.source.reload()

    def fetch(self, source: Source, job: Job) -> Any:
        tables = _tables(source)
        name = self._table if self._table in tables else next(iter(tables))
        table: Table = tables[name]()
        total = source.engine.count(table.rows, job)
        start = max(0, min(self._start, total - 1)) // PAGE_ROWS * PAGE_ROWS
        sort = self._sort if self._sort in table.columns else None
        order = ops.sort([table[sort]], [self._descending]) if sort is not None else None
        rows = ops.slice_rows(order.rows if order else table.rows, start, PAGE_ROWS)
        frame = source.engine.frame(
            ops.take_table(table, ops.take(order, rows) if order else rows), job
        )
        return {
            "tables": list(tables),
            "table": name,
            "columns": [[c, show_type(t), t.is_numeric()] for c, t in table.schema.items()],
            "rows": [[show_value(value) for value in row] for row in frame.rows()],
            "start": start,
            "size": PAGE_ROWS,
            "total": total,
            "sort": sort,
            "descending": self._descending,
        }

    def draw(self, data: Any) -> None:
        self.page = data


def _tables(source: Source) -> dict[str, Any]:
    state = source.state
    own = (
        graph_tables(state)
        if isinstance(state, Graph)
        else {"rows": lambda: state.data if isinstance(state, Plot) else state}
    )
    dropped = source.monitor.workspace.planner.plan(source.box_id).context.dropped
    return own | {f"dropped: {why}": lambda t=table: t for why, table in dropped.items()}
