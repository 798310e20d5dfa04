"""One graph of the suite `cluster_network`. It runs on the hub of the hosts that the suite made."""

import json
import math
import sys
from typing import get_args
from unittest import mock

import numpy as np
from distributed import Client

import kiteboxes as kb
from benchmarks import clusters, hosts
from benchmarks.clusters import Rounds
from benchmarks.pages import Row
from kiteboxes.operations import default_sharding
from kiteboxes.operations.sharding import Method

ROUNDS = 7
UNHINDERED_MEGABITS = 20_000
STAY, MOVE = "edges stay", "edges move"


def _defaults(client: Client, graph: kb.Handle) -> tuple[dict[str, Rounds], str]:
    """Both choices of the default, each forced, and the one that it makes for the usual rounds."""
    pays, choices = default_sharding._pays, []

    def stay(tasks: object, program: object, *rest: object) -> bool:
        usual = type(program)(iterations=default_sharding.USUAL_ROUNDS)
        choices.append(MOVE if pays(tasks, usual, *rest) else STAY)
        return False

    runs = {}
    # Each has its own number of rounds, or the engine would serve the first result again.
    for name, choose, rounds in (
        (None, stay, 1),
        (MOVE, lambda *_: True, ROUNDS - 1),
        (STAY, lambda *_: False, ROUNDS),
    ):
        with mock.patch.object(default_sharding, "_pays", choose):
            runs[name] = Rounds(graph, rounds, client)
    return {name: runs[name] for name in (STAY, MOVE)}, choices[0]


def _rounds_to_pay_off(run: Rounds, rivals: list[Rounds]) -> int | str:
    if any(run.quickest >= rival.quickest for rival in rivals):
        return "never"
    even = ((run.fixed_seconds - r.fixed_seconds) / (r.quickest - run.quickest) for r in rivals)
    return max(1, math.ceil(max(even)))


def measure(client: Client, own: hosts.Hosts, megabits: int, path: str) -> list[Row]:
    clusters.warm_up(client, ["hdrf"])
    graph = clusters.graph(client, path).compute()
    hosts.limit(own, megabits)
    runs, choice = _defaults(client, graph)
    for method in get_args(Method):
        runs[method] = Rounds(graph.shard_graph(method=method, shards=own.count), ROUNDS, client)
        np.testing.assert_allclose(runs[method].ranks, runs[STAY].ranks, 1e-9)
    hosts.limit(own, UNHINDERED_MEGABITS)
    bandwidth = own.count * megabits / 8
    compared = graph.compare_sharding_methods(shards=own.count, bandwidth=bandwidth)
    wanted = ["traffic_per_round", "seconds_to_shard", "seconds_to_move", "rounds_to_pay_off"]
    forecasts = dict(zip(get_args(Method), compared.to_polars(columns=wanted).rows(), strict=True))
    counts, rows = graph.counts(), []
    for name, run in runs.items():
        mirrors = run.megabytes * 1e6 / 8 + counts["vertices"]
        rivals = [runs[other] for other in (STAY, MOVE) if other != name]
        row = {
            "Sharding": f"**{name}**" if name == choice else name,
            "MB per round": run.megabytes,
            "Compare's MB": None,
            "Round (s)": run.quickest,
            "Model's round (s)": clusters.round_seconds(
                counts["edges"], mirrors, own.count, run.megabytes / bandwidth
            ),
            "Start (MB)": run.fixed_megabytes,
            "Extra start (s)": run.fixed_seconds - runs[STAY].fixed_seconds,
            "Compare's start (s)": None,
            "Pays from round": None if name == STAY else _rounds_to_pay_off(run, rivals),
        }
        if name in forecasts:
            traffic, sharding, moving, rounds = forecasts[name]
            row |= {"Compare's MB": traffic / 1e6, "Compare's start (s)": sharding + moving}
            row["Compare's round"] = rounds or "never"
        rows.append(row)
    return rows


if __name__ == "__main__":
    prefix, count, megabits, path = sys.argv[1:]
    own = hosts.Hosts(prefix, int(count))
    with hosts.cluster_on(own, "4GB") as client:
        print(json.dumps(measure(client, own, int(megabits), path)))
