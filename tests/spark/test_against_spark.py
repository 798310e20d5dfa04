"""Generated queries give Spark's answer or a refusal of our own.

By default each form in the grammar runs about once. For a long run, set the count and the seed:

    KITEBOXES_SPARK_QUERIES=5000 KITEBOXES_SPARK_SEED=7 python dev.py heavy -s tests/spark
"""

import collections
import os
import re

import pytest

import kiteboxes as kb
from kiteboxes.query.functions import FUNCTIONS
from kiteboxes.query.functions.aggregating import AGGREGATES
from kiteboxes.query.sql.grouping import COUNTING, RANKING
from kiteboxes.runtime import batches
from tests.graphs import table
from tests.spark import grammar
from tests.spark.comparison import our_answer, spark_answers, verdict
from tests.spark.data import tables
from tests.spark.generator import generate
from tests.spark.reference import Spark

COUNT = int(os.environ.get("KITEBOXES_SPARK_QUERIES", "950"))
SEED = int(os.environ.get("KITEBOXES_SPARK_SEED", "1"))
NOT_IN_SPARK = {"array_sum", "array_mean", "geodistance", "hash", "string_intersect"}


@pytest.fixture
def spark(tmp_path):
    pytest.importorskip("pyspark")
    yield (session := Spark(tables(SEED), tmp_path))
    session.close()


@pytest.mark.heavy
def test_generated_queries_agree_with_spark(spark, local_engine, partitioned_engine, monkeypatch):
    cases, ours = list(dict.fromkeys(generate(SEED, COUNT))), {}
    for i, case in enumerate(cases):  # In turn on each of our engines, and on each of Polars'.
        monkeypatch.setattr(batches, "STREAMED_FROM", 0 if i % 2 else 10**9)
        ws = kb.Workspace(engine=partitioned_engine if i % 3 == 0 else local_engine)
        ours[case] = our_answer(table(ws, tables(SEED)["one"]), case)
    theirs = spark_answers(spark.columns, [c for c in cases if not isinstance(ours[c], str)])
    verdicts = {case: verdict(case, ours[case], theirs.get(case)) for case in cases}
    counts = collections.Counter(verdicts.values())
    print(f"\n{len(cases)} queries with the seed {SEED}: {dict(counts)}")
    wrong = [
        f"{case.shape.format(case.ours)}\n  ours:  {ours[case]}\n  Spark: {theirs.get(case)}"
        for case in cases
        if verdicts[case] in ("different", "crashed")
    ]
    assert not wrong, "\n".join(wrong[:10])
    assert counts["refused"] <= 0.02 * len(cases)
    assert counts["only Spark refused"] <= 0.01 * len(cases)


def test_the_grammar_has_every_function():
    forms = [grammar.FORMS, grammar.WITHOUT_ZONE, grammar.CLAUSES]
    names = {name for name in [*FUNCTIONS, *AGGREGATES, *RANKING, *COUNTING] if name.isidentifier()}
    assert names - set(re.findall(r"\w+", str(forms))) == NOT_IN_SPARK
