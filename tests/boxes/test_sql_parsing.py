"""Our parser overrides private methods of SQLGlot's. Each test fails if one is no longer called."""

import pytest
from sqlglot import exp

import kiteboxes as kb
from kiteboxes.query.sql import parsing


def test_bitwise_operators_have_sparks_precedence():
    tree = parsing.parse("a | b ^ c & d")
    kinds = [type(tree), type(tree.expression), type(tree.expression.expression)]
    assert kinds == [exp.BitwiseOr, exp.BitwiseXor, exp.BitwiseAnd]


def test_trim_with_a_comma_is_a_plain_call():
    assert parsing.is_call(parsing.parse("trim('x', name)"), "trim")


def test_backtracking_is_limited(monkeypatch):
    monkeypatch.setattr(parsing, "MOST_RETRIES_PER_TOKEN", 0)
    with pytest.raises(kb.KiteboxesError, match="nested too deeply"):
        parsing.parse("select f(g(parsed_nowhere_else))")


def test_a_statement_that_is_no_query_is_not_logged(caplog):
    assert isinstance(parsing.parse("vacuum parsed_nowhere_else"), exp.Command)
    assert not caplog.records
