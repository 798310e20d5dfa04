"""The types that LynxKite infers for a CSV file, where they are not those that we would."""

from typing import Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.errors import KiteboxesError
from kiteboxes.lynxkite.draft import Draft
from kiteboxes.state import Table
from kiteboxes.workspace.diagram import Diagram
from kiteboxes.workspace.planning import Planner

_X = pl.col("x")
_TESTS = {
    "integer": _X.cast(pl.Int64, strict=False).is_not_null(),
    "number": _X.str.strip_chars().cast(pl.Float64, strict=False).is_not_null(),
    "timestamp": _X.str.contains(r"^[0-9-]{10}T[0-9:]{8}\.[0-9]{1,3}(Z|[+-][0-9:]{5})$"),
    "boolean": _X.str.to_lowercase().is_in(["true", "false"]),
}
"""A column gets the first type that all its values pass the test of, and is otherwise text."""
_OURS = {
    pl.Int64: "integer", pl.Float64: "number", pl.Datetime: "timestamp", pl.Boolean: "boolean",
    pl.String: "text",
}  # fmt: skip
_MINIMUM = ops.Aggregator(_X.min(), {"x": _X.min()})


def pin_types(draft: Draft) -> None:
    """For example, LynxKite reads `007` as a number, and `01/02/2024` as text."""
    draft.values["header"] = not draft.values.get("columns")
    if draft.values["infer"] is not True:
        return
    whole = {k: v for k, v in draft.values.items() if k not in ("sql", "limit")}
    if not (texts := _imported(draft, whole | {"infer": False})):
        return
    inferred = _imported(draft, whole)
    ours = {n: _OURS.get(t.base_type()) for n, t in inferred.schema.items()} if inferred else {}
    theirs = _spark_types(draft, texts)
    own_format = draft.values.get("timestamp_format")
    draft.values["types"] = {
        name: kind
        for name, kind in theirs.items()
        if kind != ours.get(name) and not (own_format and ours.get(name) == "timestamp")
    } or None


def _imported(draft: Draft, values: dict[str, Any]) -> Table | None:
    diagram = Diagram()
    try:
        diagram.untrusted.add(box_id := diagram.add(draft.kind, parameters=values))
        [state] = Planner(diagram, draft.context.engine).plan(box_id).outputs.values()
    except KiteboxesError:
        return None
    return state if isinstance(state, Table) else None


def _spark_types(draft: Draft, texts: Table) -> dict[str, str]:
    def all_pass(name: str, test: pl.Expr) -> bool:
        passed = ops.derive(pl.when(_X.is_not_null()).then(test), texts.rows, x=texts[name])
        return bool(draft.context.engine.value(ops.aggregate_all(_MINIMUM, x=passed)))

    return {
        name: next((kind for kind, test in _TESTS.items() if all_pass(name, test)), "text")
        for name in texts.columns
    }
