"""The primitive that runs a vertex program, and how it divides the edges and the vertices."""

import math
from collections.abc import Mapping
from typing import Protocol

import polars as pl

from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.programs import mirrors
from kiteboxes.kernels.programs.connected_components import Components
from kiteboxes.kernels.programs.mirrors import DST, SHARD, SRC
from kiteboxes.kernels.programs.program import Program
from kiteboxes.metagraph import Attribute, DType, EdgeBundle, Operation, Table, operation
from kiteboxes.operations.default_sharding import moved_if_it_pays
from kiteboxes.operations.master_placement import run_beside_mirrors
from kiteboxes.operations.rounds import Run
from kiteboxes.operations.tasks import Part, Results, Tasks
from kiteboxes.runtime.sizes import is_large

INDEXING_SHARE = 0.25
"""The share of a thread's memory for indexing a shard. Dask spills once held data fills 60%."""
EDGES_PER_ROW = 25
"""A round goes over this many edges in the time that other operations take for a row."""


class Sharding(Protocol):
    @property
    def shard(self) -> Attribute: ...
    @property
    def shards(self) -> int: ...


def connected_components(edges: EdgeBundle, sharding: Sharding | None = None) -> Attribute:
    """For each vertex, the smallest position in its weakly connected component."""
    return vertex_program(Components(), edges, sharding, pl.Int64, {}, {})


@operation()
def vertex_program(
    op: Operation,
    program: Program,
    edges: EdgeBundle,
    sharding: Sharding | None,
    dtype: DType,
    vertex_inputs: Mapping[str, Attribute],
    edge_inputs: Mapping[str, Attribute],
) -> Attribute:
    """The value of each vertex when the program ends."""
    assert edges.source == edges.target
    vertices = Table(edges.source, vertex_inputs)
    table = Table(edges.rows, {SRC: edges.src, DST: edges.dst, **edge_inputs})
    values = op.attribute("values", vertices.rows, dtype)
    op.placement, op.costly = "sharded", True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        if tasks.out_of_core and program.reads_in_batches:
            # Shards would each mirror most vertices, so one machine does best with a single one.
            inputs = tasks.add(concat, tasks.frames(vertices))
            everything = [(range(tasks.count(vertices.rows)), inputs)]
            return {values: Run(tasks, program, [tasks.frames(table)], everything).to_end()}
        pieces = _divide(tasks, program, table, sharding, tasks.layout(vertices.rows))
        spread = min(len(pieces), tasks.layout(edges.rows).partitions)
        owned = _master_ranges(tasks, vertices, spread if program.bulky_partials else 1)
        if sharding:
            count = tasks.count(edges.rows)
            return {values: run_beside_mirrors(tasks, program, pieces, owned, count)}
        return {values: Run(tasks, program, pieces, owned).to_end()}

    return values


def start_with_pairs_together(tasks: Tasks, program: Program, vertices: Table, edges: Table) -> Run:
    """Shards by a hash of the two ends, so that one shard has all edges between them."""
    # Such a program sorts its edges, which takes as much room as indexing them both ways.
    count = max(1, _shard_count(tasks, edges, True, tasks.domain.workers))
    frames = tasks.frames(edges)
    split = [tasks.add(mirrors.split_by_pair, frame, count) for frame in frames]
    pieces = [[tasks.item(s, i) for s in split] for i in range(count)]
    return Run(tasks, program, pieces, _master_ranges(tasks, vertices, 1))


def _divide(
    tasks: Tasks, program: Program, edges: Table, sharding: Sharding | None, vertices: Layout
) -> list[list[Part]]:
    """The pieces of each shard."""
    frames = tasks.frames(edges)
    if _needs_one_shard(tasks, program, edges):
        return [frames]
    if sharding:
        marked = tasks.frames(edges.with_columns({SHARD: sharding.shard}))
        split = [tasks.add(mirrors.split_by_shard, frame, sharding.shards) for frame in marked]
        return [[tasks.item(s, i) for s in split] for i in range(sharding.shards)]
    # By default a shard is a run of whole partitions, which is free to make and always balanced.
    # A round on a small graph takes less time than an exchange between workers.
    work = math.ceil(tasks.count(edges.rows) / EDGES_PER_ROW)
    small = vertices.partitions == 1 and not is_large(work)
    side_by_side = 1 if small or program.converges_in_shard else tasks.domain.workers
    count = _shard_count(tasks, edges, program.both_ways, side_by_side)
    spans = _evenly(len(frames), max(1, min(count, len(frames))))
    shards = [frames[span.start : span.stop] for span in spans]
    return moved_if_it_pays(tasks, program, edges, vertices, shards)


def _shard_count(tasks: Tasks, edges: Table, both_ways: bool, side_by_side: int) -> int:
    """The least multiple of `side_by_side` at which a thread has the room to index a shard."""
    size = tasks.count(edges.rows) * (1 + both_ways) * (len(edges.columns) - 1)
    room = INDEXING_SHARE * tasks.domain.memory / tasks.domain.workers
    return math.ceil(size * mirrors.INDEXING_BYTES / room / side_by_side) * side_by_side


def _evenly(size: int, pieces: int) -> list[range]:
    return [range(size * i // pieces, size * (i + 1) // pieces) for i in range(pieces)]


def _master_ranges(tasks: Tasks, vertices: Table, fewest: int) -> list[tuple[range, Part]]:
    """The partitions of the vertices, cut further if they are too few, with their inputs."""
    layout = tasks.layout(vertices.rows)
    return [
        (rows[span.start : span.stop], tasks.add(pl.DataFrame.slice, frame, span.start, len(span)))
        for rows, frame in zip(layout.ranges, tasks.frames(vertices), strict=True)
        for span in _evenly(len(rows), math.ceil(fewest / layout.partitions))
    ]


def _needs_one_shard(tasks: Tasks, program: Program, edges: Table) -> bool:
    condition = program.needs_one_shard()
    if condition is None or not edges.columns.keys() >= set(names := condition.meta.root_names()):
        return False
    frames = tasks.frames(edges.select(names))
    return any(tasks.fetch([tasks.add(_any, frame, condition) for frame in frames]))


def _any(frame: pl.DataFrame, condition: pl.Expr) -> bool:
    return bool(frame.select(condition.any()).item())
