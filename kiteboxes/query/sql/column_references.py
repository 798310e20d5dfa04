"""What a name in an expression stands for. Spark reads "x" as text, and standard SQL as a name."""

import difflib
from collections.abc import Callable

from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.query.sql.grouping import is_aggregate
from kiteboxes.query.sql.parsing import Node, as_sql, double_quoted, is_call
from kiteboxes.query.sql.scope import Scope
from kiteboxes.query.values import Value

_COMPARISONS = (exp.EQ, exp.NEQ, exp.Like, exp.In)
_NEVER_TEXT = (exp.Is, exp.Not, exp.Ordered, exp.Group, exp.Window, exp.Where, exp.Having)
_TESTS_FOR_NULL = ("isnull", "isnotnull", "coalesce", "ifnull", "nvl", "nvl2")
_TYPO_SIMILARITY = 0.75


def column_value(
    node: exp.Column, scope: Scope, translate: Callable[[Node, Scope], Value]
) -> Value:
    """The value of a column, of a struct's field, or of text in double quotes."""
    index = scope.find(node)
    if index is None:
        if double_quoted(node) and _can_be_text(node, scope):
            return translate(exp.Literal.string(node.name), scope)
        if struct := scope.struct_of(node):
            return translate(exp.Dot(this=struct, expression=node.this.copy()), scope)
        raise scope.unknown(node)
    if double_quoted(node) and _is_compared_with_plain_name(node):
        raise KiteboxesError(
            f"\"{node.name}\" could be text or a column. Write '{node.name}' for the text, or "
            f"`{node.name}` for the column."
        )
    if scope.grouped:
        raise KiteboxesError(
            f"The column {node.name!r} has many values for each row of the result. Group by it or "
            f"select it, or aggregate it, as in first({as_sql(node)})."
        )
    return Value.of(scope.fields[index].attribute)


def require_name(node: Node, scope: Scope) -> None:
    """For places where text makes no sense, so that "x" has to be a column."""
    if isinstance(node, exp.Column) and double_quoted(node):
        scope.require(node)


def _is_compared_with_plain_name(node: exp.Column) -> bool:
    """In `kind = "city"` with a column `city`, Spark and standard SQL give different rows."""
    if not isinstance(node.parent, _COMPARISONS):
        return False
    first = node.parent.this
    return isinstance(first, exp.Column) and not first.this.meta.get("double quoted")


def _can_be_text(column: exp.Column, scope: Scope) -> bool:
    """False where a constant makes no sense, so that "x" is a misspelled name."""
    if any(outer.candidates(column) for outer in scope.catalog.outer):
        return False
    node: Node = column
    while isinstance(node.parent, exp.Paren | exp.Distinct | exp.IgnoreNulls):
        node = node.parent
    user = node.parent
    if user is None:
        return True
    operands = list(user.iter_expressions())
    is_first = operands[0] is node
    if isinstance(user, _NEVER_TEXT) or (isinstance(user, exp.Case) and node.arg_key == "this"):
        return False
    if is_first and (is_aggregate(user) or isinstance(user.parent, exp.Window)):
        return False
    if is_call(user, "min_by", "max_by") or (is_first and is_call(user, *_TESTS_FOR_NULL)):
        return False
    is_outcome = isinstance(user, exp.If | exp.Case | exp.Tuple) or is_call(user, "if", "iff")
    if is_outcome or any(_reads_data(operand, scope) for operand in operands):
        return True
    if isinstance(user, exp.Predicate | exp.RegexpLike):
        return False
    # Some constants are written as calls, like to_date("2024-01-31").
    names = [field.name.casefold() for field in scope.fields]
    return not difflib.get_close_matches(column.name.casefold(), names, 1, _TYPO_SIMILARITY)


def _reads_data(node: Node, scope: Scope) -> bool:
    columns = node.find_all(exp.Column)
    named = any(not double_quoted(column) or scope.find(column) is not None for column in columns)
    return named or bool(node.find(exp.Query, exp.Star, exp.Window))
