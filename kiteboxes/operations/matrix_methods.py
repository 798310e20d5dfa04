"""Running an algorithm that multiplies by a graph's matrix: on one worker, or else on shards."""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.programs.matrix_product import Product, Whole, state_of, vector_of
from kiteboxes.kernels.programs.mirrors import DST, SRC, Shard
from kiteboxes.kernels.vectors.space import Space, Vector
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.operations.adjacency import NetworkInput
from kiteboxes.operations.checkpoints import checkpoint
from kiteboxes.operations.gather_or_shard import shard_if_large
from kiteboxes.operations.programs import start_with_pairs_together
from kiteboxes.operations.rounds import Run
from kiteboxes.operations.sharded.strong_components import sharded_is_acyclic
from kiteboxes.operations.single_machine import NOTICES_STOP, stoppable
from kiteboxes.operations.tasks import Part, Results, Tasks

Method = Callable[[Space], dict[str, Vector]]

TYPICAL_PRODUCTS = 40
"""The progress bar is half full after these, since their number is not known beforehand."""
MOST_LAYERS = 20
"""Finding the strong components takes about as long as peeling off this many layers."""


def matrix_method(method: Method, network: NetworkInput, *names: str) -> list[Attribute]:
    """The vertex attributes that the method returns under these names."""
    op = stoppable(_matrix_method, method, network, quick_rows=NOTICES_STOP)
    op.name = method.__name__
    results = [op.attribute(name, network.edges.source, pl.Float64) for name in names]

    def sharded(tasks: Tasks) -> Results:
        space = Sharded(tasks, network)
        found = method(space)
        return {result: space.each(pl.Series, found[result.name]).parts for result in results}

    shard_if_large(op, network.edges, sharded)
    return results


def _matrix_method(method: Method, network: Network) -> dict[str, Vector]:
    return method(Whole(network))


@dataclass(eq=False)
class Spread:
    """A vector with a part at each range of masters."""

    parts: list[Part]


class Sharded(Space):
    """Each vector that the method still refers to is held, and is part of the next checkpoint."""

    def __init__(self, tasks: Tasks, network: NetworkInput) -> None:
        self._tasks, self._network = tasks, network
        self._alive = weakref.WeakSet[Spread]()
        self._runs: dict[bool, Run] = {}
        self._products = self._checkpointed = 0
        run = self._run(backwards=False)
        self._homes = [masters.home for masters in run.masters]
        heaviest = tasks.fetch([tasks.add_at(s.home, _heaviest, s) for s in run.shards])
        degrees = self.each(vector_of, Spread(run.states))
        super().__init__(network.rules.directed, degrees, max(heaviest))

    def each(self, function: Callable[..., Any], *args: Any) -> Spread:
        self._alive.add(spread := Spread(self._calls(function, args)))
        return spread

    def fetch(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        alive = list(self._alive)
        parts = [part for spread in alive for part in spread.parts]
        fetched = self._tasks.fetch(self._calls(function, args), hold=parts)
        if self._products >= self._checkpointed + self._runs[False].rounds_per_checkpoint:
            saved, self._checkpointed = iter(checkpoint(self._tasks, parts)), self._products
            for spread in alive:
                spread.parts = [next(saved) for _ in spread.parts]
        self._tasks.progress(self._products / (self._products + TYPICAL_PRODUCTS))
        return fetched

    def is_acyclic(self) -> bool:
        """Peels off the vertices that nothing points at. That takes a round for each layer."""
        left, before = self.filled(1), None
        for _ in range(MOST_LAYERS):
            left = self.each(np.sign, self._product(left, backwards=False))
            count = sum(self.fetch(np.count_nonzero, left))
            if count in (0, before):
                return not count
            before = count
        return sharded_is_acyclic(self._tasks, self._network)

    def _product(self, vector: Spread, backwards: bool) -> Spread:
        self._products += 1
        states = self._run(backwards).once(self._calls(state_of, [vector]))
        return self.each(vector_of, Spread(states))

    def _calls(self, function: Callable[..., Any], args: Sequence[Any]) -> list[Part]:
        return [
            self._tasks.add_at(
                home, function, *(a.parts[j] if isinstance(a, Spread) else a for a in args)
            )
            for j, home in enumerate(self._homes)
        ]

    def _run(self, backwards: bool) -> Run:
        if backwards not in self._runs:
            edges, weights = self._network.edges, self._network.weights
            columns = {SRC: edges.src, DST: edges.dst, **({"weight": weights} if weights else {})}
            program = Product(rules=self._network.rules, backwards=backwards)
            self._runs[backwards] = start_with_pairs_together(
                self._tasks, program, Table(edges.source, {}), Table(edges.rows, columns)
            )
        return self._runs[backwards]


def _heaviest(shard: Shard) -> float:
    return float(shard.edges.heaviest)
