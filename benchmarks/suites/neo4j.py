"""A typed graph goes to a Bolt server and comes back, beside a script on the same driver.

Each export gets a new server. The graph has a tenth of `--edges`, and each side runs once.
"""

import argparse
import os
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

import neo4j
import numpy as np
import polars as pl
import psutil
from polars.testing import assert_frame_equal

import kiteboxes as kb
from benchmarks import pages
from tests.bolt_server import PASSWORD, USER, bolt_server

BATCH = 10_000
HEAP = "-Xmx6g", "-Xms3g"
EDGE_TYPES = {"OWNS": ("Customer", "Account"), "PAYS": ("Account", "Account")}
Tables = dict[str, pl.DataFrame]


def bank(edges: int) -> tuple[Tables, Tables]:
    """The tables of vertices and of edges, by type. Both vertex types have the same ids."""
    random, size = np.random.default_rng(0), max(1, edges // 20)
    ids = pl.DataFrame({"id": np.arange(size)})
    vertices = {
        "Customer": ids.with_columns(name=pl.format("customer {}", "id")),
        "Account": ids.with_columns(balance=random.random(size)),
    }

    def links(count: int, **columns: Any) -> pl.DataFrame:
        src, dst = random.integers(size, size=(2, count))
        return pl.DataFrame({"src": src, "dst": dst, **columns})

    owns, pays = edges // 10, edges - edges // 10
    return vertices, {
        "OWNS": links(owns, since=random.integers(2000, 2025, owns)),
        "PAYS": links(pays, amount=random.random(pays)),
    }


def our_export(url: str, vertices: Tables, edges: Tables) -> None:
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    customers, accounts = map(ws.import_dataframe, vertices.values())
    graph = customers.use_table_as_vertices(key="id", type="Customer")
    graph = graph.add_vertices(accounts, key="id", type="Account")
    for type, (src, dst) in EDGE_TYPES.items():
        ends = {"src": "src", "dst": "dst", "src_type": src, "dst_type": dst}
        graph = graph.add_edges(ws.import_dataframe(edges[type]), type=type, **ends)
    graph.export_graph_to_neo4j(url=url, username=USER).compute()


def our_import(url: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    graph = ws.import_from_neo4j(url=url, username=USER, key="id")
    edges = graph.sql(
        "select edge_type as type, src_type, src_id as src, dst_type, dst_id as dst, "
        "edge_since as since, edge_amount as amount from edges"
    )
    return graph.to_polars(), edges.to_polars()


def script_export(url: str, vertices: Tables, edges: Tables) -> None:
    """As the driver's manual advises: an index on the key, UNWIND, and a commit for each batch."""
    with neo4j.GraphDatabase.driver(url, auth=(USER, PASSWORD), telemetry_disabled=True) as driver:

        def send(query: str, frame: pl.DataFrame) -> None:
            for batch in frame.iter_slices(BATCH):
                driver.execute_query(f"UNWIND $rows AS row {query}", rows=batch.to_dicts())

        for label, frame in vertices.items():
            driver.execute_query(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")
            send(f"CREATE (n:{label}) SET n = row", frame)
        for type, (src, dst) in EDGE_TYPES.items():
            match = f"MATCH (a:{src} {{id: row.src}}) MATCH (b:{dst} {{id: row.dst}})"
            send(f"{match} CREATE (a)-[r:{type}]->(b) SET r = row", edges[type])


def script_import(url: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    queries = (
        "MATCH (n) RETURN labels(n)[0] AS type, n.id AS id, n.name AS name, n.balance AS balance",
        "MATCH (a)-[r]->(b) RETURN type(r) AS type, labels(a)[0] AS src_type, a.id AS src, "
        "labels(b)[0] AS dst_type, b.id AS dst, r.since AS since, r.amount AS amount",
    )
    with (
        neo4j.GraphDatabase.driver(url, auth=(USER, PASSWORD), telemetry_disabled=True) as driver,
        driver.session(fetch_size=BATCH) as session,
    ):

        def read(query: str) -> pl.DataFrame:
            result = session.run(query)
            rows = [tuple(record) for record in result]
            return pl.DataFrame(rows, result.keys(), orient="row", infer_schema_length=None)

        return read(queries[0]), read(queries[1])


def clocks() -> np.ndarray:
    """Wall seconds, our CPU seconds, and the server's."""
    servers = (child for child in psutil.Process().children() if child.name() == "java")
    used = sum(sum(server.cpu_times()[:2]) for server in servers)
    return np.array([time.perf_counter(), time.process_time(), used])


def timed(function: Callable, *arguments: Any) -> tuple[list[float], Any]:
    start = clocks()
    result = function(*arguments)
    return (clocks() - start).tolist(), result


def require_equal(back: Sequence[pl.DataFrame], vertices: Tables, edges: Tables) -> None:
    with_ends = {
        type: edges[type].with_columns(src_type=pl.lit(src), dst_type=pl.lit(dst))
        for type, (src, dst) in EDGE_TYPES.items()
    }
    for found, tables in zip(back, (vertices, with_ends), strict=True):
        typed = (frame.with_columns(type=pl.lit(type)) for type, frame in tables.items())
        options = {"check_row_order": False, "check_column_order": False, "check_exact": True}
        assert_frame_equal(found, pl.concat(typed, how="diagonal"), **options)


def run(options: argparse.Namespace) -> list[pages.Row]:
    os.environ["NEO4J_PASSWORD"] = PASSWORD
    graph = bank(edges := options.edges // 10)
    seconds: dict[str, list[list[float]]] = {"Export": [], "Import": []}
    with bolt_server(*HEAP) as url:
        seconds["Export"].append(timed(our_export, url, *graph)[0])
        for read in our_import, script_import:
            taken, back = timed(read, url)
            require_equal(back, *graph)
            seconds["Import"].append(taken)
    if re.search(options.only, "Export"):
        with bolt_server(*HEAP) as url:
            seconds["Export"].append(timed(script_export, url, *graph)[0])
            require_equal(script_import(url), *graph)
    return [
        {
            "Job": f"{job} {edges:,} edges",
            "kiteboxes: wall, client CPU, server CPU (s)": ", ".join(map(pages.cell, ours)),
            "Driver script: the same": ", ".join(map(pages.cell, theirs[0])) if theirs else None,
            "In CPU time, kiteboxes is": pages.verdict(sum(ours[1:]), sum(theirs[0][1:]))
            if theirs
            else None,
        }
        for job, (ours, *theirs) in seconds.items()
    ]
