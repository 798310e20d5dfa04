"""Paths in the order of time, and windows of time."""

import datetime as dt

import duckdb
import numba
import numpy as np
import polars as pl

from benchmarks import data
from benchmarks.comparison import Bench, Cases

CASES = Cases()
YEAR = 365 * 86_400_000_000
LAST_WEEK = """select sum(weight) over (partition by src order by time
    range between interval 7 days preceding and current row) as total from input"""


def _events(edges: int, in_order: bool = False) -> str:
    """The R-MAT edges, each at a random microsecond of one year."""

    def write(path):
        ticks = np.random.default_rng(2).integers(YEAR, size=edges)
        time = pl.Series(np.sort(ticks) if in_order else ticks).cast(pl.Datetime("us"))
        frame = data.edge_frame("rmat", edges).drop("kind")
        frame.with_columns(time=time + dt.timedelta(days=19_723)).write_parquet(path)

    return str(data.cached(f"events-{edges}-{in_order}.parquet", write))


@numba.njit(cache=True)
def _one_pass(src, dst, time, arrival, previous):
    """Wu et al. (2014). It is right for edges in the order of time, if no times are equal."""
    for i in range(len(src)):
        if arrival[src[i]] <= time[i] < arrival[dst[i]]:
            arrival[dst[i]], previous[dst[i]] = time[i], src[i]


def _earliest_arrival(bench: Bench, in_order: bool, to_target: bool = False) -> None:
    path = _events(bench.edges, in_order)
    source, target = pl.scan_parquet(path).select("src").head(2).collect()["src"]

    def ours():
        graph = bench.ws.import_parquet(path).use_table_as_graph(src="src", dst="dst")
        if to_target:
            route = graph.find_earliest_arrival_path(source=source, target=target, time="time")
            return route.to_polars(columns=["arrival"])["arrival"]
        return graph.compute_earliest_arrival(source=source, time="time").to_polars(
            columns=["arrival"]
        )["arrival"]

    def script():
        edges = pl.read_parquet(path, columns=["src", "dst", "time"])
        edges = edges if edges["time"].is_sorted() else edges.lazy().sort("time").collect()
        ids = pl.concat([edges["src"], edges["dst"]]).unique().to_frame("id").with_row_index()
        src, dst = (
            edges.select(id=end).join(ids, "id", "left", maintain_order="left")["index"].to_numpy()
            for end in ("src", "dst")
        )
        time, never = edges["time"].to_physical().to_numpy(), np.iinfo(np.int64).max
        arrival, first = np.full(len(ids), never), (edges["src"] == source).arg_max()
        arrival[src[first]] = time[first]
        _one_pass(src, dst, time, arrival, previous := np.full(len(ids), -1))
        if not to_target:
            return pl.Series(arrival[arrival < never])
        route = [ids["id"].index_of(target)]
        while previous[route[-1]] >= 0:
            route.append(previous[route[-1]])
        return pl.Series(arrival[route])

    bench.ours(ours)
    bench.peer("Polars and Numba", script)
    bench.agree(lambda times: times.drop_nulls().to_physical().sort(), tolerance=0)


@CASES.case(1)
def earliest_arrival(bench: Bench) -> None:
    "Earliest arrival, from a file"
    _earliest_arrival(bench, in_order=False)


@CASES.case(1)
def earliest_arrival_in_order(bench: Bench) -> None:
    "Earliest arrival, from a file in time order"
    _earliest_arrival(bench, in_order=True)


@CASES.case(1)
def earliest_arrival_path(bench: Bench) -> None:
    "Earliest arrival path, from a file"
    _earliest_arrival(bench, in_order=False, to_target=True)


@CASES.case(1)
def last_week(bench: Bench) -> None:
    "SQL: each source's sum over the last 7 days, from a file"
    path = _events(bench.edges)
    bench.ours(lambda: bench.ws.import_parquet(path).sql(LAST_WEEK).to_polars())
    with duckdb.connect() as database:
        query = LAST_WEEK.replace("input", f"'{path}'")
        bench.peer("DuckDB", lambda: pl.DataFrame(database.sql(query)))
    bench.agree(lambda frame: frame["total"].sort())
