"""A table, paged and sorted in the kernel: only one page ever reaches the browser."""

import re
from pathlib import Path
from typing import Any

import traitlets

from kiteboxes import operations as ops
from kiteboxes.engine import Job
from kiteboxes.state import Graph, Plot, Table, graph_tables, with_segment_columns
from kiteboxes.widgets.download import Download, write_csv
from kiteboxes.widgets.inspectors.pages import Page, Source
from kiteboxes.widgets.value_text import show_type, show_value

PAGE_ROWS = 10
LONGEST_NAME = 60


class TableGrid(Page, Download):
    module = "table"

    page = traitlets.Dict().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(self._write_csv, "Download CSV")
        self._table, self._start, self._descending = "", 0, False
        self._sort: str | None = None
        self._path: tuple[str, ...] = ()
        """The segmentation that was last in focus. A step to another shows its vertices."""

    def on_choose(self, table: str) -> None:
        self._table, self._start, self._sort = table, 0, None
        self.source.reload()

    def on_sort(self, sort: str | None, descending: bool) -> None:
        self._sort, self._descending, self._start = sort, descending, 0
        self.source.reload()

    def on_turn(self, rows: int) -> None:
        """By some rows and not to a row, so that each of several quick presses counts."""
        self._start = _page_start(self._start + rows, self.page["total"])
        self.source.reload()

    def attach(self, source: Source) -> None:
        super().attach(source)
        if source.path != self._path:
            self._path = source.path
            self._table, self._start, self._sort = ".".join([*self._path, "vertices"]), 0, None

    def fetch(self, source: Source, job: Job) -> Any:
        tables = _tables(source)
        name = self._table if self._table in tables else next(iter(tables))
        table: Table = tables[name]()
        total = source.engine.count(table.rows, job)
        start = _page_start(self._start, total)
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
        self.page, self._start = data, data["start"]

    def _write_csv(self, folder: Path, job: Job) -> Path:
        """All rows of the table that is shown, in the order shown."""
        source, name, sort = self.source, self.page["table"], self.page["sort"]
        table: Table = _tables(source)[name]()
        if sort is not None:
            table = ops.take_table(table, ops.sort([table[sort]], [self.page["descending"]]))
        words = ["query" if source.scratch else source.box_id, *[name] * (name != "rows")]
        stem = re.sub(r"\W+", "_", " ".join(words))[:LONGEST_NAME]
        with source.monitor.workspace.planner.tracing(source.box_id):
            return write_csv(table, folder / f"{stem}.csv", source.engine, job)


def _page_start(row: int, total: int) -> int:
    return max(0, min(row, total - 1)) // PAGE_ROWS * PAGE_ROWS


def _tables(source: Source) -> dict[str, Any]:
    state = source.state
    own = (
        graph_tables(with_segment_columns(state))
        if isinstance(state, Graph)
        else {"rows": lambda: state.data if isinstance(state, Plot) else state}
    )
    return own | {f"dropped: {why}": lambda t=table: t for why, table in source.dropped.items()}
