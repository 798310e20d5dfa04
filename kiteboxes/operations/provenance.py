"""Following a column back to the imports that its values came from unchanged, to get their text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.kernels.dtypes import cast_exactly
from kiteboxes.metagraph import Attribute, Positions
from kiteboxes.operations.aggregation import Aggregator, aggregate
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.grouping import group
from kiteboxes.operations.keys import printed
from kiteboxes.operations.rows import concat
from kiteboxes.operations.selection import select, take
from kiteboxes.operations.tables.spellings import Inferred

SEVERAL = "(several spellings)"
"""The text of a value that stands for several rows which spell it differently."""

_X = pl.col("x")
_ONLY = Aggregator(
    pl.when(_X.min() == _X.max()).then(_X.min()).otherwise(pl.lit(SEVERAL)), distinct=True
)


@dataclass(frozen=True)
class Spelling:
    text: Attribute
    """On the rows of the column. Values from elsewhere than the `sources` are as they print."""
    sources: frozenset[Inferred]


@dataclass(frozen=True)
class _Step:
    """How a column was made from the values of others."""

    inputs: Sequence[Attribute] = ()
    repeat: Callable[..., Attribute] = lambda text: text
    """Does the same to the text of each input."""


def spelling_of(column: Attribute) -> Spelling | None:
    """The column as its files wrote it. None if it is computed, or was never text."""
    found: dict[Attribute, Spelling | None] = {}
    waiting = [column]  # A long chain of boxes would be too deep for recursion.
    while waiting:
        current = waiting[-1]
        step = _step(current)
        if unknown := [each for each in step.inputs if each not in found]:
            waiting += unknown
            continue
        waiting.pop()
        known = [found[each] for each in step.inputs]
        if isinstance(current, Inferred):
            found[current] = Spelling(current.text(), frozenset([current]))
        elif any(known):
            texts = [s.text if s else printed(a) for s, a in zip(known, step.inputs, strict=True)]
            sources = frozenset(source for s in known if s for source in s.sources)
            found[current] = Spelling(step.repeat(*texts), sources)
        else:
            found[current] = None
    return found[column]


def only_spellings(members: Sequence[Positions], texts: Sequence[Attribute]) -> Attribute:
    """For each group, the text of all its members, or SEVERAL."""
    return aggregate(_ONLY, concat(members), x=concat(texts))


def _step(column: Attribute) -> _Step:
    op, dtype = column.operation, column.dtype
    is_inferable = dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Boolean)
    if isinstance(column, Positions | Inferred) or not is_inferable:
        return _Step()
    recipe: Any = op.arguments
    match op.name, recipe:
        case "_take", [_, [values, positions], _]:
            return _Step([values], lambda text: take(text, positions))
        case "_keep", [_, [values, mask, _], _]:
            return _Step([values], lambda text: take(text, select(mask)))
        case "_unless_any", [_, [values, *_], _]:
            return _Step([values])
        case "map_columns", [_, [kernel, _, values, *_], _] if kernel is cast_exactly:
            return _Step([values])
        case "_concat", [_, [parts, _], _]:
            return _Step(parts, lambda *texts: concat(texts))
        case "_derive", [_, [expression, _, inputs, _], _] if _only_picks(expression):
            return _Step(
                list(inputs.values()),
                lambda *ts: derive(expression, column.rows, **dict(zip(inputs, ts, strict=True))),
            )
        case "_sort", [_, [keys, _], _]:
            order: Any = op.outputs["order"]
            return _Step([keys[_index(column)][0]], lambda text: take(text, order))
        case "group", [_, sides, _]:
            return _group_key(column, [side[_index(column)] for side in sides])
        case "group_by", [_, [keys, *_], _] if not column.name.startswith("value"):
            return _sql_group_key(column, keys)
    return _Step()


def _only_picks(expression: pl.Expr) -> bool:
    """Whether it is a column, or the first defined of several."""
    names = expression.meta.root_names()
    return expression.meta.is_column() or (bool(names) and expression.meta.eq(pl.coalesce(names)))


def _index(key: Attribute) -> int:
    """Which of an operation's keys this output is."""
    return int(key.name.removeprefix("key "))


def _group_key(column: Attribute, inputs: Sequence[Attribute]) -> _Step:
    members: Any = [column.operation.outputs[f"members {i}"] for i in range(len(inputs))]
    return _Step(inputs, lambda *texts: only_spellings(members, texts))


def _sql_group_key(column: Attribute, keys: Sequence[Attribute]) -> _Step:
    """GROUP BY does not say which rows are in which group, so they are matched by their keys."""

    def repeat(text: Attribute) -> Attribute:
        usable = [i for i, key in enumerate(keys) if not isinstance(key, Positions)]
        distinct: Any = [column.operation.outputs[f"key {i}"] for i in usable]
        own, members = group(distinct, [keys[i] for i in usable], keep_nulls=True).members
        return take(only_spellings([members], [text]), own)

    return _Step([keys[_index(column)]], repeat)
