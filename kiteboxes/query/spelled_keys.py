"""A file's `1.1` and `1.10` are one number, but may be two ids. As keys in SQL they are refused."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.metagraph import ONE, Attribute
from kiteboxes.operations.expressions import derive, derive_positions
from kiteboxes.operations.grouping import group
from kiteboxes.operations.imports.original_text import Inferred
from kiteboxes.operations.key_spellings import number_spelling, unless_ambiguous
from kiteboxes.operations.selection import invert, select, take
from kiteboxes.query.planning.plans import plan_of
from kiteboxes.query.values import Value


def unambiguous(keys: Sequence[Attribute]) -> list[Attribute]:
    """Keys to match with each other. Computing them fails if one number has two spellings.

    The check reads the imported columns, so it neither waits for a join nor stops one streaming.
    """
    spellings = list(map(number_spelling, keys))
    imported = {source for spelling in spellings if spelling for source in spelling.sources}
    if not imported:
        return list(keys)
    others = [
        _picked_from(key) for key, spelled in zip(keys, spellings, strict=True) if not spelled
    ]
    written = [_one_of_each_spelling(source) for source in sorted(imported, key=lambda a: a.id)]
    columns = [*written, *(key for key in others if not plan_of(key.rows))]
    checked = unless_ambiguous(columns if columns[1:] else [_repeated(columns[0])])[0]
    return [_after(checked, k) if s else k for k, s in zip(keys, spellings, strict=True)]


def unambiguous_rows(columns: Sequence[Attribute]) -> list[Attribute]:
    """For DISTINCT. Whole rows often hold amounts, so only those that repeat are checked.

    The rows of a join would all have to be held for that, so there the whole column is checked.
    """
    spelled = set(filter(number_spelling, columns))
    if not spelled or plan_of(rows := columns[0].rows):
        return [unambiguous([column])[0] for column in columns]
    inputs = {column.id: column for column in columns}
    repeated = select(derive(pl.struct(list(inputs)).is_duplicated(), rows, **inputs))
    return [
        _after(unless_ambiguous([take(column, repeated)])[0], column)
        if column in spelled
        else column
        for column in columns
    ]


def unambiguous_sides(left: Value, right: Value) -> list[Value]:
    """The sides of `=` or `<>`. It fails where two columns are equal only as numbers."""
    columns = [side.on(side.rows) for side in (left, right) if side.inputs and not side.depth]
    if len(columns) < 2 or left.rows != right.rows or not all(map(number_spelling, columns)):
        return [left, right]
    if plan_of(left.rows):
        return list(map(Value.of, unambiguous(columns)))
    equal = derive(pl.col("a") == pl.col("b"), left.rows, a=columns[0], b=columns[1])
    return list(map(Value.of, unless_ambiguous(columns, where=equal)))


def _after(check: Attribute, key: Attribute) -> Attribute:
    """The key, once the check has been computed."""
    passed = take(check, derive_positions(pl.lit(None, pl.Int64), ONE, check.rows))
    null = derive(pl.col("passed").cast(key.dtype), ONE, passed=passed)
    return derive(pl.coalesce("key", "null"), key.rows, key=key, null=null)


def _one_of_each_spelling(column: Inferred) -> Attribute:
    return take(column, invert(group([column.text()]).members[0]))


def _repeated(values: Attribute) -> Attribute:
    return take(values, select(derive(pl.col("x").is_duplicated(), values.rows, x=values)))


def _picked_from(key: Attribute) -> Attribute:
    while key.operation.carries:
        key = key.operation.carries
    return key
