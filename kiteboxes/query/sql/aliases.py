"""The names of result columns, as GROUP BY, HAVING, QUALIFY and ORDER BY use them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.query.names import matching_names
from kiteboxes.query.sql.column_references import require_name
from kiteboxes.query.sql.grouping import is_aggregate
from kiteboxes.query.sql.parsing import Node, as_sql, without_brackets
from kiteboxes.query.sql.scope import Scope


@dataclass(frozen=True)
class Item:
    """A column of the result."""

    name: str
    node: Node


@dataclass(frozen=True)
class Aliases:
    """Replaces the names of result columns with their expressions.

    The clauses differ in what a name means that is also a column of the input.
    """

    items: Sequence[Item]
    scope: Scope
    keys: Sequence[Node] | None = None
    """What the rows are grouped by, if they are."""

    def in_group_by(self, node: Node) -> Node:
        return self._numbered(node) or self._expanded(node, lambda column: False)

    def in_order_by(self, node: Node) -> Node:
        return self._numbered(node) or self._expanded(node, lambda column: True)

    def in_having(self, node: Node) -> Node:
        return self._expanded(node, lambda column: not self._is_key(column))

    def in_qualify(self, node: Node) -> Node:
        def means_result(column: exp.Column) -> bool:
            if self.keys is not None and not self._is_key(column):
                return True
            item = self._item(column)
            assert item
            is_same = self.scope.canonical(item.node) == self.scope.canonical(column)
            if is_same or column.find_ancestor(exp.Window):
                return False
            raise KiteboxesError(
                f"In QUALIFY, {column.name!r} could be the input's column or the result's, "
                f"{as_sql(item.node)}. Give the result's another name."
            )

        return self._expanded(node, means_result)

    def _is_key(self, node: Node) -> bool:
        return self.scope.canonical(node) in map(self.scope.canonical, self.keys or [])

    def _numbered(self, node: Node) -> Node | None:
        if node.is_int and isinstance(node, exp.Literal):
            if not 1 <= int(node.name) <= len(self.items):
                count = len(self.items)
                raise KiteboxesError(f"There is no column {node.name}: the query selects {count}.")
            return self.items[int(node.name) - 1].node
        if not matching_names(node.name, [item.name for item in self.items]):
            require_name(node, self.scope)
        return None

    def _item(self, column: exp.Column) -> Item | None:
        names = [] if column.table else matching_names(column.name, [i.name for i in self.items])
        return next((item for item in self.items if item.name in names), None)

    def _only_item(self, column: exp.Column) -> Node:
        names = matching_names(column.name, [item.name for item in self.items])
        found = {self.scope.canonical(i.node): i.node for i in self.items if i.name in names}
        if len(found) > 1:
            choices = " or ".join(map(as_sql, found.values()))
            raise KiteboxesError(f"The column {column.name!r} is ambiguous. Write {choices}.")
        return next(iter(found.values()))

    def _expanded(self, node: Node, means_result: Callable[[exp.Column], bool]) -> Node:
        """`means_result` decides for a name that both the input and the result have."""

        def replaced(part: Node) -> Node:
            if isinstance(part, exp.Query) or self._reads_input(part):
                return part.copy()  # A new node is not searched further.
            if not isinstance(part, exp.Column) or not self._item(part):
                return part
            found = self.scope.candidates(part)
            if not found or self.scope.fields[found[0]].level or found[1:] or means_result(part):
                return exp.Paren(this=self._only_item(part).copy())
            return part

        return without_brackets(node.transform(replaced))

    def _reads_input(self, node: Node) -> bool:
        """After `select year(d) as d`, a second `year(d)` is the same, not the year of a year."""
        if is_aggregate(node):
            return True
        if isinstance(node, exp.Column | exp.Paren) or not node.find(exp.Column):
            return False
        if any(len(self.scope.candidates(c)) != 1 for c in node.find_all(exp.Column)):
            return False
        repeated = [*(item.node for item in self.items), *(self.keys or [])]
        alike = [other for other in repeated if type(other) is type(node)]
        return bool(alike) and self.scope.canonical(node) in map(self.scope.canonical, alike)
