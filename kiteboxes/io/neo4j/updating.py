"""Setting properties on the nodes or relationships that match, within one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.graph_csv.writing import Member
from kiteboxes.io.neo4j.matching import Keyed, match_nodes, match_relationships
from kiteboxes.io.neo4j.server import Server, Transaction
from kiteboxes.io.neo4j.to_driver import Sending, counted, properties_of

SET_ON_NODES = """
UNWIND $rows AS row
MATCH (n) WHERE elementId(n) = row[0]
SET n += row[1]
RETURN count(n)"""
# Not every server can look up a relationship by its id, so it is found from its source.
SET_ON_RELATIONSHIPS = """
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row[0]
MATCH (a)-[r]->()
WITH r, row[1][elementId(r)] AS changes WHERE changes IS NOT NULL
SET r += changes
RETURN count(r)"""

_NODES = "vertex", "vertices", "node"
_RELATIONSHIPS = "edge", "edges", "relationship"


@dataclass(frozen=True)
class Update:
    keys: Sequence[Member]
    properties: Sequence[Member]
    names: Sequence[str]
    remove_undefined: bool
    skip_unmatched: bool
    all_matches: bool
    vertex_keys: Sequence[Member] | None = None
    """For edges, if their ends must match too."""
    directed: bool = True


def update_nodes(
    claim: Claim, to: Server, job: str, plan: Update, keys: pl.DataFrame, values: pl.DataFrame
) -> str:
    """The frames have `type` and their members' columns. It returns the receipt."""
    vertices = Keyed(plan.keys, keys.with_row_index("row"), plan.names)

    def work(transaction: Transaction) -> str:
        matches = match_nodes(transaction, vertices, job)
        unmatched = _check(matches, vertices, plan, _NODES)
        count = 0
        for changes in _changes(matches, values, plan, job):
            rows = [(id, properties) for id, _, properties in changes]
            transaction.change(SET_ON_NODES, {"rows": rows}, len(rows))
            count += len(rows)
        return f"Updated {counted(count, 'node')} in {to.url}.{unmatched}"

    return to.write(claim, work)


def update_relationships(
    claim: Claim,
    to: Server,
    job: str,
    plan: Update,
    keys: pl.DataFrame,
    values: pl.DataFrame,
    vertex_keys: pl.DataFrame,
) -> str:
    """Like `update_nodes`. The `keys` also have `src` and `dst`."""
    edges = Keyed(plan.keys, keys.with_row_index("row"), plan.names)

    def work(transaction: Transaction) -> str:
        nodes = None
        if plan.vertex_keys is not None:
            is_end = pl.col("row").is_in(pl.concat([keys["src"], keys["dst"]]).implode())
            ends = Keyed(plan.vertex_keys, vertex_keys.with_row_index("row").filter(is_end), [])
            nodes = match_nodes(transaction, ends, job)
            _require_one_row_each(nodes, ends, _NODES)
        described = edges if nodes is None else _Edges(edges.members, edges.rows, edges.names, ends)
        matches = match_relationships(transaction, described, nodes, plan.directed, job)
        unmatched = _check(matches, described, plan, _RELATIONSHIPS)
        count = 0
        for changes in _changes(matches.sort("source", maintain_order=True), values, plan, job):
            by_source: dict[str, dict[str, Any]] = {}
            for id, source, properties in changes:
                by_source.setdefault(source, {})[id] = properties
            transaction.change(SET_ON_RELATIONSHIPS, {"rows": [*by_source.items()]}, len(changes))
            count += len(changes)
        return f"Updated {counted(count, 'relationship')} in {to.url}.{unmatched}"

    return to.write(claim, work)


@dataclass(frozen=True)
class _Edges(Keyed):
    """Edges that are named by their ends too."""

    ends: Keyed

    def describe(self, row: int) -> str:
        src, dst = map(self.ends.describe, self.rows.select("src", "dst").row(row))
        return f"({src})-[{super().describe(row)}]->({dst})"


def _check(matches: pl.DataFrame, keyed: Keyed, plan: Update, nouns: tuple[str, str, str]) -> str:
    """Raises for matches that the plan does not allow, and returns a sentence on the unmatched."""
    one, many, element = nouns
    _require_one_row_each(matches, keyed, nouns)
    for row in (
        matches["row"].filter(matches["row"].is_duplicated()).head(int(not plan.all_matches))
    ):
        raise KiteboxesError(
            f"The {one} {keyed.describe(row)!r} matches several {element}s. Choose `keys` that "
            "tell them apart, or set `all_matches` to write to each."
        )
    rows = keyed.rows["row"].cast(pl.Int64)
    if (missing := rows.filter(~rows.is_in(matches["row"].implode()))).is_empty():
        return ""
    sentence = (
        f"No {element} matches {counted(len(missing), one, many)}, such as "
        f"{keyed.describe(missing[0])!r}."
    )
    if matches.is_empty():
        where = "labels" if element == "node" else "types"
        where += f" {list(keyed.names)}" * bool(keyed.names)
        raise KiteboxesError(f"{sentence} Check the {where} and the keys: text is never a number.")
    if not plan.skip_unmatched:
        raise KiteboxesError(f"{sentence} Set `skip_unmatched` to write the others.")
    return f" {sentence}"


def _require_one_row_each(matches: pl.DataFrame, keyed: Keyed, nouns: tuple[str, str, str]) -> None:
    _, many, element = nouns
    for id in matches["id"].filter(matches["id"].is_duplicated()).head(1):
        both = " and ".join(repr(keyed.describe(row)) for row in matches.filter(id=id)["row"][:2])
        raise KiteboxesError(f"The {many} {both} match the same {element}. Merge or filter them.")


def _changes(
    matches: pl.DataFrame, values: pl.DataFrame, plan: Update, job: str
) -> Iterator[list[tuple[str, Any, dict[str, Any]]]]:
    """In batches, the id, the source and the new properties of each element that gets any."""
    members = {member.name: member for member in plan.properties}
    rows = values[matches["row"]].with_columns(
        id=matches["id"], source=matches.get_column("source", default=None)
    )
    sending = Sending(job, rows.height)
    for (type,), own in rows.partition_by("type", as_dict=True).items():
        for batch in sending.batches(own):
            new = properties_of(batch, members[type].attributes, with_nulls=plan.remove_undefined)
            each = zip(batch["id"], batch["source"], new, strict=True)
            if changes := [change for change in each if change[2]]:
                yield changes
