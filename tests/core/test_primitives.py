"""Each primitive against plain Python, on one partition, on several, and on the cluster."""

import itertools
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.kernels.columns import partitioning
from kiteboxes.kernels.columns.join import JoinPlan, Side
from kiteboxes.kernels.columns.numbering import number_keys
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.metagraph import Table
from kiteboxes.operations.grouping import sort_table
from kiteboxes.operations.joining import JoinInputs, join_rows

numbers = st.lists(st.none() | st.integers(0, 6), max_size=23)
words = st.lists(st.none() | st.sampled_from(["", "a", "b", "007", "7", "é"]), max_size=23)


def drawn(*strategies):
    """Like `given`, with fewer examples on the cluster, where each takes a second."""

    def decorate(test):
        def run(engine):
            many = 3 if engine.domain.name == "cluster" else 25

            @settings(max_examples=many)
            @given(st.tuples(*strategies))
            def check(values):
                test(engine, *values)

            check()

        return run

    return decorate


def column(values, dtype=pl.Int64):
    return ops.literal_table(pl.DataFrame({"x": pl.Series(values, dtype=dtype)}))["x"]


def positions(values, into):
    source = column(values)
    return ops.derive_positions(pl.col("x"), source.rows, into, x=source)


def fetch(engine, attribute):
    return engine.frame(Table.of(x=attribute))["x"].to_list()


@drawn(numbers)
def test_derive_sees_scalars_and_literals(engine, xs):
    x, ten = column(xs), ops.literal(10, pl.Int64)
    shifted = ops.derive(pl.col("x") + pl.col("ten"), x.rows, x=x, ten=ten)
    assert fetch(engine, shifted) == [None if v is None else v + 10 for v in xs]
    assert fetch(engine, ops.derive(pl.lit("k"), x.rows)) == ["k"] * len(xs)


def test_derive_across_rows_sees_all_partitions(engine):
    x = column([1, 2, 3, 4, 5, 6])
    assert fetch(engine, ops.derive(pl.col("x").cum_sum(), x.rows, x=x)) == [1, 3, 6, 10, 15, 21]
    assert fetch(engine, ops.derive(pl.col("x").max(), x.rows, x=x)) == [6] * 6


def test_a_list_scalar_is_a_constant(engine):
    rows, vector = ops.new_rows(3), ops.literal([1.0, 2.0], pl.List(pl.Float64))
    assert fetch(engine, ops.derive(pl.col("v"), rows, v=vector)) == [[1.0, 2.0]] * 3


@drawn(numbers)
def test_select_and_take(engine, xs):
    x = column(xs)
    kept = ops.select(ops.derive(pl.col("x") > 2, x.rows, x=x))
    assert fetch(engine, ops.take(x, kept)) == [v for v in xs if v is not None and v > 2]


@drawn(numbers)
def test_take_from_anywhere(engine, wanted):
    letters = column(list("abcdefg"), pl.String)
    taken = ops.take(letters, positions(wanted, letters.rows))
    assert fetch(engine, taken) == [None if i is None else "abcdefg"[i] for i in wanted]


@drawn(numbers)
def test_invert_finds_the_first_row(engine, xs):
    inverse = ops.invert(positions(xs, ops.new_rows(7)))
    assert fetch(engine, inverse) == [xs.index(i) if i in xs else None for i in range(7)]


@drawn(words, words)
def test_group_numbers_keys_in_order(engine, left, right):
    groups = ops.group([column(left, pl.String)], [column(right, pl.String)])
    keys = sorted({*left, *right} - {None})
    assert fetch(engine, groups.keys[0]) == keys
    for side, members in zip([left, right], groups.members, strict=True):
        assert fetch(engine, members) == [None if k is None else keys.index(k) for k in side]


@drawn(st.lists(st.tuples(st.none() | st.integers(0, 2), st.integers(0, 2)), max_size=23))
def test_group_by_two_keys_keeping_nulls(engine, pairs):
    table = ops.literal_table(pl.DataFrame(pairs, {"a": pl.Int64, "b": pl.Int64}, orient="row"))
    groups = ops.group([table["a"], table["b"]], keep_nulls=True)
    keys = sorted(set(pairs), key=lambda pair: (pair[0] is None, pair[0] or 0, pair[1]))
    assert fetch(engine, groups.members[0]) == [keys.index(pair) for pair in pairs]


SHAPES = ["integer", "as drawn", "far apart", "narrow pair", "wide pair", "text"]


@pytest.mark.parametrize("pool", [90_000, 10**8])
@pytest.mark.parametrize("shape", SHAPES)
def test_numbering_many_keys_agrees_with_numpy(pool, shape):
    drawn = np.random.default_rng(0).integers(0, pool, 600_000)
    wide = drawn * 0x2545F4914F6CDD1D
    columns = {
        "integer": [wide],
        "as drawn": [drawn - 7],
        "far apart": [np.r_[-(2**63), 2**63 - 1, np.where(drawn % 2, drawn, 2**60 + drawn)]],
        "narrow pair": [drawn % 1000 - 500, drawn // 1000],
        "wide pair": [wide, wide[::-1] & 1],
        "text": [drawn.astype(str)],
    }[shape]
    expected, inverse = np.unique(np.rec.fromarrays(columns), return_inverse=True)
    keys = pl.DataFrame(columns, orient="col")
    distinct, codes = number_keys([keys[:7], keys.clear(1), keys[7:]], keep_nulls=False)
    assert distinct.rows() == expected.tolist()
    assert codes[1].to_list() == [None]
    assert np.array_equal(pl.concat([codes[0], codes[2]]), inverse)


@drawn(numbers | st.just([3] * 23), st.booleans())
def test_sort_is_stable_with_nulls_last(engine, xs, descending):
    sign = -1 if descending else 1
    expected = sorted(range(len(xs)), key=lambda i: (xs[i] is None, sign * (xs[i] or 0)))
    assert fetch(engine, ops.sort([column(xs)], [descending])) == expected


@pytest.mark.parametrize("descending", [False, True])
def test_sorting_many_integers_agrees_with_numpy(local_engine, descending):
    keys = np.random.default_rng(0).integers(-500, 500, 100_001)
    table = ops.literal_table(pl.DataFrame({"key": keys}))
    table = table.with_columns({"row": ops.row_numbers(table.rows)})
    found = local_engine.frame(sort_table(table, [(table["key"], Direction(descending))]))
    expected = np.argsort(-keys if descending else keys, kind="stable")
    assert np.array_equal(found, np.column_stack([keys[expected], expected]))


@drawn(
    st.lists(st.tuples(st.none() | st.integers(0, 6), st.none() | st.integers(0, 9)), max_size=23)
)
def test_aggregate(engine, pairs):
    table = ops.literal_table(pl.DataFrame(pairs, {"to": pl.Int64, "x": pl.Int64}, orient="row"))
    by = ops.derive_positions(pl.col("to"), table.rows, ops.new_rows(7), to=table["to"])
    groups = [[x for to, x in pairs if to == i and x is not None] for i in range(7)]
    total = ops.Aggregator(pl.col("sum").sum(), {"sum": pl.col("x").sum()})
    assert fetch(engine, ops.aggregate(total, by, x=table["x"])) == [
        sum(g) if g else None for g in groups
    ]
    in_order = ops.aggregate(ops.Aggregator(pl.col("x")), by, x=table["x"])
    assert fetch(engine, in_order) == [g or None for g in groups]
    defined = [x for _, x in pairs if x is not None]
    assert engine.value(ops.aggregate_all(total, x=table["x"])) == (
        sum(defined) if defined else None
    )


@drawn(numbers, numbers)
def test_join(engine, left, right):
    shared = ops.new_rows(7)
    pairs = ops.join(positions(left, shared), positions(right, shared))
    matches = itertools.product(enumerate(left), enumerate(right))
    expected = [(i, j) for (i, a), (j, b) in matches if a is not None and a == b]
    assert engine.frame(Table.of(i=pairs.src, j=pairs.dst)).rows() == expected


@pytest.mark.parametrize("outer", [False, True])
@pytest.mark.parametrize("rights", [0, 150_000])
def test_a_large_join_agrees_with_polars(local_engine, outer, rights):
    drawn = pl.Series(np.random.default_rng(0).integers(-50_000, 50_000, 650_000) << 40)
    left, right = drawn[:500_000], drawn[500_000:].scatter([3], None)[:rights]
    tables = [ops.literal_table(side.to_frame("k")) for side in (left, right)]
    i, j = join_rows(JoinInputs(JoinPlan([Side(["k"]), Side(["k"], optional=outer)]), tables))
    left, right = left.to_frame("k").with_row_index("i"), right.to_frame("k").with_row_index("j")
    expected = left.join(right, "k", "left" if outer else "inner").select("i", "j").sort("i", "j")
    assert local_engine.frame(Table.of(i=i, j=j)).equals(expected)


def test_large_columns_are_selected_taken_and_inverted_in_parts(local_engine):
    size = 600_001
    row = ops.row_numbers(rows := ops.new_rows(size))
    odd = ops.select(ops.derive(pl.col("row") % 2 == 1, rows, row=row))
    wrapped = ops.derive_positions(pl.col("row") * 2 % (size - 1), rows, rows, row=row)
    assert fetch(local_engine, ops.take(row, odd)) == list(range(1, size, 2))
    assert fetch(local_engine, ops.take(row, wrapped)) == [*range(0, size - 1, 2)] * 2 + [0]
    firsts = [None if i % 2 else i // 2 for i in range(size - 1)]
    assert fetch(local_engine, ops.invert(wrapped)) == [*firsts, None]
    assert fetch(local_engine, ops.derive(pl.lit("a"), rows)) == ["a"] * size


def test_look_up_matches_across_types(engine):
    text, floats = column(["7", "007", None], pl.String), column([2.0, 7.5], pl.Float64)
    found = ops.look_up(column([2, 7, None, None]), [text, floats], name="id")
    assert [fetch(engine, each) for each in found] == [[1, None, None], [0, None]]


def test_look_up_names_a_repeated_key(engine):
    [found] = ops.look_up(column([1, 5, 5]), [column([1])], name="The key")
    with pytest.raises(kb.KiteboxesError, match=r"The key must be unique.* 5\."):
        fetch(engine, found)


@drawn(numbers, numbers)
def test_concat_and_slice(engine, first, second):
    a, b = column(first), column(second)
    both = ops.concat([a, b])
    assert fetch(engine, ops.take(both, ops.positions_in_concat([a.rows, b.rows], 1))) == second
    assert fetch(engine, ops.take(both, ops.slice_rows(both.rows, 3, 9))) == (first + second)[3:12]


def test_explode_skips_empty_and_undefined_lists(engine):
    origin, value = ops.explode(column([[1, None], [], None, [4]], pl.List(pl.Int64)))
    assert engine.frame(Table.of(o=origin, v=value)).rows() == [(0, 1), (0, None), (3, 4)]


def test_random_values_do_not_depend_on_partitions(engine):
    rows = ops.new_rows(11)
    values = fetch(engine, ops.random_uniform(rows, 1, "a"))
    assert values == fetch(kb.Engine(partitions=3, disk_limit=0), ops.random_uniform(rows, 1, "a"))
    assert len({*values, *fetch(engine, ops.random_uniform(rows, 1, "b"))}) == 22


def test_positions_widen_when_they_must(monkeypatch):
    monkeypatch.setattr(partitioning, "NARROW_POSITIONS", 5)
    engine = kb.Engine(partitions=5, disk_limit=0)
    keys = random.Random(0).choices(range(100), k=40)
    groups = ops.group([column(keys)])
    [members] = groups.members
    assert engine.compute([members])[members].value[0].held.dtype == pl.Int64
    assert fetch(engine, ops.take(groups.keys[0], members)) == keys
    assert fetch(engine, ops.take(column(keys), ops.invert(members))) == sorted(set(keys))


def test_an_attribute_of_other_rows_is_refused_while_planning():
    with pytest.raises(kb.KiteboxesError, match="belongs to"):
        ops.take(column([1]), ops.own_positions(ops.new_rows(1)))
