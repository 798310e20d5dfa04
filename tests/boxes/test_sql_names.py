"""What a name means where it could mean two things, and keys that are spelled in two ways."""

import datetime

import pytest

import kiteboxes as kb
from tests.graphs import table

PEOPLE = {
    "name": ["Ann", "Bob", "Cy"],
    "d": [datetime.date(2023, 5, 1), datetime.date(2024, 1, 9), datetime.date(2022, 7, 7)],
    "x": [1, 3, 2],
}


def first_column(ws, query):
    return table(ws, PEOPLE).sql(query).to_polars().to_series().to_list()


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("select year(d) as d from input order by year(d) desc", [2024, 2023, 2022]),
        ("select year(d) as d from input qualify rank() over (order by year(d) desc) = 1", [2024]),
        ("select -x as x from input qualify rank() over (order by x) = 1", [-1]),
        ("select year(d) as d from input group by year(d) having year(d) > 2023", [2024]),
        ("select distinct year(d) as d from input order by -year(d)", [2024, 2023, 2022]),
        ("select -x as x from input order by x", [-3, -2, -1]),
        ("select -x as x from input order by x + 1", [-3, -2, -1]),
        ("select -x as x from input order by input.x", [-1, -2, -3]),
        ("select -x as x from input where x > 2", [-3]),
        ("select sum(-x) as x from input group by name having x < -2", [-3]),
        ("select -sum(x) as x from input group by name order by sum(x)", [-1, -2, -3]),
        ("with Input as (select 7 as x) select x from input", [7]),
        ("with input as (select x + 1 as x from INPUT) select max(x) from Input", [4]),
        ("with t as (select 1 as x) select * from (with T as (select 2) select * from t) u", [2]),
        ("select (select max(x) from (select 7 as X) t where name = 'Bob') from input",
         [None, 7, None]),
        ('select (select count(*) from (select 2 as y) t where y < "x") from input', [0, 1, 0]),
        ("select (select count(*) from input where x < d.x) from input d", [0, 2, 1]),
        ("select (select max(a.x) from input a where a.x < 3) from input a", [2, 2, 2]),
        ('select x from input where name = "Bob" or name in ("Cy") or name like "Z%"', [3, 2]),
        ('select concat("name: ", if(x > 1, "names", coalesce(name, "nome"))) from input limit 2',
         ["name: Ann", "name: names"]),
        ('select x from input where d > to_date("2024-01-01")', [3]),
        ('select string_agg("name", "+") from input', ["Ann+Bob+Cy"]),
    ],
)  # fmt: skip
def test_names(local_ws, query, answer):
    assert first_column(local_ws, query) == answer


@pytest.mark.parametrize(
    "query",
    [
        'select count(distinct "nmae") from input',
        'select max("nmae") from input',
        'select max(upper("nmae")) from input',
        'select x from input where "nmae" is not null',
        'select x from input where isnull("nmae")',
        """select x from input where "nmae" > 'A'""",
        """select x from input where "nmae" between 'A' and 'B'""",
        """select x from input where lower("nmae") like 'a%'""",
        """select coalesce("nmae", name) from input""",
        """select case "nmae" when 'Ann' then 1 end from input""",
        'select cast("nmae" as string) from input',
        'select "nmae" as n from input',
        'select lag("nmae") over (order by x) from input',
        'select rank() over (partition by "nmae" order by x) from input',
        'select rank() over (order by "nmae") from input',
        'select x from input group by x, "nmae"',
        'select a.x from input a join input b on a."nmae" = b.name',
    ],
)
def test_a_misspelled_name_in_double_quotes_is_not_text(local_ws, query):
    with pytest.raises(kb.BoxError, match="no column 'nmae'"):
        table(local_ws, PEOPLE).sql(query)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select x as k, name as k from input order by k", "ambiguous. Write x or name"),
        ("select rank() over (order by d) as x from input qualify x = 1", "another name"),
        ("with t as (select 1), T as (select 2) select * from t", "twice"),
    ],
)
def test_a_name_with_two_meanings_is_refused(local_ws, query, message):
    with pytest.raises(kb.BoxError, match=message):
        table(local_ws, PEOPLE).sql(query)


def keyed(ws, folder, query, ours, theirs, **settings):
    inputs = []
    for name, keys in [("one", ours), ("two", theirs)]:
        (path := folder / f"{name}.csv").write_text("k,n\n" + "".join(f"{k},1\n" for k in keys))
        inputs.append(ws.import_csv(path, **settings))
    return inputs[0].sql(query, inputs[1]).to_polars()


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("select * from one join two using (k)", 1),
        ("select * from one, two where one.k = two.k", 1),
        ("select * from (select distinct k from one) a join two on a.k = two.k", 1),
        ("select * from one where k in (select k from two)", 1),
        ("select * from one where exists (select 1 from two where two.k = one.k)", 1),
        ("select k from one except select k from two", 1),
        ("select k from one union select k from two", 3),
        ("select k, count(*) from (select k from one union all select k from two) t group by k", 3),
        ("select distinct k, n from (select * from one union all select * from two)", 3),
        ("select k, n from one union select k, n from two", 3),
        (
            "select k from (select k from one union all select k from two) "
            "qualify row_number() over (partition by k order by k) = 1",
            3,
        ),
    ],
)
def test_ids_that_are_equal_as_numbers_do_not_merge(local_ws, tmp_path, query, rows):
    files = ["1.1", "2.5"], ["1.10", "2.5"]
    with pytest.raises(kb.BoxError, match=r"'1.1', '1.10'.*types="):
        keyed(local_ws, tmp_path, query, *files)
    assert keyed(local_ws, tmp_path, query, *files, types={"k": "text"}).height == rows


@pytest.mark.parametrize("condition", ["k = '1.10'", "'1.1' <> k", "k in ('1.10', '7')"])
def test_text_does_not_pick_two_ids_that_are_equal_as_numbers(local_ws, tmp_path, condition):
    query = f"select n from one where {condition}"
    with pytest.raises(kb.BoxError, match="types="):
        keyed(local_ws, tmp_path, query, ["1.1", "1.10"], ["1"])
    assert keyed(local_ws, tmp_path, query, ["1.10", "7.5"], ["1"]).height == 1


def test_rows_that_differ_elsewhere_may_write_an_amount_in_two_ways(local_ws, tmp_path):
    query = "select k, n from one union select k, n + 1 from two"
    found = keyed(local_ws, tmp_path, query, ["1.5", "1.5"], ["1.50"])
    assert found.rows() == [(1.5, 1), (1.5, 2)]


def test_a_decimal_id_does_not_merge_with_one_in_a_text_column(local_ws, tmp_path):
    with pytest.raises(kb.BoxError, match="types="):
        keyed(
            local_ws, tmp_path, "select * from one join two using (k)", ["1.1"], ["1.10", "1.2.3"]
        )


def test_amounts_in_one_format_are_keys_by_value(local_ws, tmp_path):
    query = "select k, count(*) from one join two using (k) group by k"
    assert keyed(local_ws, tmp_path, query, ["1.50", "2.25"], ["1.50"] * 2).rows() == [(1.5, 2)]
