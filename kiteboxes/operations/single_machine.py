"""Operations that hand whole inputs to one kernel call, for work that is not partitioned.

    op = stoppable(strongly_connected_components, graph.edges)
    labels = op.attribute("labels", graph.vertices, pl.Int64)

Arguments reach the kernel as data, also inside lists and dicts: a VertexSet as its size, a Scalar
as its value, an Attribute as a Series, a Table as a DataFrame, an EdgeBundle as `Edges`, and a
NetworkInput as a `Network`.

Declare all outputs right after the call. The kernel returns a dict or DataFrame by output name,
or the bare value if there is one output. A table from `op.table(schema, name)` is a DataFrame
under `name`, and a vertex set without attributes is its size.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes import environment
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.graph.network import Edges, Network, Rules
from kiteboxes.metagraph import Attribute, EdgeBundle, Entity, Operation, Scalar, Table, VertexSet
from kiteboxes.operations.tasks import Cluster, Part, Results, Tasks
from kiteboxes.runtime import memory_limits
from kiteboxes.runtime.placement import COPIES, QUICK_SECONDS, expect, frugal

ISOLATED = "isolated process"
COPIES_GATHERED = 2
"""A worker holds the partitions of an input, and the whole that it makes of them."""
COPIES_ISOLATED = 4
"""The isolated process adds two more: the message to it, and the copy that it makes of that."""
QUICK_ROWS = 100_000
"""A graph algorithm takes under a second on this many vertices or edges, whatever their shape."""
QUICK_SCANNED_ROWS = 20_000_000
"""A kernel that only goes through this many rows in order takes under a second."""
QUICK_SORTED_ROWS = 2_000_000
"""A kernel that does no more than sort this many rows takes under a second."""
LIBRARY_ADDRESS_BYTES = 400 << 20
"""Numba and SciPy take this from `ulimit` as they load, and may abort if they cannot."""
BYTES_PER_ROW = 200
"""A generous bound on what a kernel builds for each vertex or edge."""


@dataclass(frozen=True)
class NetworkInput:
    """A graph for an algorithm: the edges, their weights, and the rules for reading them."""

    edges: EdgeBundle
    weights: Attribute | None
    rules: Rules


def gathered(kernel: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Operation:
    """Runs the kernel on one worker. It must not crash, or do more work than a sort."""
    return _on_whole_inputs(kernel, list(args), kwargs, "one worker", QUICK_SORTED_ROWS)


def isolated(kernel: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Operation:
    """Runs the kernel in the isolated process, where a crash or Stop costs only this box."""
    return _on_whole_inputs(kernel, list(args), kwargs, ISOLATED, None)


def stoppable(kernel: Callable[..., Any], /, *args: Any, quick_rows: int = QUICK_ROWS) -> Operation:
    """Like `isolated`, but small inputs are spared the start of a process and the copies to it.

    The kernel must not crash, and must announce any more than linear work with `expect`.
    """
    return _on_whole_inputs(kernel, list(args), {}, f"one worker, or {ISOLATED}", quick_rows)


def _on_whole_inputs(
    kernel: Callable[..., Any],
    args: list[Any],
    kwargs: dict[str, Any],
    placement: str,
    quick_rows: int | None,
) -> Operation:
    """Inputs of over `quick_rows` go to the isolated process, as all do if that is None."""
    op = Operation(kernel.__name__, [kernel, args, sorted(kwargs.items())])
    op.placement, op.costly = placement, ISOLATED in placement

    @op.lowers
    def _(tasks: Tasks) -> Results:
        rows = max((tasks.count(e) for e in op.inputs if isinstance(e, VertexSet)), default=0)
        seconds = QUICK_SECONDS * rows / (quick_rows or 1)
        require_room(tasks, op, COPIES_ISOLATED if op.costly else COPIES_GATHERED)
        add = tasks.add if quick_rows else tasks.add_isolated
        data = as_data(tasks, args), as_data(tasks, kwargs)
        returned = add(_call, kernel, *data, seconds, rows * BYTES_PER_ROW)
        attributes = [a for a in op.outputs.values() if isinstance(a, Attribute)]
        sized = {attribute.rows for attribute in attributes}
        unsized = [v for v in op.outputs.values() if isinstance(v, VertexSet) and v not in sized]
        only = len({entity.name.partition(".")[0] for entity in [*attributes, *unsized]}) == 1
        results: dict[Entity, list[Part] | int] = {
            a: [tasks.add(_column, returned, a.name, only, a.dtype, isinstance(a, Scalar))]
            for a in attributes
        }
        if unsized:
            sizes = [tasks.add(_size, returned, rows.name, only) for rows in unsized]
            results.update(zip(unsized, tasks.fetch(sizes, hold=[returned]), strict=True))
        return results

    return op


def require_room(tasks: Tasks, op: Operation, copies: int) -> None:
    """Refuses inputs that would kill each worker that they are sent to in turn."""
    if not isinstance(tasks.domain, Cluster) or not tasks.domain.worker_memory:
        return
    inputs = [entity for entity in op.inputs if isinstance(entity, Attribute)]
    # Measuring costs a round trip to the workers, which small inputs are spared.
    large = [a for a in inputs if tasks.count(a.rows) >= QUICK_ROWS]
    measures = tasks.fetch([tasks.add(parts.measure, p) for a in large for p in tasks.parts(a)])
    needed, limit = copies * sum(size for _, _, size in measures), tasks.domain.worker_memory
    if needed > limit:
        raise KiteboxesError(
            f"It runs on a single worker, which would need at least {needed / 1e6:,.0f} MB for "
            f"its inputs, and a worker has {limit / 1e6:,.0f} MB. Filter or sample the input, "
            "give the workers more memory, or use a box that runs partitioned."
        )


def as_data(tasks: Tasks, value: Any) -> Any:
    match value:
        case VertexSet():
            return tasks.count(value)
        case Scalar():
            return tasks.add(_first, tasks.parts(value)[0])
        case Attribute():
            return tasks.add(parts.concat, tasks.parts(value))
        case Table():
            return tasks.add(_typed_frame, tasks.frames(value), value.schema)
        case EdgeBundle():
            sizes = tasks.count(value.source), tasks.count(value.target)
            ends = tasks.parts(value.src), tasks.parts(value.dst)
            return tasks.add(_edges, *ends, *sizes)
        case NetworkInput():
            return tasks.add(Network, *as_data(tasks, [value.edges, value.weights]), value.rules)
        case list():
            return [as_data(tasks, item) for item in value]
        case dict() if type(value) is dict:
            return {key: as_data(tasks, item) for key, item in value.items()}
    return value


@frugal
def _call(
    kernel: Callable[..., Any], args: list[Any], kwargs: dict[str, Any], seconds: float, memory: int
) -> Any:
    libraries = LIBRARY_ADDRESS_BYTES * bool(environment.ulimits())
    expect(seconds, memory + libraries + COPIES * memory_limits.bytes_of([args, kwargs]))
    return kernel(*args, **kwargs)


def _first(column: pl.Series) -> Any:
    return column.to_list()[0]


@frugal
def _typed_frame(frames: Sequence[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    return parts.typed(parts.concat(frames), schema)


@frugal
def _edges(src: Sequence[pl.Series], dst: Sequence[pl.Series], sources: int, targets: int) -> Edges:
    joined = [parts.concat(end) for end in (src, dst)]
    copied = memory_limits.bytes_of([end for end in joined if end.n_chunks() > 1])
    memory_limits.require_memory(copied, f"Gathering {len(joined[0]):,} edges")
    ends = [end.rechunk().to_numpy() for end in joined]
    return Edges(ends[0], ends[1], sources, targets)


def _output(returned: Any, name: str, only: bool) -> Any:
    if isinstance(returned, Mapping | pl.DataFrame) and name in returned:
        return returned[name]
    table, dot, column = name.partition(".")
    value = returned if only and not isinstance(returned, Mapping) else returned[table]
    return value[column] if dot else value


@frugal
def _size(returned: Any, name: str, only: bool) -> int:
    value = _output(returned, name, only)
    return len(value) if isinstance(value, pl.DataFrame) else int(value)


@frugal
def _column(returned: Any, name: str, only: bool, dtype: pl.DataType, scalar: bool) -> pl.Series:
    value = _output(returned, name, only)
    if isinstance(value, pl.Series):
        return value.alias("")
    return pl.Series([value], dtype=dtype, strict=False) if scalar else pl.Series(value)
