"""EXISTS and IN over several tables of a join, as one more table of that join.

Other subqueries are answered before or after the join. One that reads several of its tables cannot
come before it, and answering it afterwards would need all the joined rows to be held.
"""

from dataclasses import replace

from sqlglot import exp

from kiteboxes.query.sql.from_clause import clause, source
from kiteboxes.query.sql.grouping import aggregates_in
from kiteboxes.query.sql.joins import semi_join
from kiteboxes.query.sql.parsing import Node, UnknownName, without_brackets
from kiteboxes.query.sql.scope import Field, Scope
from kiteboxes.query.sql.translation import attribute

_SIMPLE = {"expressions", "from_", "joins", "where", "distinct"}


def filtered_in_join(scope: Scope, node: Node) -> Scope | None:
    """The rows that meet the condition, or None if it is not such a test."""
    wanted = not isinstance(node, exp.Not)
    test = node if wanted else without_brackets(node.this)
    if not isinstance(test, exp.Exists | exp.In) or test.args.get("negate"):
        return None
    query = test.args.get("query") if isinstance(test, exp.In) else test.this
    while isinstance(query, exp.Subquery) and query.is_wrapper:
        query = query.this
    if not isinstance(query, exp.Select) or not _is_simple(query):
        return None
    try:
        inner = source(query, scope.catalog.inside(scope), None)
    except UnknownName:
        return None
    on, fields = clause(query, "where"), [replace(f, level=f.level + 1) for f in scope.fields]
    if isinstance(test, exp.In):
        selected = query.expressions[0].unalias()
        if selected.is_star or selected.find(exp.Query) or not (wanted or on):
            return None
        fields.append(Field("\0sought", attribute(test.this, scope), level=1))
        sought = replace(scope, fields=fields).column(len(fields) - 1)
        equal: Node = exp.EQ(this=sought, expression=selected.copy())
        # NOT IN also fails where a null leaves the answer open.
        unless_false = exp.Anonymous(this="coalesce", expressions=[equal.copy(), exp.true()])
        on = [*on, equal if wanted else unless_false]
    kept = semi_join(replace(scope, fields=fields), inner, on, wanted)
    if kept is None:
        return None
    own = [
        replace(f, attribute=k.attribute) for f, k in zip(scope.fields, kept.fields, strict=False)
    ]
    return replace(scope, rows=kept.rows, fields=own)


def _is_simple(query: exp.Select) -> bool:
    """Whether each row of its FROM that meets its WHERE gives a row."""
    clauses = {name for name, part in query.args.items() if part}
    calls = [call.name.lower() for e in query.expressions for call in e.find_all(exp.Anonymous)]
    return clauses <= _SIMPLE and not aggregates_in(query.expressions) and "explode" not in calls
