"""The pages of figures. Each table stands between two comments that name its suite."""

import math
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {
    "manual": ROOT / "docs/benchmarks.md",
    "boxes": ROOT / "benchmarks/boxes.md",
    "growth": ROOT / "benchmarks/growth.md",
}
OURS = "kiteboxes"
EVEN_WITHIN = 1.05
EQUAL_QUALITY_WITHIN = 0.01

Row = dict[str, object]
"""The cells of a row, by their columns' titles."""


def suites_of(page: str) -> list[str]:
    return re.findall(r"^<!-- (\w+) -->$", PAGES[page].read_text("utf-8"), re.MULTILINE)


def verdict(our_seconds: float, their_seconds: float) -> str:
    """Says how we did in a race. A loss is bold."""
    if our_seconds > EVEN_WITHIN * their_seconds:
        return f"**{our_seconds / their_seconds:.1f}× slower**"
    if their_seconds > EVEN_WITHIN * our_seconds:
        return f"{their_seconds / our_seconds:.1f}× faster"
    return "even"


def quality_verdict(measure: str, scores: dict[str, float], best: Callable = max) -> str:
    """Lists all sides' scores, and says so if a peer's is clearly better than ours."""
    listed = ", ".join(f"{name} {cell(score)}" for name, score in scores.items())
    worse = not math.isclose(scores[OURS], best(scores.values()), rel_tol=EQUAL_QUALITY_WITHIN)
    better = "higher" if best is max else "lower"
    return f"{measure} ({better} is better): {listed}" + ". **Ours is worse**" * worse


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def markdown(rows: list[Row]) -> str:
    """A table of the rows, without the columns that are empty."""
    titles = dict.fromkeys(title for row in rows for title in row)
    titles = [title for title in titles if any(cell(row.get(title)) for row in rows)]
    lines = [titles, ["---"] * len(titles), *(map(row.get, titles) for row in rows)]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def current_commit() -> str:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()

    edited = git("status", "--porcelain", "--", "kiteboxes", "benchmarks/*.py")
    return f"commit {git('rev-parse', '--short', 'HEAD')}" + " plus local changes" * bool(edited)


def publish(suite: str, text: str) -> None:
    [path] = (path for page, path in PAGES.items() if suite in suites_of(page))
    start, end = f"<!-- {suite} -->\n", f"<!-- /{suite} -->"
    before, _, rest = path.read_text("utf-8").partition(start)
    path.write_text(f"{before}{start}{text}\n{end}{rest.partition(end)[2]}", "utf-8")
