"""Finding vertices by a text that the user types."""

from collections.abc import Mapping

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.literals import is_text
from kiteboxes.boxes.views.sampling import LEAST
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.state import Graph

_NAME = "name "


def searched_columns(graph: Graph, names: Mapping[str, Attribute]) -> Table:
    """Where a search looks: in `names`, which are text, and in all text and whole numbers."""
    others = (a for a in graph.vertex_attributes.values() if is_text(a.dtype) or _is_whole(a))
    columns = {_NAME + role: name for role, name in names.items()}
    return Table(graph.vertices, columns | {str(i): other for i, other in enumerate(others)})


def best_matches(searched: Table, text: str, among: Attribute) -> Attribute:
    """True where `among` is and no other such vertex matches better, ignoring case and padding.

    Best is a name that equals the text. Then come any text that equals it, a text that contains
    it, and a whole number that equals it.
    """
    wanted = text.strip().lower()
    plain = {
        n: pl.col(n).cast(pl.String).str.strip_chars().str.to_lowercase() for n in searched.columns
    }
    texts = [n for n, column in searched.columns.items() if not _is_whole(column)]
    tiers = [
        [plain[n] == wanted for n in plain if n.startswith(_NAME)],
        [plain[n] == wanted for n in texts],
        [plain[n].str.contains(wanted, literal=True) for n in texts],
        [plain[n] == wanted for n in plain if n not in texts and wanted.lstrip("-").isdigit()],
    ]
    tier = pl.coalesce(
        pl.when("among", pl.any_horizontal(False, *tests)).then(i) for i, tests in enumerate(tiers)
    )
    own = ops.derive(tier, searched.rows, among=among, **searched.columns)
    is_best = (pl.col("own") == pl.col("best")).fill_null(False)
    return ops.derive(is_best, searched.rows, own=own, best=ops.aggregate_all(LEAST, x=own))


def _is_whole(attribute: Attribute) -> bool:
    return attribute.dtype.is_integer()
