"""Runs benchmark suites, and with --write puts their tables into docs/benchmarks.md."""

import argparse
import importlib
import pkgutil
import re
from pathlib import Path

import polars as pl

from benchmarks import suites

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def markdown(table: pl.DataFrame) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

    rows = [table.columns, ["---"] * table.width, *table.rows()]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", default=known, help=f"any of: {', '.join(known)}")
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--only", default="", help="run the cases with this in their name")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    for name in options.suites:
        table = markdown(importlib.import_module(f"{suites.__name__}.{name}").run(options))
        print(f"\n{name}\n\n{table}\n")
        if options.write:
            table = f"`{name} --edges {options.edges} --repeats {options.repeats}`\n\n{table}"
            start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
            before, after = re.split(f"(?s){start}.*{end}", PAGE.read_text("utf-8"))
            PAGE.write_text(f"{before}{start}\n{table}\n{end}{after}", "utf-8")


if __name__ == "__main__":
    main()
