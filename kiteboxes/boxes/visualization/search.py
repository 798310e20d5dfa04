"""Finding vertices by a text that the user types."""

from collections.abc import Mapping

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.kernels.columns.dtypes import is_text
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.operations import aggregators
from kiteboxes.state import Graph

_NAME = "name "
_PLAIN = pl.col("x").cast(pl.String).str.strip_chars().str.to_lowercase()


def searched_columns(graph: Graph, names: Mapping[str, Attribute]) -> Table:
    """Where a search looks: in `names`, which are text, and in all text and whole numbers."""
    others = (
        a for a in graph.vertex_attributes.values() if is_text(a.dtype) or a.dtype.is_integer()
    )
    columns = {_NAME + role: name for role, name in names.items()}
    return Table(graph.vertices, columns | {str(i): other for i, other in enumerate(others)})


def best_matches(searched: Table, text: str, among: Attribute) -> Attribute:
    """True on the best matches of the vertices where `among` is true.

    Case and surrounding spaces are ignored. The best match is a name that equals the text. Next is
    any text that equals it, then a text that contains it, and last a whole number that equals it.
    """
    wanted = text.strip().lower()
    texts = {
        name: ops.derive(_PLAIN, searched.rows, x=column)
        for name, column in searched.columns.items()
        if not column.dtype.is_integer()
    }
    is_number = wanted.lstrip("-").isdigit()
    numbers = {n: c for n, c in searched.columns.items() if is_number and c.dtype.is_integer()}
    tiers = [
        [pl.col(name) == wanted for name in texts if name.startswith(_NAME)],
        [pl.col(name) == wanted for name in texts],
        [pl.col(name).str.contains(wanted, literal=True) for name in texts],
        [pl.col(name).cast(pl.String) == wanted for name in numbers],
    ]
    tier = pl.coalesce(
        pl.when("among", pl.any_horizontal(False, *tests)).then(i) for i, tests in enumerate(tiers)
    )
    own = ops.derive(tier, searched.rows, among=among, **texts, **numbers)
    is_best = (pl.col("own") == pl.col("best")).fill_null(False)
    return ops.derive(is_best, searched.rows, own=own, best=overall(aggregators.minimum, own))
