"""Operations that hand whole inputs to one kernel call, for work that is not partitioned.

    op = stoppable(strongly_connected_components, graph.edges)
    labels = op.attribute("labels", graph.vertices, pl.Int64)

Arguments reach the kernel as data, also inside lists and dicts: a VertexSet as its size, a Scalar
as its value, an Attribute as a Series, a Table as a DataFrame, an EdgeBundle as `Edges`, a Csr as
an `Adjacency`, and a NetworkInput as a `Network`.

Declare all outputs right after the call. The kernel returns a dict or DataFrame by output name,
or the bare value if there is one output. A table from `op.table(schema, name)` is a DataFrame
under `name`, and a vertex set without attributes is its size.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from kiteboxes import environment
from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.graph.network import wrapping
from kiteboxes.metagraph import Attribute, EdgeBundle, Entity, Operation, Scalar, Table, VertexSet
from kiteboxes.operations.adjacency import Csr, is_part_of_csr, whole_csr
from kiteboxes.operations.adjacency import NetworkInput as NetworkInput
from kiteboxes.operations.tasks import Part, Results, Tasks
from kiteboxes.operations.whole_inputs import COPIES_GATHERED, require_room, whole_edges
from kiteboxes.runtime import memory_limits
from kiteboxes.runtime.placement import COPIES, QUICK_SECONDS, expect, frugal

ISOLATED = "isolated process"
COPIES_ISOLATED = 4
"""The isolated process adds two more: the message to it, and the copy that it makes of that."""
QUICK_ROWS = 100_000
"""A graph algorithm takes under a second on this many vertices or edges, whatever their shape."""
QUICK_SCANNED_ROWS = 20_000_000
"""A kernel that only goes through this many rows in order takes under a second."""
QUICK_SORTED_ROWS = 2_000_000
"""A kernel that does no more than sort this many rows takes under a second."""
NOTICES_STOP = 2**62
"""The `quick_rows` of a kernel that works in short calls, and so moves only if memory is short."""
LIBRARY_ADDRESS_BYTES = 400 << 20
"""Numba and SciPy take this from `ulimit` as they load, and may abort if they cannot."""
BYTES_PER_ROW = 200
"""A generous bound on what a kernel builds for each vertex or edge."""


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
        # A CSR's arcs are the edges over again.
        given = [e for e in op.inputs if isinstance(e, VertexSet) and not is_part_of_csr(e)]
        rows = max(map(tasks.count, given), default=0)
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
            return whole_edges(tasks, value)
        case Csr():
            return whole_csr(tasks, value)
        case NetworkInput():
            data = as_data(tasks, [value.edges, value.weights, value.rules, value.csr])
            return tasks.add(wrapping, *data)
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
