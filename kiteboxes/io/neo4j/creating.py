"""Creating a graph's nodes and relationships, in batches within one transaction."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.graph_csv.headers import LABEL_SEPARATOR
from kiteboxes.io.graph_csv.writing import UNTYPED_EDGE, Member
from kiteboxes.io.graphs.stated_types import MOST_TYPES
from kiteboxes.io.neo4j.server import Server, Transaction
from kiteboxes.io.neo4j.to_driver import Sending, counted, properties_of

CREATE_NODES = """
UNWIND $rows AS row
CREATE (n{labels}) SET n = row[1]
RETURN row[0], elementId(n)"""
CREATE_RELATIONSHIPS = """
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row[0]
MATCH (b) WHERE elementId(b) = row[1]
CREATE (a)-[r{type}]->(b) SET r = row[2]
RETURN count(r)"""
SAME_LABELS = "MATCH (n{labels}) WHERE size(labels(n)) = size($labels) "


@dataclass(frozen=True)
class Creation:
    vertices: Sequence[Member]
    edges: Sequence[Member]
    save_mode: str
    label_separators: str


def create_graph(
    claim: Claim, to: Server, job: str, plan: Creation, vertices: pl.DataFrame, edges: pl.DataFrame
) -> str:
    """The frames have `type`, `name` and the members' columns, and the edges `src` and `dst`.

    `name` has the labels or the relationship type. It returns the receipt.
    """

    def work(transaction: Transaction) -> str:
        nodes = [
            (member, labels_in(name, plan.label_separators), rows)
            for member, name, rows in _groups(vertices.with_row_index("row"), plan.vertices)
        ]
        label_sets = dict.fromkeys(tuple(sorted(labels)) for _, labels, _ in nodes)
        deleted = sum(_make_room(transaction, list(own), plan.save_mode) for own in label_sets)
        sending = Sending(job, vertices.height + edges.height)
        # Within a transaction, an element id finds its node at once, with no key or index.
        ids = np.empty(vertices.height, object)
        for member, labels, rows in nodes:
            query = CREATE_NODES.format(labels=transaction.names.labels(labels))
            for batch in sending.batches(rows):
                sent = list(zip(batch["row"], properties_of(batch, member.attributes), strict=True))
                created = transaction.rows(query, {"rows": sent, "labels": labels})
                positions, new_ids = zip(*created, strict=True)
                ids[list(positions)] = new_ids
        for member, name, rows in _groups(edges, plan.edges):
            type = name or UNTYPED_EDGE
            query = CREATE_RELATIONSHIPS.format(type=transaction.names.type(type))
            for batch in sending.batches(rows):
                src, dst = (ids[batch[end].to_numpy()] for end in ("src", "dst"))
                joined = list(zip(src, dst, properties_of(batch, member.attributes), strict=True))
                transaction.change(query, {"rows": joined, "type": type}, batch.height)
        made = f"{counted(vertices.height, 'node')} and {counted(edges.height, 'relationship')}"
        replaced = f" They replace {counted(deleted, 'node')}." * bool(deleted)
        return f"Created {made} in {to.url}.{replaced}"

    return to.write(claim, work)


def labels_in(name: str | None, separators: str = LABEL_SEPARATOR) -> list[str]:
    return list(
        dict.fromkeys(filter(None, map(str.strip, re.split(f"[{separators}]", name or ""))))
    )


def _groups(
    frame: pl.DataFrame, members: Sequence[Member]
) -> Iterator[tuple[Member, str | None, pl.DataFrame]]:
    if (count := frame["name"].n_unique()) > MOST_TYPES:
        raise KiteboxesError(
            f"There would be {count:,} sets of labels or relationship types, and there can be at "
            f"most {MOST_TYPES:,}. Choose an attribute with fewer values."
        )
    by_name = {member.name: member for member in members}
    for (type, name), rows in frame.partition_by("type", "name", as_dict=True).items():
        yield by_name[type], name, rows


def _make_room(transaction: Transaction, labels: list[str], save_mode: str) -> int:
    """Deals with the nodes that have exactly these labels, and returns how many it deleted."""
    if save_mode == "append":
        return 0
    match = SAME_LABELS.format(labels=transaction.names.labels(labels))
    if save_mode == "overwrite":
        return transaction.count(f"{match} DETACH DELETE n RETURN count(*)", {"labels": labels})
    if transaction.rows(f"{match} RETURN 1 LIMIT 1", {"labels": labels}):
        which = f"labelled {':'.join(labels)}" if labels else "without a label"
        raise KiteboxesError(
            f"The database already has nodes {which}. Set `save_mode` to 'overwrite' to replace "
            "them, or to 'append' to add more."
        )
    return 0
