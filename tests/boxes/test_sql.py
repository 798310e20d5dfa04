"""Queries. DuckDB gives the expected rows wherever its dialect and Spark's agree."""

import duckdb
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from tests.graphs import graph, table

ONE = pl.DataFrame(
    {
        "id": range(9),
        "k": [2, 1, None, 2, 3, 1, 2, None, 5],
        "x": [1.5, -2.0, 4.0, None, 0.0, 7.25, 1.5, 3.0, None],
        "s": ["b", "a", "b", None, "c", "a", "ab", "", "b"],
    }
)
TWO = pl.DataFrame({"k": [2, 4, 1, None, 2], "y": [10, 20, 30, 40, 50]})


def rounded(rows):
    return [tuple(round(v, 9) if isinstance(v, float) else v for v in row) for row in rows]


def expected(query, one=ONE, two=TWO):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("set default_null_order = 'nulls_first_on_asc_last_on_desc'")
        database.register("one", one.to_arrow())
        database.register("two", two.to_arrow())
        return rounded(database.execute(query).fetchall())


def run(ws, query, one=ONE, two=TWO):
    return rounded(table(ws, one).sql(query, table(ws, two)).to_polars().rows())


QUERIES = [
    "select * from one where x > 0 and s <> 'a' or k is null",
    "select id, k / 2, -k % 2, x * k + 1 from one where s like '_%' and id not between 4 and 5",
    "select id from one where k in (1, 5) or k not in (2, null) or s in ('c', s || 'x')",
    "select case when k > 1 then 'big' when k = 1 then s end, case k when 2 then x end from one",
    "select k, count(*), count(x), sum(x), avg(x), min(s), max(s) from one group by k",
    "select k, stddev(x), var_pop(x), count(distinct s), max_by(id, id * -1) from one group by 1",
    "select k, median(x), sum(distinct x), quantile_disc(id, 0.5) from one group by all",
    "select count(*), sum(k), count(distinct k), avg(x), stddev_pop(x), corr(id, x) from one",
    "select count(*), sum(k), min(s), count(distinct k), avg(x), median(x) from one where id < 0",
    "select count(*) filter (where k = 2), sum(x) filter (where s = 'b') from one",
    "select K % 2 as odd, sum(id) + 1 as n from one group by odd having n > 9 and count(*) > 1",
    "select upper(s), count(*) from one group by UPPER(one.S)",
    "select k + 1 as k from one group by k having k = 2",
    "select distinct k, s from one",
    "select id, y from one join two on one.k = two.k",
    "select id, y from one a left join two b on a.k = b.k",
    "select id, y from one a left join two b on a.k = b.k and y > id * 5",
    "select id, y from one a right join two b on b.k = a.k + 1",
    "select k, id, y from one full join two using (k)",
    "select k, id, y from one natural join two",
    "select id, y from one, two where one.k = two.k and id > 0",
    "select id, y from one join two on one.k > two.k",
    "select b.*, id from one cross join two b",
    "select id from one semi join two using (k)",
    "select id from one anti join two on one.k = two.k",
    "select id, k in (select k from two), k in (select k from two where k > 0) from one",
    "select id, k not in (select k from two where false) from one",
    "select id, (select y from two where k = 4), (select y from two where k = 9) from one",
    "select id from one where x > (select avg(x) from one) and exists (select 1 from two)",
    "select id from one where not exists (select * from two where two.k = one.k and y > 10)",
    "select id, (select count(*) + 1 from two where k = one.k) from one",
    "select id, (select max(y) from two where two.k < one.k) from one",
    "select k from one union select k from two",
    "select k, x from one union all select k, y from two",
    "select k from one intersect select k from two",
    "select k from one except select k from two",
    "with a(p, q) as (select k, x from one), b as (select p from a where q > 0) select * from b",
    "select n, count(*) from (select k, count(*) n from one group by k) t group by n",
    "select * from (values (1, 'a'), (2, null)) t(p, q)",
    "select 1 + 1, 'a'",
    "select id, rank() over (order by k), dense_rank() over (partition by s order by x desc) "
    "from one",
    "select id, sum(x) over (partition by k), count(*) over (), count(*) over (partition by s) "
    "from one",
    "select id, sum(id) over (order by k), lag(x, 1, 0) over w, lead(s) over w from one "
    "window w as (order by id)",
    "select id, avg(x) over (order by id rows between 2 preceding and current row) from one",
    "select id, sum(id) over (order by id range between 2 preceding and current row) from one",
    "select row_number() over () from one",
    "select k, sum(id) / sum(sum(id)) over () from one group by k",
    "select id, row_number() over (partition by k order by id desc) n from one qualify n = 2",
]
ORDERED = [
    "select id from one order by k, x desc, id",
    "select id from one order by k desc nulls first, s nulls last, id limit 7",
    "select id, -id as k from one order by k limit 2 offset 1",
    "select s, sum(id) from one group by s order by count(*) desc, 2 limit 3",
    "select distinct k from one order by k desc",
    "select k from one union all select y from two order by k desc limit 4",
    "select id from one limit 0",
]


@pytest.mark.parametrize("query", QUERIES + ORDERED)
def test_queries_agree_with_duckdb_in_one_order_on_any_partitioning(
    local_ws, partitioned_ws, query
):
    rows = run(local_ws, query)
    assert run(partitioned_ws, query) == rows
    if query in ORDERED:
        assert rows == expected(query)
    else:
        assert len(rows) == len(answer := expected(query))
        assert all(rows.count(row) == answer.count(row) for row in answer)


def test_join_group_and_order(ws):
    query = "select s, sum(y) n from one join two using (k) group by s order by n desc, s limit 3"
    assert run(ws, query) == [(None, 60), ("a", 60), ("ab", 60)]


@given(
    st.lists(st.tuples(st.none() | st.integers(0, 3), st.none() | st.floats(-2, 2)), max_size=60),
    st.sampled_from(["k", "k desc", "x desc nulls first", "k nulls last, x desc"]),
    st.integers(0, 15),
)
def test_ties_keep_the_input_order(local_ws, partitioned_ws, rows, order, limit):
    one = pl.DataFrame(rows, {"k": pl.Int64, "x": pl.Float64}, orient="row").with_row_index("id")
    answer = expected(f"select id from one order by {order}, id limit {limit}", one)
    for ws in (local_ws, partitioned_ws):
        assert run(ws, f"select id from one order by {order} limit {limit}", one) == answer


def test_nan_is_the_greatest_number(local_ws):
    one = pl.DataFrame({"x": [1.0, float("nan"), *[0.0] * 20]}).with_row_index("id")
    assert run(local_ws, "select id from one order by x desc limit 2", one) == [(1,), (0,)]
    assert run(local_ws, "select isnan(max(x)), min(x) from one", one) == [(True, 0)]


def test_windows_break_ties_by_input_order(local_ws):
    one = pl.DataFrame({"id": range(3000)}).with_columns(k=pl.col("id") * 7 % 3)
    query = """select row_number() over (order by k desc{0}), lag(id) over (order by k{0}),
        first(id) over (order by k{0}) from one order by id"""
    assert run(local_ws, query.format(""), one) == expected(query.format(", id"), one)


def test_groups_are_in_key_order_and_joins_in_left_order(partitioned_ws):
    query = "select k, collect_list(s), collect_set(s), first(x), last(x, true) from one group by k"
    assert run(partitioned_ws, query) == [
        (1, ["a", "a"], ["a"], -2.0, 7.25),
        (2, ["b", "ab"], ["ab", "b"], 1.5, 1.5),
        (3, ["c"], ["c"], 0.0, 0.0),
        (5, ["b"], ["b"], None, None),
        (None, ["b", ""], ["", "b"], 4.0, 3.0),
    ]
    joined = run(partitioned_ws, "select id, y from one left join two using (k) where id < 4")
    assert joined == [(0, 10), (0, 50), (1, 30), (2, None), (3, 10), (3, 50)]


def test_sparks_aggregates(partitioned_ws):
    query = """select most_common(s), most_common(if(id < 2, s, null)), first(s), last(k),
        percentile_approx(id, array(0, 0.5, 1)), percentile(id, 0.3), count(distinct k, s),
        count_if(x > 1), string_agg(s, '-'), bool_and(id < 8), collect_set(k) from one"""
    assert run(partitioned_ws, query) == [
        ("b", "b", "b", 5, [0, 4, 8], 2.4, 5, 5, "b-a-b-c-a-ab--b", False, [1, 2, 3, 5])
    ]


def test_explode(partitioned_ws):
    one = pl.DataFrame({"id": [1, 2, 3, 4], "v": [[5, 6], [], None, [7]]})
    for query in (
        "select id, explode(v) from one",
        "select id, t.e from one lateral view explode(v) t as e",
    ):
        assert run(partitioned_ws, query, one) == [(1, 5), (1, 6), (4, 7)]


def test_tables_of_graphs(ws):
    people = ws.create_example_graph()
    query = """select src_name, edge_weight / `!edge_count` from edges, `two.graph_attributes`
        where dst_name = "Eve" """
    assert people.sql(query, people).to_polars().rows() == [("Adam", 0.25), ("Bob", 1.0)]


def test_input_names_and_the_empty_query(local_ws):
    people, other = local_ws.create_example_graph(), table(local_ws, TWO)
    named = people.sql("select count(*) from g.vertices, t", other, input_names=["g", "t"])
    assert named.to_polars().item() == 20
    assert people.sql().to_polars().equals(people.to_polars())
    with pytest.raises(kb.BoxError, match="one name for each of the 2"):
        people.sql("select 1", other, input_names=["g"])


def test_an_empty_graph(partitioned_ws):
    query = "select src_id, count(*) from edges join vertices on id = dst_id group by 1 order by 2"
    assert graph(partitioned_ws, 0, []).sql(query).to_polars().shape == (0, 2)


def test_names_of_columns(local_ws):
    data = table(local_ws, {"Id": ["7"], "^a.*$": [1], "*": [2], "a": [3], "A": [4]})
    query = """select id, cast(ID as int), `^a.*$`, "*" + 1 as `b c`, A, a, abs(a) from INPUT"""
    assert data.sql(query).to_polars().row(0, named=True) == {
        "Id": "7", "Id_2": 7, "^a.*$": 1, "b c": 3, "A": 4, "a": 3, "abs(a)": 3
    }  # fmt: skip
    assert data.sql("select * except (a, `*`) from input").to_polars().columns == [
        "Id",
        "^a.*$",
        "A",
    ]


def test_flight_routes_queries_do_arithmetic_on_text(local_ws):
    ends = {"dst_id": ["100", "49", "49"], "src_id": ["1", "146", "20"]}
    query = """select cast(dst_id as int), cast(src_id as int) from `edge_attributes`
        order by `dst_id`*100000+`src_id` limit 2"""
    routes = graph(local_ws, 1, [(0, 0)] * 3, edge=ends)
    assert routes.sql(query).to_polars().rows() == [(49, 20), (49, 146)]


def test_order_by_prefers_the_cast_column_to_its_input(local_ws):
    airports = graph(
        local_ws, 2, [], vertex={"airportID": ["100", "49"], "segment_name": ["a", "b"]}
    )
    query = "select cast(airportID as int), segment_name from vertices order by airportID limit 10"
    assert airports.sql(query).to_polars().rows() == [(49, "b"), (100, "a")]


def test_only_named_columns_are_computed():
    people = kb.Workspace(engine=kb.Engine(disk_limit=0)).create_example_graph().compute_degree()
    query = "select name from (select * from vertices) where {} > 1"
    assert "aggregate" in people.sql(query.format("degree")).explain()["operation"]
    assert "aggregate" not in people.sql(query.format("age")).explain()["operation"]


@pytest.mark.parametrize(
    ("query", "gathered"),
    [
        ("select k, median(x), count(*) from one where s like 'a%' group by k", []),
        ("select avg(x), count(distinct s) from one join two using (k)", []),
        (
            "select array(id, k)[0], k in (1, 2), size(split(s, 'a')) from one order by x limit 3",
            [],
        ),
        ("select median(x) from one", ["group_by"]),
        ("select rank() over (order by x) from one", ["window"]),
    ],
)
def test_explain_says_what_is_gathered(query, gathered):
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    steps = table(ws, ONE).sql(query, table(ws, TWO)).explain()
    assert steps.filter(placement="one worker")["operation"].to_list() == gathered


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select * from ome", "no table 'ome'. Did you mean 'one'"),
        ("select idd from one", "no column 'idd'. Did you mean 'id'"),
        ('select "idd" from one', "no column 'idd'"),
        ("select id from one where \"ss\" = 'a'", "no column 'ss'"),
        ('select id from one where "idd" > 1', "no column 'idd'"),
        ('select id from one where s = "k"', "could be text or a column"),
        ("select z.id from one", "no table 'z'"),
        ("select (select max(yy) from two) from one", "no column 'yy'"),
        ("select k from one, two", "ambiguous. Write one.k or two.k"),
        ("select s, count(*) from one group by k", "'s' has many values"),
        ("select id from one where sum(x) > 1", "use HAVING"),
        ("select sum(max(x)) from one", "in another aggregate"),
        ("select id from one where x", "must be true or false"),
        ("select lenght(s) from one", "Did you mean 'length'"),
        ("select abs(1, 2)", r"In abs\(1, 2\): It takes 1 arguments"),
        ("select now()", "cannot follow the clock"),
        ("select id from one order by 3", "no column 3"),
        ("select id from one limit -1", "at least 0"),
        ("select id from one where", "not valid at 'where' in line 1"),
        ("select 'a", "not closed"),
        ("select 1; select 2", "one SQL statement"),
        ("select k from one group by rollup (k)", "not supported"),
        ("select * from one tablesample (10 percent)", "not supported"),
        ("select distinct on (k) id from one", "not supported"),
        ("select id, k from one union select k from two", "equally many"),
        ("select " + "(" * 26 + "1" + ")" * 26, "nested too deeply"),
        ("select " + "1 + " * 5000 + "1", "nested too deeply"),
        ("select " + "not " * 5000 + "true", "nested too deeply"),
        ("select " + "1, " * 40_000 + "1", "limit is 100,000"),
    ],
    ids=lambda value: value[:40],
)
def test_mistakes_are_found_in_planning(local_ws, query, message):
    with pytest.raises(kb.BoxError, match=message):
        table(local_ws, ONE).sql(query, table(local_ws, TWO))


def test_queries_at_the_limits_run(local_ws):
    nested = "id % (" * 24 + "7" + " + 9)" * 24
    options = ", ".join(map(str, range(5, 5000)))
    query = f"select {nested}, {' + '.join(['id'] * 150)} from one where id in ({options})"
    assert run(local_ws, query) == [(i, 150 * i) for i in range(5, 9)]


def test_queries_neither_read_nor_write_files(local_ws, tmp_path):
    ONE.write_csv(file := tmp_path / "data.csv")
    for query in (
        f"select * from read_csv('{file}')",
        f"select * from '{file}'",
        f"select (select count(*) from read_csv('{file}'))",
        f"copy one to '{tmp_path}/new.csv'",
        f"select * into `{tmp_path}/new.csv` from one",
        "drop table one",
    ):
        with pytest.raises(kb.BoxError, match=r"only the box's inputs|no table|SELECT|not support"):
            table(local_ws, ONE).sql(query)
    assert list(tmp_path.iterdir()) == [file]


def test_errors_that_depend_on_the_data(local_ws):
    with pytest.raises(kb.BoxError, match="more than one row"):
        run(local_ws, "select (select y from two)")
    with pytest.raises(kb.BoxError, match="does not fit in 64 bits"):
        run(local_ws, "select sum(4000000000000000000) from two")
