"""The parameters that all aggregating boxes share: their choices, their help and their effect."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from kiteboxes.boxes.declare import Choice, EdgeAttribute, Inputs, VertexAttribute, vertex_attribute
from kiteboxes.boxes.declare.kinds import Options
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute, Positions
from kiteboxes.operations.aggregators import UNWEIGHTED, WEIGHTED, Named

F = TypeVar("F", bound=Callable[..., Any])


def _choice(aggregators: Mapping[str, Named]) -> Choice:
    def options(inputs: Inputs) -> Options:
        dtype = inputs.key_dtype
        return {name: None for name, a in aggregators.items() if dtype is None or a.fits(dtype)}

    return Choice("fitting aggregator", options)


AggregatorName = Annotated[str, _choice(UNWEIGHTED)]
WeightedAggregatorName = Annotated[str, _choice(WEIGHTED)]
BaseAttribute = Annotated[str, vertex_attribute(of="base")]

OfVertices = dict[VertexAttribute, list[AggregatorName]]
OfEdges = dict[EdgeAttribute, list[AggregatorName]]
OfMembers = dict[BaseAttribute, list[AggregatorName]]
WeightedOfVertices = dict[VertexAttribute, list[WeightedAggregatorName]]
WeightedOfEdges = dict[EdgeAttribute, list[WeightedAggregatorName]]
WeightedOfMembers = dict[BaseAttribute, list[WeightedAggregatorName]]

_UNWEIGHTED_HELP = """
    aggregate: For each attribute, its aggregators, as in `{"age": ["min", "max"]}`. Undefined
        values are skipped. Any type has `count`, `count_distinct`, `most_common` (of equally common
        values, the smallest), `count_most_common`, `first`, `vector` (all values in order) and
        `set` (distinct values, ascending). Numbers and booleans have `sum` (exact for integers),
        `average`, `min`, `max`, `median` and `std_deviation` (of a sample; 0 for one value). NaN
        spreads, except that `median` takes it for the largest value. Text and times have `min` and
        `max`. Text has `majority_50` and `majority_100`: the most common value if it has that
        percentage, or else the empty text. Vectors have `concatenate` and, if they are equally
        long, `elementwise_` with `sum`, `average`, `min`, `max` or `std_deviation`.
    add_suffix: Whether each new name ends in `_<aggregator>`."""
_WEIGHTED_HELP = """
    aggregate: For each attribute, its aggregators, as in `{"age": ["weighted_average"]}`. A value
        counts only if both it and its weight are defined. Numbers and booleans have `weighted_sum`
        (exact for integers) and `weighted_average` (undefined where the weights add up to 0). Any
        type has `by_max_weight` and `by_min_weight`, where the first wins a tie.
    add_suffix: Whether each new name ends in `_<aggregator>_by_<weight>`."""


def aggregating(function: F) -> F:
    """Adds `aggregate` and `add_suffix` to the `Args:` that end a box's docstring."""
    weighted = "weight" in inspect.signature(function).parameters
    shared = _WEIGHTED_HELP if weighted else _UNWEIGHTED_HELP
    function.__doc__ = (inspect.getdoc(function) or "") + shared
    return function


def prefixed(prefix: str, name: str) -> str:
    return f"{prefix}_{name}" if prefix else name


def aggregated(
    by: Positions,
    columns: Mapping[str, Attribute],
    aggregate: Mapping[str, Sequence[str]],
    prefix: str,
    add_suffix: bool,
    weight: tuple[str, Attribute] | None = None,
) -> dict[str, Attribute]:
    """The chosen aggregates on `by.into`, by their names. `weight` has a name and values."""
    weights = [] if weight is None else [weight[1]]
    results: dict[str, Attribute] = {}
    for attribute, aggregators in aggregate.items():
        for aggregator in dict.fromkeys(aggregators):
            suffix = f"_{aggregator}" if weight is None else f"_{aggregator}_by_{weight[0]}"
            name = prefixed(prefix, attribute + suffix * add_suffix)
            if name in results:
                raise KiteboxesError(
                    f"Two results would be named {name!r}. Turn on `add_suffix`, or choose one."
                )
            named = (WEIGHTED if weights else UNWEIGHTED)[aggregator]
            results[name] = named.plan(by, columns[attribute], *weights)
    return results
