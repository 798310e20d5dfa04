"""From a CSV file to the highest PageRank, through each interface and at three sizes."""

import argparse
import functools
import math
import re
import tempfile
import time
from pathlib import Path

from distributed import Client

import kiteboxes as kb
from benchmarks import clusters, data
from benchmarks.pages import OURS, Row, verdict
from benchmarks.processes import fastest, file_to_answer, output_of
from benchmarks.scripts.file_to_answer import PAGERANK
from tests.browser import gestures
from tests.browser.jupyter import jupyter_in

SHARES_OF_EDGES = [0.001, 0.1, 1]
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


def _canvas(jupyter, path: Path) -> tuple[float, str]:
    """In a new kernel, from choosing the file in the import box to the answer on the screen."""
    with tempfile.TemporaryDirectory(dir=jupyter.folder) as folder:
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


def _cluster(client: Client, path: Path) -> tuple[float, str]:
    ws, start = kb.Workspace(engine=kb.Engine(client, disk_limit=0)), time.perf_counter()
    answer = _highest(ws, path).to_polars().item()
    return time.perf_counter() - start, answer


def _rows(edges: int, jupyter, repeats: int) -> list[Row]:
    path = data.edge_file("rmat", edges)
    ours, theirs = (
        fastest(*(file_to_answer(contender, PAGERANK, path) for _ in range(repeats)))
        for contender in (OURS, "SciPy")
    )
    highest = theirs["answer"][0]
    assert math.isclose(ours["answer"][0], highest, rel_tol=1e-6)

    def checked(interface, runs: int = 1) -> float:
        seconds, text = min(interface(path) for _ in range(runs))
        assert math.isclose(float(re.findall(r"Highest: ([\d.]+)", text)[0]), highest, rel_tol=1e-6)
        return seconds

    with clusters.cluster(2) as client:
        on_workers = checked(functools.partial(_cluster, client))
    times = {
        "Python script": (ours["seconds"], theirs["seconds"]),
        "command line": (checked(_command_line, repeats), theirs["seconds"]),
        "canvas": (checked(functools.partial(_canvas, jupyter)), theirs["without imports"]),
        "two workers": (on_workers, theirs["without imports"]),
    }
    return [
        {
            "Edges": edges,
            "Interface": name,
            "kiteboxes (s)": seconds,
            "SciPy (s)": peer,
            "kiteboxes is": verdict(seconds, peer),
        }
        for name, (seconds, peer) in times.items()
    ]


def run(options: argparse.Namespace) -> list[Row]:
    sizes = [round(share * options.edges) for share in SHARES_OF_EDGES]
    with tempfile.TemporaryDirectory() as folder, jupyter_in(Path(folder)) as jupyter:
        return [row for edges in sizes for row in _rows(edges, jupyter, options.repeats)]
