"""From a CSV file to the highest PageRank, through each interface and at four sizes."""

import argparse
import math
import tempfile
import time
from pathlib import Path

import polars as pl

import kiteboxes as kb
from benchmarks import clusters, data
from benchmarks.processes import file_to_answer, output_of
from tests.browser import gestures
from tests.browser.jupyter import jupyter_in

SHARES_OF_EDGES = [0.001, 0.1, 1, 10]
RANK = "select 'Highest: ' || max(page_rank) as answer from vertices"

EDITOR = """
import os, kiteboxes as kb
os.environ["KITEBOXES_CACHE"] = {cache!r}
kb.Workspace.load({workspace!r})
"""


def _highest(ws: kb.Workspace, path: Path) -> kb.Handle:
    graph = ws.import_csv(path).use_table_as_graph(src="src", dst="dst")
    return graph.compute_pagerank(iterations=clusters.ROUNDS).sql(RANK)


def _saved(path: Path, folder: str) -> Path:
    """The workspace for that file, made without reading it."""
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    _highest(ws, data.edge_file("rmat", 1000))
    ws.diagram.set("import_csv_1", {"filename": path})
    ws.save(Path(folder, "job.json"))
    return ws.path


def _command_line(path: Path) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        workspace, start = _saved(path, folder), time.perf_counter()
        printed = output_of("-m", "kiteboxes", "run", workspace, "-o", "sql_1")
        return time.perf_counter() - start, printed.decode()


def _canvas(path: Path) -> tuple[float, str]:
    """In a new kernel, from choosing the file in the import box to the answer on the screen."""
    with tempfile.TemporaryDirectory() as folder, jupyter_in(Path(folder)) as jupyter:
        workspace = _saved(Path(folder, "none.csv"), folder)
        page = jupyter.open([EDITOR.format(cache=folder, workspace=str(workspace))])
        gestures.output(page, "sql_1").click()
        gestures.select(page, "import_csv_1")
        page.wait_for_timeout(2000)
        line = gestures.field(page, "filename").locator("input[type=text]").last
        line.fill(str(path))
        start = time.perf_counter()
        line.press("Enter")
        shown = page.wait_for_function("document.body.textContent.match(/Highest: [\\d.]+/)?.[0]")
        answer = time.perf_counter() - start, shown.json_value()
        jupyter.close_notebooks()
        return answer


def _cluster(path: Path) -> tuple[float, str]:
    with clusters.cluster(2) as client:
        ws, start = kb.Workspace(engine=kb.Engine(client, disk_limit=0)), time.perf_counter()
        answer = _highest(ws, path).to_polars().item()
        return time.perf_counter() - start, answer


def run(options: argparse.Namespace) -> pl.DataFrame:
    rows = []
    for edges in (round(share * options.edges) for share in SHARES_OF_EDGES):
        path, repeats = (
            data.edge_file("rmat", edges),
            1 if edges > options.edges else options.repeats,
        )
        ours, theirs = (
            min(
                (file_to_answer(contender, "pagerank", path) for _ in range(repeats)),
                key=lambda run: run["work"],
            )
            for contender in ("kiteboxes", "SciPy")
        )
        assert math.isclose(*ours["answer"], *theirs["answer"], rel_tol=1e-6)
        rows.append((edges, "Python", ours["work"], theirs["work"], ours["memory"]))
        for name, interface in [
            ("canvas", _canvas),
            ("command line", _command_line),
            ("two workers", _cluster),
        ]:
            took, text = min(interface(path) for _ in range(repeats))
            rank = pl.Series([text]).str.extract(r"Highest: ([\d.]+)").cast(pl.Float64).item()
            assert math.isclose(rank, *theirs["answer"], rel_tol=1e-6)
            peer = theirs["work"] + theirs["imports"] * (interface is _command_line)
            rows.append((edges, name, took, peer, None))
    columns = ["Edges", "Interface", "kiteboxes (s)", "SciPy (s)", "Our peak (MB)"]
    table = pl.DataFrame(rows, columns, orient="row")
    return table.insert_column(4, (pl.nth(3) / pl.nth(2)).alias("Speed-up"))
