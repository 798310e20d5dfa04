"""What a sharding would cost and save in PageRank's rounds, with a machine for each shard.

The benchmark `cluster_network` checks this model on separate hosts.
"""

from dataclasses import dataclass

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.boxes.shared.directions import FollowedEdges
from kiteboxes.metagraph import Attribute, Positions, Scalar, Table
from kiteboxes.operations import aggregators
from kiteboxes.operations.default_sharding import COLUMN_BYTES, MOST_IMBALANCE, SPLITTING_SECONDS
from kiteboxes.operations.sharding import EDGE_CUTS, ON_ONE_MACHINE, Method
from kiteboxes.operations.traffic import RemoteMirrors, remote_mirrors

VALUE_BYTES = 8
COUNT_BYTES = 20
"""A partial count travels as a vertex's position and a 128-bit number."""
PLACING_SECONDS = 40e-9
"""The processor's time for each edge, while the masters are placed."""
PLACING_BYTES = 9
"""What travels for each mirror that is away from its origin, while the masters are placed."""


@dataclass(frozen=True)
class Forecast:
    followed: FollowedEdges
    shards: int
    bandwidth: float
    """Bytes per second, in all."""

    def traffic(self, home: Attribute) -> Scalar:
        """The bytes of a round, if each master is on the shard that has most of its mirrors."""
        return _in_bytes(self._remote_mirrors(home).of_placed_masters)

    def seconds_to_move(self, method: Method, traffic: Scalar) -> Scalar:
        edges, vertices, remote = pl.col("edges"), pl.col("vertices"), 1 - 1 / self.shards
        mirrors = pl.col("traffic") / VALUE_BYTES + vertices
        sent = remote * (PLACING_BYTES * mirrors + VALUE_BYTES * vertices)  # Results go back.
        if method == "dbh" or method in EDGE_CUTS:  # Each machine looks up a vertex attribute.
            sent += VALUE_BYTES * vertices * (self.shards - 1)
        inputs = {"traffic": traffic, **self._sizes()}
        if method == "dbh":  # The degrees are added up where the edges lie.
            sent += COUNT_BYTES * pl.col("staying") / VALUE_BYTES
            inputs["staying"] = self._default_traffic()["staying"]
        if method in ON_ONE_MACHINE:  # The edges come in and the shards go out on a single link.
            placed = vertices if method in EDGE_CUTS else edges
            sent += remote * (COLUMN_BYTES * edges + VALUE_BYTES * placed) * self.shards
        seconds = self._shuffling() + edges * PLACING_SECONDS / self.shards + sent / self.bandwidth
        return ops.derive_scalar(seconds, **inputs)

    def gains(self, methods: Table, rounds: int) -> dict[str, Attribute]:
        """Against the default, which leaves the edges or moves them, whichever is faster."""
        own, staying, moved = (
            pl.col(name) / self.bandwidth for name in ("traffic_per_round", "staying", "moved")
        )
        cost, shuffling = pl.col("seconds_to_shard") + pl.col("seconds_to_move"), self._shuffling()
        saved = pl.min_horizontal(rounds * staying, shuffling + rounds * moved) - rounds * own
        even = pl.max_horizontal(cost / (staying - own), (cost - shuffling) / (moved - own))
        pays = own < pl.min_horizontal(staying, moved)
        gains = {
            "seconds_saved": saved,
            "net_seconds_saved": saved - cost,
            "rounds_to_pay_off": pl.when(pays).then(even).ceil().cast(pl.Int64, strict=False),
        }
        inputs = {**methods.columns, **self._sizes(), **self._default_traffic()}
        return {name: ops.derive(gain, methods.rows, **inputs) for name, gain in gains.items()}

    def _shuffling(self) -> pl.Expr:
        sending = (1 - 1 / self.shards) * COLUMN_BYTES / self.bandwidth
        return pl.col("edges") * (sending + SPLITTING_SECONDS / self.shards)

    def _default_traffic(self) -> dict[str, Scalar]:
        """`moved` is null if the targets are too skewed for the default to divide edges by them."""
        edges = self.followed.edges
        by_target = self._range_of(edges.dst)
        numbers = ops.derive_positions(
            pl.col("x"), edges.rows, ops.new_rows(self.shards), x=by_target
        )
        is_even = pl.col("heaviest") * self.shards <= MOST_IMBALANCE * pl.col("edges")
        moved = ops.derive_scalar(
            pl.when(is_even).then("traffic"),
            traffic=self._traffic_to_ranges(by_target),
            heaviest=overall(aggregators.maximum, ops.tally(numbers)),
            **self._sizes(),
        )
        staying = self._traffic_to_ranges(self._range_of(ops.own_positions(edges.rows)))
        return {"staying": staying, "moved": moved}

    def _traffic_to_ranges(self, home: Attribute) -> Scalar:
        return _in_bytes(self._remote_mirrors(home).of_ranges)

    def _remote_mirrors(self, home: Attribute) -> RemoteMirrors:
        return remote_mirrors(*self.followed, home, self.shards)

    def _range_of(self, positions: Positions) -> Attribute:
        step = (pl.col("count") + self.shards - 1) // self.shards
        count = ops.count(positions.into)
        return ops.derive(pl.col("x") // step, positions.rows, x=positions, count=count)

    def _sizes(self) -> dict[str, Scalar]:
        edges = self.followed.edges
        return {"edges": ops.count(edges.rows), "vertices": ops.count(edges.source)}


def _in_bytes(mirrors: Scalar) -> Scalar:
    return ops.derive_scalar(pl.col("mirrors") * VALUE_BYTES, mirrors=mirrors)
