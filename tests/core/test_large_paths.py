"""The kernels that take over on large inputs, made to run on small ones."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiteboxes.kernels import dense, joining
from kiteboxes.kernels.columns import ROW, TARGET

SMALL = st.none() | st.integers(0, 4)
ANY = SMALL | st.sampled_from([-1, 5, 2**32, 2**32 + 1, -(2**63), 2**63 - 1])


def side(keys, name):
    return pl.DataFrame({"key": keys, name: range(len(keys))}, {"key": pl.Int64, name: pl.UInt32})


@given(st.lists(ANY), st.lists(SMALL) | st.lists(ANY), st.booleans())
@settings(max_examples=100)
def test_joining_integers(left, right, outer):
    expected = []
    for i, key in enumerate(left):
        partners = [j for j, other in enumerate(right) if key is not None and key == other]
        expected += [(i, j) for j in partners or [None] * outer]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joining, "COMPILED_FROM", 0)
        found = joining.match_keys([side(left, TARGET)], [side(right, ROW)], ["key"], outer)
    assert found.rows() == expected


@given(st.lists(st.tuples(st.integers(0, 4), st.text(max_size=20)), min_size=1))
def test_gathering_vectors(pairs):
    rows = pl.DataFrame(pairs, {TARGET: pl.UInt32, "x": pl.String}, orient="row")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dense, "LISTS_FROM", 0)
        found = dense.vector(rows, 5)
    assert found.to_list() == [[x for at, x in pairs if at == group] or None for group in range(5)]
