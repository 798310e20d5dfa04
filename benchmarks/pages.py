"""The tables in the manual, each between two comments with its suite's name."""

import itertools
from pathlib import Path

import polars as pl

PAGES = sorted((Path(__file__).parents[1] / "docs").glob("benchmarks*.md"))


def markdown(table: pl.DataFrame) -> list[str]:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

    rows = [table.columns, ["---"] * table.width, *table.rows()]
    return [f"| {' | '.join(map(cell, row))} |" for row in rows]


def publish(suite: str, arguments: str, table: pl.DataFrame, partial: bool) -> None:
    """A `partial` table replaces only the rows of the same jobs."""
    start, end = f"<!-- {suite} -->\n", f"\n<!-- /{suite} -->"
    [page] = (page for page in PAGES if start in page.read_text("utf-8"))
    before, _, rest = page.read_text("utf-8").partition(start)
    old, _, after = rest.partition(end)
    lines = [f"`{suite} {arguments}`", "", *markdown(table)]
    if partial:
        rows = {_job(line): line for line in [*old.splitlines()[4:], *lines[4:]]}
        lines = [*old.splitlines()[:4], *rows.values()]
    page.write_text(before + start + "\n".join(lines) + end + after, "utf-8")


def _job(row: str) -> tuple[str, ...]:
    """The cells before the first measurement."""
    first, *cells = row.strip("| ").split(" | ")
    return first, *itertools.takewhile(lambda cell: not cell[:1].isdigit(), cells)
