"""From the conditions of a join to the keys and formulas that its kernel takes."""

from collections.abc import Sequence

from kiteboxes.kernels.columns.evaluation import Formula
from kiteboxes.kernels.columns.join import JoinPlan, Side
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.operations.expressions import derivation
from kiteboxes.operations.joining import JoinInputs
from kiteboxes.query.planning.plans import Condition, Join, Sides


def join_inputs(
    join: Join, result: Sides | None = None, wanted: Sequence[Attribute] = ()
) -> tuple[JoinInputs, list[Formula]]:
    """The inputs of the join, and a formula for each wanted attribute of its `result`."""
    builder = _Builder(join)
    # Optional sides come last, since they use the keys of the others but add none.
    for condition in sorted(join.conditions, key=lambda c: c.on is not None):
        builder.add(condition)
    formulas = [builder.formula(attribute, result or join.product) for attribute in wanted]
    return builder.inputs(), formulas


class _Builder:
    def __init__(self, join: Join) -> None:
        self.join, self.product = join, join.product
        sides = range(len(join.product.positions))
        self.columns: list[dict[str, Attribute]] = [{} for _ in sides]
        self.links: list[dict[str, Formula]] = [{} for _ in sides]
        self.tests: dict[int | None, list[Formula]] = {side: [] for side in [None, *sides]}
        self.constants: dict[str, Attribute] = {}
        self.classes: list[dict[int, Attribute]] = []
        """The equivalence classes of keys. Each has at most one key of a side."""

    def formula(self, attribute: Attribute, sides: Sides) -> Formula:
        names = {}
        for leaf, (side, own) in sides.origins([attribute]).items():
            names[leaf] = f"{side} {own.id}"
            self.columns[side][names[leaf]] = own
        found = derivation([attribute])
        self.constants |= {constant.id: constant for constant in found.constants}
        return found.formula(names)

    def add(self, condition: Condition) -> None:
        """Makes it a key of the hash join where it can, and otherwise a test of each pair."""
        is_enforced = False
        if found := self._key(condition):
            side, key, other = found
            sources = self.product.read_by(other)
            own = self.product.on_side(side, [key])[key]
            if len(sources) == 1 and not sources & self.join.optional:
                [source] = sources
                theirs = self.product.on_side(source, [other])[other]
                is_enforced = self._equate({side: own}, {source: theirs})
            else:
                name = f"link {side} {len(self.links[side])}"
                self.columns[side][name] = own
                self.links[side][name] = self.formula(other, self.product)
                # A side that is not optional may be joined before its link can be computed.
                is_enforced = side in self.join.optional
        if not is_enforced:
            self.tests[condition.on].append(self.formula(condition.truth, self.product))

    def _key(self, condition: Condition) -> tuple[int, Attribute, Attribute] | None:
        """A side that the equality can look up, its key, and the value that is looked up."""
        if condition.equal:
            for key, other in condition.equal[::-1], condition.equal:
                sides, sources = self.product.read_by(key), self.product.read_by(other)
                if len(sides) == 1 and sources and not sides & sources:
                    [side] = sides
                    if self.join.filters(side, condition):
                        return side, key, other
        return None

    def _equate(self, *keys: dict[int, Attribute]) -> bool:
        """Merges the classes of two keys, unless one side would then have two keys in one."""
        first, second = (
            next((c for c in self.classes if key.items() <= c.items()), key) for key in keys
        )
        # The key of an optional side may equal two others without those having to be equal.
        is_taken = first is not keys[0] and keys[0].keys() <= self.join.optional
        if first is not second and (first.keys() & second.keys() or is_taken):
            return False
        others = [c for c in self.classes if c is not first and c is not second]
        self.classes = [*others, first | second]
        return True

    def inputs(self) -> JoinInputs:
        sides, tables = [], []
        for i, positions in enumerate(self.product.positions):
            keys = {
                f"key {k}": members[i] for k, members in enumerate(self.classes) if i in members
            }
            optional, once = i in self.join.optional, i in self.join.once
            sides.append(Side(list(keys), self.links[i], optional, self.tests[i], once))
            tables.append(Table(positions.into, keys | self.columns[i]))
        return JoinInputs(JoinPlan(sides, self.tests[None]), tables, self.constants)
