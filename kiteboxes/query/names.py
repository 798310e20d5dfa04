"""Looking up tables and columns. Letter case counts only where it must."""

from collections.abc import Callable, Iterable, Mapping

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.metagraph import Table

Tables = Mapping[str, Callable[[], Table]]
"""For each table's name, a function that plans it."""


def matching_names(name: str, names: Iterable[str]) -> list[str]:
    """The name itself if it is there, and otherwise those that differ from it only in case."""
    alike = [other for other in names if other.casefold() == name.casefold()]
    return [name] if name in alike else alike


def find_table(name: str, tables: Tables) -> Table:
    found = matching_names(name, tables)
    if len(found) > 1:
        raise KiteboxesError(f"The table {name!r} could be any of {', '.join(found)}.")
    if not found:
        raise no_such("table", name, tables)
    return tables[found[0]]()
