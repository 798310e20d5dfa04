"""Running generated queries here and in Spark, and judging each."""

import collections
import math
import re
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction

import kiteboxes as kb
from tests.spark.generator import Case

EXPRESSIONS_PER_QUERY = 40
_NOT_OUR_MESSAGE = re.compile(r"Polars|Error\b|Exception|Panic")
_TOTAL = re.compile(r"^(sum|avg|mean)\((distinct )?")
_INEXACT = ("approximate", "aggregate", "window")
"""Spark adds floats in row order, and its mathematical library is another."""


def our_answer(table, case):
    """The result as a list for each column, or our message."""
    try:
        result = table.sql(case.shape.format(case.ours)).to_polars()
        return [column.to_list() for column in result]
    except kb.BoxError as error:
        return error.cause


def spark_answers(ask, cases):
    """Many expressions go in one query. If Spark refuses it, each half is asked again."""
    alike = collections.defaultdict(list)
    for case in cases:
        # Beside a DISTINCT aggregate, Spark's other aggregates lose the order of the rows.
        distinct = case.kind == "aggregate" and "(distinct" in case.spark
        alike[case.shape, case.zone, case.kind == "aggregate", distinct].append(case)
    answers = {}
    for (shape, *_), group in alike.items():
        step = 1 if shape == "{}" else EXPRESSIONS_PER_QUERY
        for start in range(0, len(group), step):
            answers |= _asked(ask, group[start : start + step])
    return answers


def _asked(ask, cases: list[Case]):
    first, half = cases[0], len(cases) // 2
    columns = ask(first.shape.format(", ".join(case.spark for case in cases)), first.zone)
    if len(cases) == 1:
        return {first: columns}
    if isinstance(columns, str):
        return _asked(ask, cases[:half]) | _asked(ask, cases[half:])
    return {case: [column] for case, column in zip(cases, columns, strict=True)}


def verdict(case, ours, theirs):
    if isinstance(ours, str):
        return "crashed" if _NOT_OUR_MESSAGE.search(ours) else "refused"
    if isinstance(theirs, str):
        return "only Spark refused"
    return "same" if same(ours, theirs, case.kind in _INEXACT) else "different"


def differs_as_documented(case, table, ask):
    """Whether the answers agree once Spark is brought in line with a difference in docs/sql.md.

    The grammar does that for the differences that a second spelling can express. These two depend
    on the values.
    """
    if late := _rows_in_late_summers(case, ask):
        rest = f"from (select * from one where id not in ({', '.join(map(str, late))})) one"
        case = case._replace(
            **{f: getattr(case, f).replace("from one", rest) for f in ("shape", "ours", "spark")}
        )
    ours, theirs = our_answer(table, case), _asked(ask, [case])[case]
    if verdict(case, ours, theirs) == "different" and _TOTAL.match(case.spark):
        theirs = _with_exact_totals(case, ours[0], theirs[0], ask)
    return verdict(case, ours, theirs) == "same"


def _rows_in_late_summers(case, ask):
    """Our zones have no summer time after 2099. In New York it lies within March to November."""
    if case.zone == "UTC" or not case.moments:
        return []
    late = " or ".join(f"year({x}) > 2099 and month({x}) between 3 and 11" for x in case.moments)
    [ids] = ask(f"select id from one where {late}", case.zone)
    return ids


def _with_exact_totals(case, ours, theirs, ask):
    """Spark's sums or means of doubles. Where ours differ, the exact ones of Spark's terms."""
    terms = _TOTAL.sub(r"collect_list(\2 1 * ", case.spark)  # The product makes numbers of text.
    [groups] = ask(case.shape.format(terms), case.zone)
    totals = []
    for own, total, group in zip(ours, theirs, groups, strict=True):
        is_double = isinstance(total, float) and all(map(math.isfinite, [total, *group]))
        if is_double and not same(own, total, roughly=True):
            count = 1 if case.spark.startswith("sum") else len(group)
            total = float(sum(map(Fraction, group)) / count)
        totals.append(total)
    return [totals]


def same(ours, theirs, roughly=False):
    if isinstance(ours, list) and isinstance(theirs, list):
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(same(a, b, roughly) for a, b in pairs)
    if isinstance(ours, float) and isinstance(theirs, float | Decimal):
        close = roughly and math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)
        return close or ours == float(theirs) or (math.isnan(ours) and math.isnan(theirs))
    if isinstance(ours, datetime) and isinstance(theirs, datetime):
        instant = ours.astimezone(UTC) if ours.tzinfo else ours.replace(tzinfo=UTC)
        return instant == theirs.astimezone(UTC)
    return type(ours) is type(theirs) and ours == theirs
