"""SQL, expressions and Python boxes, beside the plain Polars code for the same rows."""

import functools

import numpy as np
import pandas as pd
import polars as pl
from polars.testing import assert_frame_equal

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
    sql_filter, sql_few_groups, sql_many_groups, sql_top, sql_sort, sql_join, sql_window,
    filter_with_sql, derive_column, transform, compute_in_python, create_graph_in_python,
]  # fmt: skip
