"""Following a column back to where its values came from unchanged: to their text, or from it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from kiteboxes.kernels.columns.aggregation import Aggregator
from kiteboxes.kernels.columns.dtypes import cast_exactly
from kiteboxes.metagraph import Attribute, Positions, Table
from kiteboxes.operations.aggregation import aggregate
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.grouping import group
from kiteboxes.operations.imports.original_text import Inferred
from kiteboxes.operations.keys import printed
from kiteboxes.operations.rows import concat
from kiteboxes.operations.selection import invert, select, take

SEVERAL = "(several spellings)"
"""The text of a value that stands for several rows which spell it differently."""

T = TypeVar("T")

_X = pl.col("x")
_ONLY = Aggregator(
    pl.when(_X.min() == _X.max()).then(_X.min()).otherwise(pl.lit(SEVERAL)), distinct=True
)


@dataclass(frozen=True)
class Spelling:
    text: Attribute
    """On the rows of the column. Values from elsewhere than the `sources` are as they print."""
    sources: frozenset[Inferred]


class Written(Attribute):
    """The text of keys that were imported as the values `parsed`."""

    def __init__(self, text: Attribute, parsed: Attribute) -> None:
        super().__init__(text.operation, text.name, text.rows, text.dtype)
        self.parsed = parsed


@dataclass(frozen=True)
class _Step:
    """How a column was made from the values of others."""

    inputs: Sequence[Attribute] = ()
    repeat: Callable[..., Attribute] = lambda only: only
    """Does the same to a stand-in for each input."""
    is_choice: bool = False


def spelling_of(column: Attribute, *, through_choices: bool = True) -> Spelling | None:
    """The column as its files wrote it. None if it is computed, or was never text.

    A choice among values, such as CASE or `max`, is followed by searching for the chosen value.
    """

    def spelling(at: Attribute, step: _Step, known: list[Spelling | None]) -> Spelling | None:
        if isinstance(at, Inferred):
            return Spelling(at.text(), frozenset([at]))
        if not any(known) or (step.is_choice and not through_choices):
            return None
        texts = [s.text if s else printed(a) for s, a in zip(known, step.inputs, strict=True)]
        return Spelling(step.repeat(*texts), frozenset().union(*(s.sources for s in known if s)))

    is_inferable = column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime, pl.Boolean)
    return _traced(column, spelling) if is_inferable else None


def parsed_values(column: Attribute) -> Attribute | None:
    """For keys that were all turned into their text, the values that they were imported as."""

    def parsed(at: Attribute, step: _Step, known: list[Attribute | None]) -> Attribute | None:
        if isinstance(at, Written):
            return at.parsed
        dtypes = {values and values.dtype for values in known}
        return step.repeat(*known) if all(known) and len(dtypes) == 1 else None

    return _traced(column, parsed) if column.dtype == pl.String else None


def _traced(column: Attribute, visit: Callable[[Attribute, _Step, list[T]], T]) -> T:
    """Visits each column after those that it came from. A long chain is too deep for recursion."""
    found: dict[Attribute, T] = {}
    waiting = [column]
    while waiting:
        step = _step(waiting[-1])
        if unknown := [each for each in step.inputs if each not in found]:
            waiting += unknown
        else:
            current = waiting.pop()
            found[current] = visit(current, step, [found[each] for each in step.inputs])
    return found[column]


def only_spellings(members: Sequence[Positions], texts: Sequence[Attribute]) -> Attribute:
    """For each group, the text of all its members, or SEVERAL."""
    return aggregate(_ONLY, concat(members), x=concat(texts))


def _of_groups(members: Sequence[Positions], parts: Sequence[Attribute]) -> Attribute:
    """Rows of one text have one value, but rows of one value may have several texts."""
    if parts[0].dtype == pl.String:
        return only_spellings(members, parts)
    return take(concat(parts), invert(concat(members)))


def _step(column: Attribute) -> _Step:
    if isinstance(column, Positions | Inferred | Written):
        return _Step()
    op = column.operation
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
        case "_sort", [_, [keys, *_], _]:
            order: Any = op.outputs["order"]
            return _Step([keys[_index(column)][0]], lambda text: take(text, order))
        case "group", [_, sides, _]:
            return _group_key(column, [side[_index(column)] for side in sides])
        case "group_by", [_, [table, grouping, *_], _] if column.name in grouping.keys:
            return _sql_group_key(column, [table[name] for name in grouping.keys])
        case "group_by", [_, [table, grouping, *_], _]:
            return _choice(column, grouping.aggregators[column.name].whole, table.columns)
        case "aggregate", [_, [aggregator, _], inputs]:
            return _choice(column, aggregator.whole, dict(inputs))
        case "_derive", [_, [expression, _, inputs, _], _]:
            return _choice(column, expression, inputs)
        case "run_python", [_, [_, frames, *_], _]:
            return _handed_back(column, [table for table, _ in frames.values()])
        case "call_on_frames", [_, [_, arguments, _]]:
            return _handed_back(column, [a for a in arguments.values() if isinstance(a, Table)])
    return _Step()


def _handed_back(column: Attribute, tables: Sequence[Table]) -> _Step:
    """A column that a user's code returns may hold the values that it got under that name."""
    name = column.name.partition(".")[2]
    return _found_among(column, [table[name] for table in tables if name in table.columns])


def _only_picks(expression: pl.Expr) -> bool:
    """Whether it is a column, or the first defined of several."""
    names = expression.meta.root_names()
    return expression.meta.is_column() or (bool(names) and expression.meta.eq(pl.coalesce(names)))


def _index(output: Attribute) -> int:
    """Which of an operation's keys, or of its values, this output is."""
    return int(output.name.split()[-1])


def _group_key(column: Attribute, inputs: Sequence[Attribute]) -> _Step:
    members: Any = [column.operation.outputs[f"members {i}"] for i in range(len(inputs))]
    return _Step(inputs, lambda *parts: _of_groups(members, parts))


def _sql_group_key(column: Attribute, keys: Sequence[Attribute]) -> _Step:
    """GROUP BY does not say which rows are in which group, so they are matched by their keys."""

    def repeat(part: Attribute) -> Attribute:
        usable = [i for i, key in enumerate(keys) if not isinstance(key, Positions)]
        distinct: Any = [column.operation.outputs[f"key {i}"] for i in usable]
        own, members = group(distinct, [keys[i] for i in usable], keep_nulls=True).members
        return take(_of_groups([members], [part]), own)

    return _Step([keys[_index(column)]], repeat)


def _choice(column: Attribute, expression: pl.Expr, inputs: Mapping[str, Attribute]) -> _Step:
    if not column.dtype.is_float():
        return _Step()
    try:
        names = _chosen_from(json.loads(expression.meta.serialize(format="json")))
    except RecursionError:  # Only a CASE with hundreds of branches nests so deep.
        names = set(inputs)
    return _found_among(column, [a for name, a in inputs.items() if name in names])


def _found_among(column: Attribute, sources: Sequence[Attribute]) -> _Step:
    candidates = [a for a in sources if a.dtype == column.dtype and a.dtype.is_float()]

    def repeat(*texts: Attribute) -> Attribute:
        own, *members = group([column], *([each] for each in candidates)).members
        found = take(only_spellings(members, texts), own)
        return derive(pl.coalesce("found", "own"), column.rows, found=found, own=printed(column))

    return _Step(candidates, repeat, is_choice=True)


def _chosen_from(expression: Any) -> set[str]:
    """The columns whose values a Polars expression, in its JSON form, can give unchanged."""
    match expression:
        case {"Column": str(name)}:
            return {name}
        case {"Ternary": {"truthy": truthy, "falsy": falsy}}:
            parts = [truthy, falsy]
        case {"Function": {"function": "Coalesce" | "FillNull" | "DropNulls", "input": inputs}}:
            parts = inputs
        case (
            {"Alias": [part, _]}
            | {"Cast": {"expr": part, "dtype": {"Literal": "Float64"}}}
            | {"Filter": {"input": part}}
            | {"Agg": {"First": part} | {"Last": part}}
            | {"Agg": {"Min": {"input": part}} | {"Max": {"input": part}}}
        ):
            parts = [part]
        case _:
            return set()
    return set().union(*map(_chosen_from, parts))
