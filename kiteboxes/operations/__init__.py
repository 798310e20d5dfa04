"""Backend operations: what each makes of its inputs, and how it lowers to tasks.

The primitives exported here run over partitions, so a box composed of them runs on a cluster.
"""

from kiteboxes.kernels.columns.aggregation import Aggregator
from kiteboxes.operations.aggregation import COUNT, aggregate, aggregate_all, tally
from kiteboxes.operations.expressions import derive, derive_positions, derive_scalar, row_numbers
from kiteboxes.operations.grouping import Groups, group, sort
from kiteboxes.operations.joining import join
from kiteboxes.operations.keys import as_text, comparable, look_up
from kiteboxes.operations.rows import (
    concat,
    concat_rows,
    count,
    explode,
    literal,
    literal_table,
    new_rows,
    no_edges,
    own_positions,
    positions_in_concat,
    random_uniform,
    slice_rows,
)
from kiteboxes.operations.selection import (
    invert,
    select,
    take,
    take_edges,
    take_table,
    unless_any,
    unless_none,
    where,
)
from kiteboxes.operations.single_machine import gathered, isolated

__all__ = [
    "COUNT",
    "Aggregator",
    "Groups",
    "aggregate",
    "aggregate_all",
    "as_text",
    "comparable",
    "concat",
    "concat_rows",
    "count",
    "derive",
    "derive_positions",
    "derive_scalar",
    "explode",
    "gathered",
    "group",
    "invert",
    "isolated",
    "join",
    "literal",
    "literal_table",
    "look_up",
    "new_rows",
    "no_edges",
    "own_positions",
    "positions_in_concat",
    "random_uniform",
    "row_numbers",
    "select",
    "slice_rows",
    "sort",
    "take",
    "take_edges",
    "take_table",
    "tally",
    "unless_any",
    "unless_none",
    "where",
]
