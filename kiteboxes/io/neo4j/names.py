"""How labels and relationship types get into a query. Property names and values never do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kiteboxes.errors import KiteboxesError

DYNAMIC_SINCE = 5, 26


@dataclass(frozen=True)
class Names:
    """Its patterns go with the parameters `labels` or `type`, which only some servers read."""

    are_dynamic: bool

    @classmethod
    def of(cls, agent: str) -> "Names":
        """Only Neo4j itself is believed. ArcadeDB claims 5.26, and drops dynamic labels."""
        found = re.fullmatch(r"Neo4j/(\d+)\.(\d+)[\w.-]*", agent)
        if found and int(found[1]) < 5:
            raise KiteboxesError(f"The server is {agent}, and this needs Neo4j 5 or later.")
        return cls(bool(found and (int(found[1]), int(found[2])) >= DYNAMIC_SINCE))

    def labels(self, labels: Sequence[str]) -> str:
        if labels and self.are_dynamic:
            return ":$($labels)"
        return "".join(f":{quoted(label)}" for label in labels)

    def type(self, type: str | None) -> str:
        if type is None:
            return ""
        return ":$($type)" if self.are_dynamic else f":{quoted(type)}"


def quoted(name: str) -> str:
    r"""The name between backticks, which nothing in it can close.

    Neo4j reads `\u0060` as a backtick even there, and other servers do not, so no spelling of a
    backslash is right on all of them.
    """
    if not name or "\\" in name or "\0" in name:
        raise KiteboxesError(
            f"{name!r} cannot be a label or a type on this server, since it is empty or has a "
            "backslash or a null character. Rename it. Neo4j 5.26 and later take backslashes."
        )
    return "`" + name.replace("`", "``") + "`"
