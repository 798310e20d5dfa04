"""A graph's matrix times a vector, as one round of a vertex program with PageRank's kernels."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.strongly_connected_components import components_of
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Edges, Network, Rules
from kiteboxes.kernels.graph.sorted_adjacency import without_loops
from kiteboxes.kernels.programs.pagerank import total
from kiteboxes.kernels.programs.program import VALUE, Inbox, Program, ShardEdges, State, Step
from kiteboxes.kernels.programs.tiled_matrix import Tiles, sum_at_targets, tile
from kiteboxes.kernels.vectors.space import Space, Vector, largest
from kiteboxes.runtime.compiled import Array, read_only


class Whole(Space):
    """All vertices in one range, on the shared CSR."""

    def __init__(self, network: Network) -> None:
        self._graph = graph = network.adjacency()
        self._tiles = functools.cache(functools.partial(_tiled, graph))
        super().__init__(network.rules.directed, np.diff(graph.offsets), _heaviest(graph))

    def each(self, function: Callable[..., Any], *args: Any) -> Vector:
        return function(*args)

    def fetch(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        return [function(*args)]

    def _product(self, vector: Vector, backwards: bool) -> Vector:
        # An undirected matrix is its own transpose, whose rows are already in the tiles' order.
        return sum_at_targets(self._tiles(backwards or not self.directed), vector)

    def is_acyclic(self) -> bool:
        graph = self._graph
        # With a component for each vertex, only a loop could be a cycle.
        return int(components_of(graph).max()) + 1 == graph.size and without_loops(graph) is graph


class Index(NamedTuple):
    tiles: Tiles
    degrees: Array
    heaviest: float


@dataclass(frozen=True)
class Product(Program):
    """All edges between two vertices must be in one shard, which merges them by the `rules`."""

    rules: Rules = field(default_factory=Rules)
    backwards: bool = False

    joint_mirrors = True

    def index(self, edges: ShardEdges) -> Index:
        ends = Edges(edges.src, edges.dst, edges.sources, edges.targets)
        weights = edges.attributes.get_column("weight", default=None)
        graph = Network(ends, weights, self.rules).adjacency()
        degrees = np.diff(graph.offsets).astype(np.float64)
        return Index(_tiled(graph, self.backwards), degrees, _heaviest(graph))

    def survey(self, index: Index) -> pl.DataFrame:
        return pl.DataFrame({"sum": index.degrees})

    def constants(self, rows: range, inputs: pl.DataFrame, surveys: Inbox) -> pl.DataFrame:
        return pl.DataFrame({"degree": total(surveys, len(rows))})

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return state_of(constants["degree"].to_numpy())

    def gather(self, index: Index, mirrors: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"sum": sum_at_targets(index.tiles, mirrors[VALUE].to_numpy())})

    def apply(self, step: Step) -> State:
        return state_of(total(step.inbox, len(step.rows)))


def state_of(vector: Array) -> State:
    return State(pl.DataFrame({VALUE: vector}), 1)


def vector_of(state: State) -> Array:
    return state.columns[VALUE].to_numpy()


def _heaviest(graph: Adjacency) -> float:
    return largest(graph.weights) if len(graph.weights) else float(len(graph.neighbors) > 0)


def _tiled(graph: Adjacency, backwards: bool) -> Tiles:
    rows = read_only(np.repeat(np.arange(graph.size, dtype=np.uint32), np.diff(graph.offsets)))
    src, dst = (graph.neighbors, rows) if backwards else (rows, graph.neighbors)
    weights = pl.DataFrame({"weight": graph.weights} if len(graph.weights) else {})
    return tile(ShardEdges(src, dst, graph.size, graph.size, weights, alone=True))
