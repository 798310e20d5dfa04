"""Joins are planned: filters go first, and pairs that are only aggregated are never held."""

import collections
import math

import duckdb
import numpy as np
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.errors import Cancelled
from kiteboxes.kernels.columns import join, join_index, join_results
from kiteboxes.runtime import memory_limits, sizes, stopping
from tests.boxes import sql_join_queries as generated
from tests.graphs import table

RANDOM = np.random.default_rng(0)
EDGES = pl.DataFrame(
    {
        "id": range(400),
        "src": RANDOM.integers(20, size=400),
        "dst": RANDOM.integers(20, size=400),
        "w": RANDOM.random(400) * 10.0 ** RANDOM.integers(-8, 8, 400),
    }
)
"""It has about 8,000 paths of two edges, and 160,000 of three."""
TWO_HOPS = "one a join one b on a.dst = b.src"
THREE_HOPS = f"{TWO_HOPS} join one c on b.dst = c.src"


def expected(query, *frames):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("set default_null_order = 'nulls_first_on_asc_last_on_desc'")
        for name, frame in zip(generated.TABLES, frames or [EDGES], strict=False):
            database.from_arrow(frame.to_arrow()).create(name)
        return database.execute(query).fetchall()


def planned(ws, query, *frames):
    first, *others = (table(ws, frame) for frame in frames or [EDGES])
    return first.sql(query, *others)


def run(ws, query, *frames):
    return planned(ws, query, *frames).to_polars().rows()


def same_rows(ours, theirs):
    return collections.Counter(ours) == collections.Counter(theirs)


@pytest.fixture
def fresh_ws():
    return kb.Workspace(engine=kb.Engine(disk_limit=0))


@pytest.fixture
def batches(monkeypatch):
    """The number of pairs in each batch that is made."""
    lengths, pairs = [], join_index.Partners.pairs

    def counted(partners):
        lengths.append(int(partners.counts.sum()))
        return pairs(partners)

    monkeypatch.setattr(join_index.Partners, "pairs", counted)
    return lengths


def check_generated_queries(seeds, partitioned_every, local_ws, partitioned_ws, monkeypatch):
    answered = 0
    for seed in seeds:
        monkeypatch.setattr(join, "BATCH_ROWS", 1000 if seed % 3 else 16)
        monkeypatch.setattr(join, "MERGED_FROM", seed % 2 * 8)
        query, tables = generated.Queries(seed).query(), generated.tables(seed)
        rows = run(local_ws, query, *tables)
        assert same_rows(rows, expected(query, *tables)), f"{seed}: {query}"
        if seed % partitioned_every == 0:
            assert run(partitioned_ws, query, *tables) == rows, f"{seed}: {query}"
        answered += bool(rows)
    assert answered > len(seeds) / 4


def test_generated_queries_agree_with_duckdb(local_ws, partitioned_ws, monkeypatch):
    check_generated_queries(range(1, 13), 20, local_ws, partitioned_ws, monkeypatch)


@pytest.mark.heavy
def test_many_generated_queries_agree_with_duckdb(local_ws, partitioned_ws, monkeypatch):
    check_generated_queries(range(13, 150), 10, local_ws, partitioned_ws, monkeypatch)


PATHS = f"select a.id as first, c.id as last, b.w from {THREE_HOPS}"
PATH_COUNTS = f"select a.id, count(*) as n from {THREE_HOPS} group by a.id"


@pytest.mark.parametrize(
    "query",
    [
        f"select b.id from {THREE_HOPS} where a.id = 1 and c.id = 2",
        f"select b.id from {THREE_HOPS} and c.id = 2 and a.id = 1",
        "select b.id from one a, one c, one b "
        "where a.dst = b.src and b.dst = c.src and a.id < 3 and c.id < 3",
        "select w from (select id as i, dst as p from one) a, "
        "(select id as j, src as q from one) c, one where p = src and dst = q and i < 3 and j < 3",
        f"with paths as ({PATHS}) select w from paths where first < 3 and last < 3",
        f"select w from ({PATHS} order by b.w) p where first < 3 and last < 3",
        f"select w from ({PATHS} union all {PATHS}) p where first < 3 and last < 3",
        f"select n from ({PATH_COUNTS} having n > 1) p where id = 7",
        f"select n from one join ({PATH_COUNTS}) p using (id) where one.id = 7",
        "select a.id, b.id from one a, one b "
        "where (a.id = b.id and a.w > 1) or (b.id = a.id and b.src = 3)",
        f"select b.id from {TWO_HOPS} where (a.id = 1 and b.w > 1) or (a.id = 2 and b.w < 1)",
        "select b.id from one a left join one b on a.dst = b.src where b.id = 5",
        "select b.id from one a left join one b on a.dst = b.src and b.id = 5",
        "select a.id from one a full join one b on a.dst = b.src where a.id = 5",
        "select a.id from one a join one b on a.id is not distinct from b.id",
        "select b.id from one c, one a, one b where a.id = b.id and c.id = a.src + b.dst",
        f"select b.id from {TWO_HOPS} where a.id in (select max(id) from one)",
        f"select b.id from {TWO_HOPS} where a.w >= (select max(w) from one where src = a.src)",
        f"select b.id from {THREE_HOPS} semi join one d on d.id = a.id + 399",
    ],
)
def test_filters_go_before_joins(fresh_ws, batches, query):
    rows = run(fresh_ws, query)
    assert rows
    assert same_rows(rows, expected(query))
    assert sum(batches) < 1500


def test_a_filter_goes_before_a_lateral_view(fresh_ws, batches):
    query = """select e from one a, one b lateral view explode(array(a.src, b.dst)) t as e
        where a.id = b.id and a.id = 3 and e >= 0"""
    assert run(fresh_ws, query) == [(EDGES["src"][3],), (EDGES["dst"][3],)]
    assert sum(batches) == 1


def test_two_stops_from_austin_to_wellington(fresh_ws, batches, reference_data):
    path = reference_data / "flight-routes" / "routes.csv"
    query = """select a.dst_code, c.src_code from {0} a join {0} b on a.dst_code = b.src_code
        join {0} c on b.dst_code = c.src_code where a.src_code = 'AUS' and c.dst_code = 'WLG'"""
    routes = fresh_ws.import_csv(path)
    answer = expected(query.format("one"), pl.read_csv(path, columns=["src_code", "dst_code"]))
    assert same_rows(routes.sql(query.format("one")).to_polars().rows(), answer)
    assert sum(batches) < 3 * len(answer)


def test_two_stops_on_a_graph(ws):
    graph = table(ws, EDGES).use_table_as_graph(src="src", dst="dst")
    query = """select b.edge_id from edges a join edges b on a.dst_id = b.src_id
        join edges c on b.dst_id = c.src_id where a.edge_id < 9 and c.edge_id < 9"""
    answer = f"select b.id from {THREE_HOPS} where a.id < 9 and c.id < 9 order by a.id, b.id, c.id"
    assert graph.sql(query).to_polars().rows() == expected(answer)


CLOSING = "select 1 from one c where c.src = b.dst and c.dst = a.src"


@pytest.mark.parametrize(
    "query",
    [
        f"select count(*), count(distinct b.dst), sum(a.id * b.id), max(a.w) from {TWO_HOPS}",
        f"select a.src, count(distinct b.dst), count(*) from {TWO_HOPS} and a.w < b.w group by 1",
        f"select count(*) from {THREE_HOPS} and c.dst = a.src",
        f"select n % 3, count(*) from (select a.id + b.id as n from {TWO_HOPS}) p group by 1",
        f"select distinct a.src, b.dst from {TWO_HOPS}",
        "select a.src, count(b.id) from one a left join one b on a.dst = b.src and a.w > 9 * b.w "
        "group by 1",
        "select count(a.id), count(b.id) from one a full join one b on a.dst = b.src + 1",
        "select count(*) from one a, one b where a.id < 30 and a.w < b.w",
        "select id from one a where exists (select 1 from one b where a.dst = b.src and a.w > b.w)",
        f"select count(*) from {TWO_HOPS} where exists ({CLOSING})",
        f"select count(*) from {TWO_HOPS} where not exists ({CLOSING} and c.w > a.w + b.w)",
        f"select count(*) from {TWO_HOPS} anti join one c on c.src = b.dst and c.dst = a.src",
        f"select a.src, count(*) from {TWO_HOPS} "
        "where b.dst not in (select dst from one where src = a.src) group by 1",
        f"select a.id, b.id from {TWO_HOPS} order by a.w + b.w desc, 1, 2 limit 5 offset 2",
    ],
)
def test_aggregated_pairs_come_in_batches_and_are_not_held(fresh_ws, batches, monkeypatch, query):
    monkeypatch.setattr(join, "BATCH_ROWS", 3000)
    result = planned(fresh_ws, query)
    assert "join_rows" not in result.explain()["operation"]
    assert same_rows(result.to_polars().rows(), expected(query))
    assert max(batches) <= 3000


def test_pairs_that_are_tested_by_their_distance_are_not_held(local_ws):
    query = "select count(*) from one a, one b where geodistance(0, a.x, 0, b.x) < 120000"
    result = planned(local_ws, query, {"x": [0, 1, 2, 9]})  # A degree is 111 km on the equator.
    assert "join_rows" not in result.explain()["operation"]
    assert result.to_polars().item() == 8


def test_a_limit_ends_the_join(fresh_ws, batches, monkeypatch):
    monkeypatch.setattr(join, "BATCH_ROWS", 100)
    query = f"select a.id, b.id, c.id from {THREE_HOPS} {{}} limit 3"
    assert run(fresh_ws, query.format("")) == expected(query.format("order by 1, 2, 3"))
    assert sum(batches) <= 200


def test_parallel_edges_are_counted_without_pairing_them(ws):
    ring = pl.DataFrame({"src": [0, 1, 2] * 30_000, "dst": [1, 2, 0] * 30_000})
    query = f"select count(*), count(distinct a.src) from {THREE_HOPS} and c.dst = a.src"
    assert run(ws, query, ring) == [(3 * 30_000**3, 3)]


def test_a_count_beyond_64_bits_is_an_error(local_ws):
    with pytest.raises(kb.BoxError, match=r"64"):
        run(local_ws, "select count(*) from one a, one b, one c, one d", {"k": [1] * 70_000})


def test_sums_of_doubles_are_exact_in_any_batches(ws, monkeypatch):
    monkeypatch.setattr(join, "BATCH_ROWS", 2000)
    products = [x for (x,) in expected(f"select a.w * b.w from {TWO_HOPS}")]
    assert run(ws, f"select sum(a.w * b.w) from {TWO_HOPS}") == [(math.fsum(products),)]


def test_rows_are_in_the_written_order_whatever_the_order_of_joining(ws, monkeypatch):
    monkeypatch.setattr(join, "BATCH_ROWS", 100)
    edges = EDGES[:50]
    source = "one a, one c, one b where a.dst = b.src and b.dst = c.src"
    paths = expected(f"select a.id, c.id, b.id from {source} order by 1, 2, 3", edges)
    assert run(ws, f"select a.id, c.id, b.id from {source}", edges) == paths
    ends = run(ws, f"select first(c.id), last(c.id), last(b.id) from {source}", edges)
    assert ends == [(paths[0][1], *paths[-1][1:])]


def test_right_rows_without_a_match_come_last(local_ws):
    query = "select a.k, b.k from one a full join two b on a.k = b.k where coalesce(b.k, 0) < 9"
    rows = run(local_ws, query, {"k": [3, 1, 2]}, {"k": [7, 2, 9, 3, 5]})
    assert rows == [(3, 3), (1, None), (2, 2), (None, 7), (None, 5)]


def test_small_integer_keys_index_an_array(fresh_ws, monkeypatch):
    monkeypatch.setenv(sizes.VARIABLE, "0")
    left, right = {"k": [2, None, -1, 2**32 + 2, 4, 0, 3]}, {"k": [3, 0, None, 2, 3], "n": range(5)}
    rows = run(fresh_ws, "select n from one left join two using (k)", left, right)
    assert [n for (n,) in rows] == [3, None, None, None, None, 1, 0, 4]


def test_a_join_that_cannot_fit_is_refused_with_its_size(ws):
    star = {"k": [1] * 200_000 + [2] * 3}
    with pytest.raises(kb.BoxError, match=r"A join of 40,000,000,009 rows needs about"):
        run(ws, "select a.k from one a join one b using (k)", star)


def test_a_join_with_another_condition_is_refused_when_it_outgrows_memory(fresh_ws, monkeypatch):
    monkeypatch.setattr(join_results, "UNCHECKED_ROWS", 1000)
    monkeypatch.setattr(join, "BATCH_ROWS", 200_000)
    monkeypatch.setattr(join_results, "BYTES_PER_POSITION", memory_limits.total_memory() // 100_000)
    numbers = {"k": range(1000)}
    with pytest.raises(kb.BoxError, match=r"A join of at least [\d,]+ rows"):
        run(fresh_ws, "select a.k from one a join one b on a.k < b.k", numbers)
    assert len(run(fresh_ws, "select a.k from one a, one b where a.k > b.k + 997", numbers)) == 3


def test_stop_is_noticed_between_batches(fresh_ws, batches, monkeypatch):
    monkeypatch.setattr(join, "BATCH_ROWS", 100)
    monkeypatch.setattr(stopping, "is_stopped", lambda token: len(batches) == 2)
    with pytest.raises(Cancelled):
        run(fresh_ws, f"select sum(a.w * b.w) from {TWO_HOPS}")
    assert len(batches) == 2


@pytest.mark.parametrize(
    "query",
    [
        "select id, k in (select k from two where two.j = one.j) from one",
        "select id, (select id from two where two.id = one.k + 1) from one",
        "select id, (select x from two where k = one.k order by id desc limit 1) from one",
        "select id, (select count(*) + one.x from two where two.j < one.j) from one",
        "select id, (select sum(x) from two where k = one.k having count(*) > 1) from one",
        "select k from one group by k having count(*) > (select count(*) from two where j = one.k)",
        "select id from one where exists "
        "(select 1 from two where k = one.k group by j having count(*) > one.x)",
        "select id from one where x in "
        "(select j from two where k = one.k union select x from two where j = one.j)",
        "select id from one where exists (select 1 from two a where a.k = one.k "
        "and not exists (select 1 from two b where b.j = a.j and b.x > one.x))",
        "select one.id, two.id from one left join two "
        "on one.k = two.k and exists (select 1 from two t where t.j = one.j and t.x = two.x)",
        "select a.id, c.id from one a left join (two b join two c on b.j = c.k) on a.k = b.k",
    ],
)
def test_subqueries_and_brackets_agree_with_duckdb(local_ws, query):
    tables = generated.tables(3)
    rows = run(local_ws, query, *tables)
    assert rows
    assert same_rows(rows, expected(query, *tables))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select (select id from one b where b.src = a.src) from one a", "more than one row"),
        ("select (select max(w) from (select w from one where id = a.id) t) from one a", "WHERE"),
        ("select (select rank() over (order by w) from one where id = a.id) from one a", "window"),
        ("select (select max(a.id) from one b) from one a", "only outer columns"),
    ],
)
def test_correlated_subqueries_that_are_refused(local_ws, query, message):
    with pytest.raises(kb.BoxError, match=message):
        run(local_ws, query)


def test_a_chain_of_self_joins_is_planned_in_linear_time(local_ws):
    steps = [f"t{i + 1} as (select id from t{i} a join t{i} b using (id))" for i in range(18)]
    query = f"with t0 as (select id from one), {', '.join(steps)} select * from t18 where id = 7"
    assert run(local_ws, query) == [(7,)]
