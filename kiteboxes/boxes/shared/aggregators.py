"""The parameters that all aggregating boxes share: their choices, their help and their effect."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, cast

from kiteboxes.boxes.declare import (
    Choice,
    EdgeAttribute,
    Inputs,
    SharedHelp,
    VertexAttribute,
    vertex_attribute,
)
from kiteboxes.boxes.declare.kinds import Options
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute, Positions, Scalar
from kiteboxes.operations.aggregation import one_group
from kiteboxes.operations.aggregators import UNWEIGHTED, WEIGHTED, Named


def _choice(aggregators: Mapping[str, Named]) -> Choice:
    def options(inputs: Inputs) -> Options:
        dtype = inputs.key_dtype
        return {name: None for name, a in aggregators.items() if dtype is None or a.fits(dtype)}

    return Choice("fitting aggregator", options)


AggregatorName = Annotated[str, _choice(UNWEIGHTED)]
WeightedName = Annotated[str, _choice(WEIGHTED)]
BaseAttribute = Annotated[str, vertex_attribute(of="base")]

_HELP = SharedHelp(
    'The aggregators to apply to each attribute, as in `{"age": ["min", "max"]}`. Undefined values '
    "are skipped. Any type has `count`, `count_distinct`, `most_common` (the smallest value wins a "
    "tie), `count_most_common`, `first`, `vector` (all values, in order) and `set` (the distinct "
    "values, ascending). Numbers and booleans also have `sum` (exact for integers), `average`, "
    "`min`, `max`, `median` and `std_deviation` (of a sample, and 0 for one value). One NaN makes "
    "these NaN, except that `median` counts it as the largest value. Text and times have `min` and "
    "`max`. Text has `majority_50` and `majority_100`, which give the most common value if it "
    "reaches that percentage, and otherwise empty text. Vectors have `concatenate`. If they are "
    "equally long, they also have `elementwise_` followed by `sum`, `average`, `min`, `max` or "
    "`std_deviation`."
)
_WEIGHTED_HELP = SharedHelp(
    'The aggregators to apply to each attribute, as in `{"age": ["weighted_average"]}`. A value '
    "counts only if both it and its weight are defined. Numbers and booleans have `weighted_sum` "
    "(exact for integers) and `weighted_average` (undefined where the weights add up to 0). Any "
    "type has `by_max_weight` and `by_min_weight`, which give the value with the largest or "
    "smallest weight. The first value wins a tie."
)

OfVertices = Annotated[dict[VertexAttribute, list[AggregatorName]], _HELP]
OfEdges = Annotated[dict[EdgeAttribute, list[AggregatorName]], _HELP]
OfMembers = Annotated[dict[BaseAttribute, list[AggregatorName]], _HELP]
WeightedOfVertices = Annotated[dict[VertexAttribute, list[WeightedName]], _WEIGHTED_HELP]
WeightedOfEdges = Annotated[dict[EdgeAttribute, list[WeightedName]], _WEIGHTED_HELP]
WeightedOfMembers = Annotated[dict[BaseAttribute, list[WeightedName]], _WEIGHTED_HELP]

Prefix = Annotated[str, SharedHelp("If set, each new name starts with `<prefix>_`.")]
AddSuffix = Annotated[bool, SharedHelp("Whether each new name ends in `_<aggregator>`.")]
AddWeightedSuffix = Annotated[
    bool, SharedHelp("Whether each new name ends in `_<aggregator>_by_<weight>`.")
]


def overall(aggregator: Callable[[Positions, Attribute], Attribute], values: Attribute) -> Scalar:
    """One of `operations.aggregators` over a whole column. It is null if there are no values."""
    return cast(Scalar, aggregator(one_group(values.rows), values))


def prefixed(prefix: str, name: str) -> str:
    return f"{prefix}_{name}" if prefix else name


@dataclass(frozen=True)
class Aggregation:
    """The parameters of an aggregating box."""

    aggregate: Mapping[str, Sequence[str]]
    prefix: str
    add_suffix: bool
    weight: str | None = None

    def by(
        self, groups: Positions, columns: Mapping[str, Attribute], weights: Attribute | None = None
    ) -> dict[str, Attribute]:
        """The aggregates of the columns for each group, under their new names.

        The weights are the column named `weight`, unless they are given.
        """
        weighting = [] if self.weight is None else [weights or columns[self.weight]]
        by_weight = f"_by_{self.weight}" if weighting else ""
        results: dict[str, Attribute] = {}
        for attribute, aggregators in self.aggregate.items():
            for aggregator in dict.fromkeys(aggregators):
                suffix = f"_{aggregator}{by_weight}" if self.add_suffix else ""
                name = prefixed(self.prefix, attribute + suffix)
                if name in results:
                    raise KiteboxesError(
                        f"Two results would be named {name!r}. Turn on `add_suffix`, or choose one."
                    )
                named = (WEIGHTED if weighting else UNWEIGHTED)[aggregator]
                results[name] = named.plan(groups, columns[attribute], *weighting)
        return results
