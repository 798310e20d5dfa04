"""SQL, expressions and Python boxes, beside DuckDB or the plain Polars code for the same rows."""

import functools

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from polars.testing import assert_frame_equal

from benchmarks import data, processes
from benchmarks.comparison import Bench, Cases

WEIGHT = pl.col("weight")

CASES = Cases()
case = CASES.case


def _column_sums(rows: pl.DataFrame) -> list[float]:
    """Figures to compare that do not depend on the order of the rows."""
    numbers = rows.with_columns(pl.col(pl.String).hash() % 1000).cast(pl.Float64)
    return [rows.height, *numbers.sum().row(0)]


def _beside_polars(bench, ours, theirs, sql=None):
    """Every side starts from the table in its own memory. Given `sql`, DuckDB joins in."""
    table, frame = bench.table(), bench.frame()
    bench.ours(lambda: ours(table).to_polars())
    bench.polars(theirs(frame.lazy()))
    if sql:
        with duckdb.connect() as database:
            database.from_arrow(frame).create("input")
            bench.peer("DuckDB", lambda: database.sql(sql).pl())
    bench.agree(_column_sums, 1e-9)


def _query(bench, sql, theirs):
    _beside_polars(bench, lambda table: table.sql(sql), theirs, sql)


@case(2)
def sql_filter(bench: Bench) -> None:
    "SQL: filter and project"
    _query(
        bench,
        "select src, weight * 2 as w from input where weight > 5 and kind <> 'kind 7'",
        lambda f: f.filter(WEIGHT > 5, pl.col("kind") != "kind 7").select("src", w=WEIGHT * 2),
    )


@case(2)
def sql_few_groups(bench: Bench) -> None:
    "SQL: 100 groups"
    _query(
        bench,
        "select kind, count(*) n, avg(weight) w from input group by kind",
        lambda f: f.group_by("kind").agg(n=pl.len(), w=WEIGHT.mean()),
    )


@case(2)
def sql_many_groups(bench: Bench) -> None:
    "SQL: a group per vertex"
    _query(
        bench,
        "select src, sum(weight) weight from input group by src",
        lambda f: f.group_by("src").agg(WEIGHT.sum()),
    )


@case(2)
def sql_top(bench: Bench) -> None:
    "SQL: top 5"
    _query(
        bench,
        "select src, weight from input order by weight desc limit 5",
        lambda f: f.select("src", "weight").sort("weight", descending=True).head(5),
    )


@case(4)
def sql_sort(bench: Bench) -> None:
    "SQL: sort"
    _query(
        bench,
        "select src, dst from input order by dst",
        lambda f: f.select("src", "dst").sort("dst"),
    )


@case(4)
def sql_join(bench: Bench) -> None:
    "SQL: join"
    _query(
        bench,
        "select dst, n from input "
        "join (select src, count(*) n from input group by src) using (src)",
        lambda f: f.join(f.group_by("src").len("n"), "src").select("dst", "n"),
    )


def _beside_duckdb(bench, path, sql):
    """From the Parquet file to the answer."""
    found = bench.ours(lambda: bench.ws.import_parquet(path).sql(sql).to_polars())
    with duckdb.connect() as database:
        database.execute(f"create view input as from '{path}'")
        expected = bench.peer("DuckDB", lambda: database.sql(sql).pl())
    assert_frame_equal(found, expected, check_row_order=False, check_dtypes=False)


def _parquet(name, make):
    return data.cached(f"{name}.parquet", lambda path: make().write_parquet(path))


@case(1)
def sql_anchored_self_join(bench: Bench) -> None:
    "SQL: two hops from one vertex, from Parquet"
    path = _parquet(f"pairs-{bench.edges}", lambda: data.rmat(bench.edges))
    sql = "select x.dst as via, y.dst from input x join input y on x.dst = y.src where x.src = 1105"
    _beside_duckdb(bench, path, sql)


def _routes(count):
    """Flights among 2,000 airports, of which those with low numbers are hubs."""
    ends = (np.random.default_rng(0).random((2, count)) ** 3 * 2000).astype(int)
    return pl.DataFrame({"src": ends[0], "dst": ends[1]})


TWO_STOPS = """select a.dst as first, c.src as second
    from input a join input b on a.dst = b.src join input c on b.dst = c.src
    where a.src = 300 and c.dst = 900"""


@case(200)
def sql_two_stops(bench: Bench) -> None:
    "SQL: routes with two stops"
    path = _parquet(f"routes-{bench.edges}", lambda: _routes(bench.edges))
    _beside_duckdb(bench, path, TWO_STOPS)
    if bench.checking:
        peak = processes.report_of("sql_peak", path, TWO_STOPS)["memory"]
        bench.remark = f"A new process of ours peaks at {peak:,.0f} MB"


def _parallel_edges(count):
    """Each pair of ends comes about ten times, and a vertex has about 30 neighbours."""
    random = np.random.default_rng(0)
    pairs = random.integers(max(2, count // 300), size=(max(1, count // 10), 2))
    return pl.DataFrame(random.choice(pairs, count), ["src", "dst"], orient="row")


@case(50)
def sql_triangles(bench: Bench) -> None:
    "SQL: count triangles, where most edges are parallel"
    count = bench.edges
    path = _parquet(f"repeated-pairs-{count}", lambda: _parallel_edges(count))
    sql = """select count(*) as n from input a join input b on a.dst = b.src
        join input c on b.dst = c.src and c.dst = a.src"""
    _beside_duckdb(bench, path, sql)


@case(5)
def sql_window(bench: Bench) -> None:
    "SQL: rank in a window"
    _query(
        bench,
        "select rank() over (partition by src order by weight) weight from input",
        lambda f: f.select(WEIGHT.rank("min").over("src")),
    )


@case(2)
def filter_with_sql(bench: Bench) -> None:
    "Filter with SQL"
    _beside_polars(bench, lambda t: t.filter_with_sql("weight > 5"), lambda f: f.filter(WEIGHT > 5))


@case(2)
def derive_column(bench: Bench) -> None:
    "Derive column"
    _beside_polars(
        bench,
        lambda t: t.derive_column(name="x", value="if(weight > 5, ln(weight), src / weight)"),
        lambda f: f.with_columns(
            x=pl.when(WEIGHT > 5).then(WEIGHT.log()).otherwise(pl.col("src") / WEIGHT)
        ),
    )


@case(2)
def transform(bench: Bench) -> None:
    "Transform"
    _beside_polars(
        bench,
        lambda t: t.transform(new={"kind": "upper(kind)"}),
        lambda f: f.with_columns(pl.col("kind").str.to_uppercase()),
    )


@case(2)
def compute_in_python(bench: Bench) -> None:
    "Compute in Python"
    table, frame = bench.table(), bench.frame()
    code = "df['x']: float = np.log(df.weight)"
    ours = bench.ours(lambda: table.compute_in_python(code, outputs="df.x: float").compute())

    def by_hand():
        return pl.from_pandas(np.log(frame.select("weight").to_pandas().weight))

    assert ours.to_polars()["x"].equals(bench.peer("pandas", by_hand))


@case(2)
def create_graph_in_python(bench: Bench) -> None:
    "Create graph in Python"
    code = f"""
vs["score"] = np.random.random({bench.edges // 10})
es["src"], es["dst"] = np.random.randint(len(vs), size=(2, {bench.edges}))
"""
    box = functools.partial(bench.ws.create_graph_in_python, code, outputs="vs.score: float")
    bench.ours(lambda: box().compute())

    def by_hand():
        frames = {"vs": pd.DataFrame(), "es": pd.DataFrame()}
        exec(code, {"np": np, **frames})
        return [pl.from_pandas(frame) for frame in frames.values()]

    bench.peer("pandas", by_hand)
