"""Running the code of Compute with NetworKit, and reading what it leaves in `result`."""

import copy
import random
import sys
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.user_code.python_box import execute

Returns = Literal["vertex scores", "edge scores", "partition", "number", "table"]
ColumnType = Literal["vertex", "float", "int", "str", "bool"]

DTYPES: dict[str, pl.DataType] = {
    "vertex": pl.Int64(),
    "float": pl.Float64(),
    "int": pl.Int64(),
    "str": pl.String(),
    "bool": pl.Boolean(),
}
NO_NODE = 2**64 - 1
"""NetworKit's `none`, as a node or a subset."""
EXPECTED: dict[Returns, str] = {
    "vertex scores": "a number for each node, or an algorithm with `scores()`",
    "edge scores": "a number for each edge id, or an algorithm with `scores()`",
    "partition": "an integer for each node, an `nk.Partition`, or an algorithm that finds one",
    "number": "one number",
    "table": "a list of rows, a dict of columns or a data frame",
}
REMEDIES = {
    "directed graph": 'The parameter `direction` decides that: "all edges" makes `G` undirected.',
    "indexEdges": 'The edges have ids if `returns` is "edge scores".',
    "ColumnNotFoundError": "`vs` has only the attributes that the parameter `inputs` lists.",
}
"""For errors that the box's parameters cure, by a part of their text."""


class _Mismatch(ValueError):
    """Unlike Polars' own errors, it speaks of the user's result."""


def run_with_networkit(
    code: str,
    network: Network,
    vs: pl.DataFrame,
    returns: Returns,
    columns: Mapping[str, ColumnType],
    seed: int,
) -> pl.Series | pl.DataFrame:
    kept = networkit_bridge.graph_of(network, indexed=returns == "edge scores")
    random.seed(seed)
    np.random.seed(seed % 2**32)
    with networkit_bridge.repeatable(seed) as networkit:
        # The code may edit its graph, and later boxes must not see that.
        variables = {"G": copy.copy(kept), "vs": vs, "nk": networkit, "np": np, "pl": pl}
        try:
            execute(code, variables)
        except KiteboxesError as error:
            cause = str(error).partition("\n")[0]
            remedies = [remedy for sign, remedy in REMEDIES.items() if sign in cause]
            raise KiteboxesError("\n".join([str(error), *remedies])) from None
    if "result" not in variables:
        raise KiteboxesError(f"The code must set the variable `result` to the {returns}.")
    result = variables["result"]
    if hasattr(result, "hasFinished") and not result.hasFinished():
        raise KiteboxesError("`result` is an algorithm that has not run. Add `.run()` to it.")
    try:
        return _read(result, network, returns, columns)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        cause = f" {error}" if isinstance(error, _Mismatch) else ""
        raise KiteboxesError(
            f"`result` is of type {type(result).__name__}, and does not give the {returns}.{cause} "
            f"Make it {EXPECTED[returns]}, or change the parameter `returns`."
        ) from None


def _read(
    result: Any, network: Network, returns: Returns, columns: Mapping[str, ColumnType]
) -> pl.Series | pl.DataFrame:
    if returns == "table":
        return _table(result, columns, network.size)
    if returns == "number":
        return _column([result], "float")
    if returns == "partition":
        partition = result.getPartition() if hasattr(result, "getPartition") else result
        labels = partition.getVector() if hasattr(partition, "getVector") else partition
        return _one_each(_column(labels, "int"), network.size, "vertices")
    scores = _column(result.scores() if hasattr(result, "scores") else result, "float")
    if returns == "vertex scores":
        return _one_each(scores, network.size, "vertices")
    return _one_each(scores, len(network.pairs), "edges").gather(network.pair_of_edge())


def _one_each(values: pl.Series, count: int, things: str) -> pl.Series:
    if len(values) != count:
        raise _Mismatch(f"It has {len(values):,} values, and `G` came with {count:,} {things}.")
    return values


def _table(result: Any, columns: Mapping[str, ColumnType], vertices: int) -> pl.DataFrame:
    by_name = isinstance(result, Mapping) or hasattr(result, "columns")
    if not by_name:
        rows = [row if isinstance(row, tuple | list | np.ndarray) else [row] for row in result]
        if widths := set(map(len, rows)) - {len(columns)}:
            raise _Mismatch(f"A row has {widths.pop()} values, and `columns` has {len(columns)}.")
        result = {name: [row[i] for row in rows] for i, name in enumerate(columns)}
    table = {}
    for name, kind in columns.items():
        if name not in result:
            raise _Mismatch(f"It has no column {name!r}.")
        values = table[name] = _column(result[name], kind)
        if kind == "vertex" and len(wrong := values.filter((values < 0) | (values >= vertices))):
            raise _Mismatch(f"The column {name!r} has {wrong[0]}, which is no node of `G`.")
    return pl.DataFrame(table)


def _column(values: Any, kind: ColumnType) -> pl.Series:
    """What NetworKit writes for an unreachable distance or for no node becomes null."""
    if isinstance(values, Mapping | set | str):
        raise _Mismatch("It must list the values in order.")
    column = pl.Series(values, strict=False)
    if column.dtype.is_float():
        column = column.cast(pl.Float64).fill_nan(None).replace(sys.float_info.max, None)
        if DTYPES[kind].is_integer() and (column != column.floor()).any():
            raise _Mismatch("It has fractions.")
    elif column.dtype.is_integer():
        column = column.cast(pl.Int128).replace(NO_NODE, None)
    try:
        return column.cast(DTYPES[kind])
    except pl.exceptions.PolarsError:
        raise _Mismatch(f"It has values that are not of type {kind}.") from None
