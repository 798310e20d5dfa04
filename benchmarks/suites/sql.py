"""SQL, expressions and Python boxes, beside DuckDB or the plain Polars code for the same rows."""

import functools

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from polars.testing import assert_frame_equal

from benchmarks import data, processes

WEIGHT = pl.col("weight")


def _beside_polars(bench, ours, theirs):
    table, frame = bench.table(), bench.frame().lazy()
    found = bench.ours(lambda: ours(table).to_polars())
    expected = bench.peer("Polars", lambda: theirs(frame).collect())
    assert_frame_equal(found, expected, check_dtypes=False)


def _query(bench, sql, theirs):
    _beside_polars(bench, lambda table: table.sql(sql), theirs)


def sql_filter(bench):
    "SQL: filter and project"
    _query(
        bench,
        "select src, weight * 2 as w from input where weight > 5 and kind <> 'kind 7'",
        lambda f: f.filter(WEIGHT > 5, pl.col("kind") != "kind 7").select("src", w=WEIGHT * 2),
    )


def sql_few_groups(bench):
    "SQL: 100 groups"
    _query(
        bench,
        "select kind, count(*) n, avg(weight) w from input group by kind",
        lambda f: f.group_by("kind").agg(n=pl.len(), w=WEIGHT.mean()).sort("kind"),
    )


def sql_many_groups(bench):
    "SQL: a group per vertex"
    _query(
        bench,
        "select src, sum(weight) weight from input group by src",
        lambda f: f.group_by("src").agg(WEIGHT.sum()).sort("src"),
    )


def sql_top(bench):
    "SQL: top 5"
    _query(
        bench,
        "select src, weight from input order by weight desc limit 5",
        lambda f: f.select("src", "weight").sort("weight", descending=True).head(5),
    )


def sql_sort(bench):
    "SQL: sort"
    _query(
        bench,
        "select src, dst from input order by dst",
        lambda f: f.select("src", "dst").sort("dst", maintain_order=True),
    )


def sql_join(bench):
    "SQL: join"
    _query(
        bench,
        "select dst, n from input "
        "join (select src, count(*) n from input group by src) using (src)",
        lambda f: f.join(f.group_by("src").len("n"), "src", maintain_order="left").select(
            "dst", "n"
        ),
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


def sql_anchored_self_join(bench):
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


def sql_two_stops(bench):
    "SQL: routes with two stops, among 50,000"
    path = _parquet("routes", lambda: _routes(50_000))
    _beside_duckdb(bench, path, TWO_STOPS)
    if not bench.warming_up:
        peak = processes.report_of("sql_peak", path, TWO_STOPS)["memory"]
        bench.remark = f" (a new process peaks at {peak:,.0f} MB)"


def _parallel_edges(count):
    """Each pair of ends comes about ten times, and a vertex has about 30 neighbours."""
    random = np.random.default_rng(0)
    pairs = random.integers(max(2, count // 300), size=(max(1, count // 10), 2))
    return pl.DataFrame(random.choice(pairs, count), ["src", "dst"], orient="row")


def sql_triangles(bench):
    "SQL: count triangles, on a tenth as many edges of which most are parallel"
    count = bench.edges // 10
    path = _parquet(f"repeated-pairs-{count}", lambda: _parallel_edges(count))
    sql = """select count(*) as n from input a join input b on a.dst = b.src
        join input c on b.dst = c.src and c.dst = a.src"""
    _beside_duckdb(bench, path, sql)


def sql_window(bench):
    "SQL: rank in a window"
    _query(
        bench,
        "select rank() over (partition by src order by weight) weight from input",
        lambda f: f.select(WEIGHT.rank("min").over("src")),
    )


def filter_with_sql(bench):
    "Filter with SQL"
    _beside_polars(bench, lambda t: t.filter_with_sql("weight > 5"), lambda f: f.filter(WEIGHT > 5))


def derive_column(bench):
    "Derive column"
    _beside_polars(
        bench,
        lambda t: t.derive_column(name="x", value="if(weight > 5, ln(weight), src / weight)"),
        lambda f: f.with_columns(
            x=pl.when(WEIGHT > 5).then(WEIGHT.log()).otherwise(pl.col("src") / WEIGHT)
        ),
    )


def transform(bench):
    "Transform"
    _beside_polars(
        bench,
        lambda t: t.transform(new={"kind": "upper(kind)"}),
        lambda f: f.with_columns(pl.col("kind").str.to_uppercase()),
    )


def compute_in_python(bench):
    "Compute in Python"
    table, frame = bench.table(), bench.frame()
    code = "df['x']: float = np.log(df.weight)"
    bench.ours(lambda: table.compute_in_python(code, outputs="df.x: float").compute())

    def by_hand():
        return pl.from_pandas(np.log(frame.select("weight").to_pandas().weight))

    bench.peer("pandas", by_hand)


def create_graph_in_python(bench):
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


CASES = [
    sql_filter, sql_few_groups, sql_many_groups, sql_top, sql_sort, sql_join,
    sql_anchored_self_join, sql_two_stops, sql_triangles, sql_window,
    filter_with_sql, derive_column, transform, compute_in_python, create_graph_in_python,
]  # fmt: skip
