"""What a box can ask of its workspace while it plans. It gets this as an argument."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.engine import Engine, Job
from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.io.files import SourceFile, is_url, match_files
from kiteboxes.metagraph import Attribute, Scalar, Table
from kiteboxes.state import Graph, State, graph_table, with_segment_columns

T = TypeVar("T")


class Untrusted(KiteboxesError):
    """The box came from a file, and would do something that the user has not agreed to."""


class NotReady(BaseException):
    """Planning would have to wait for a source, and the caller has asked it not to.

    It is a `BaseException`, so that no `except Exception` in a box swallows it.
    """


@dataclass(frozen=True)
class Scope:
    """What a workspace is given from outside, as a custom box or on the command line."""

    inputs: Mapping[str, State] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    """Values that override those of the workspace parameters."""
    within: tuple[str, ...] = ()
    """The kinds of the custom boxes that it is inside."""
    spent: list[int] = field(default_factory=list, compare=False)
    """The size of each custom box planned so far inside the outermost one, to limit the total."""
    outbox: Path | None = None
    """For a wizard's visitor: the folder that exports go to, whatever their paths say."""


@dataclass
class Context:
    """Lets a box read sources, ask for trust, and report notes and rows that it leaves out.

    >>> @kb.box
    ... def with_income(table: kb.Table, context: Context) -> kb.Table:
    ...     unknown = ops.derive(pl.col("x").is_null(), table.rows, x=table["income"])
    ...     return ops.where(table, context.drop("it has no income", table, unknown))
    >>> graph.with_income().dropped()["it has no income"]["name"].to_list()
    ['Eve', 'Isolated Joe']
    """

    engine: Engine
    job: Job
    trusted: bool
    objects: Mapping[str, Any]
    """Python objects that were passed as parameters, by the names that stand for them."""
    may_wait: bool = True
    scope: Scope = field(default_factory=Scope)
    notes: list[str] = field(default_factory=list)
    """Sentences shown with the box, such as what an import detected."""
    dropped: dict[str, Table] = field(default_factory=dict)
    """Rows that the box leaves out, by the reason. They are counted and listed on request."""
    expected: set[str] = field(default_factory=set)
    """The reasons in `dropped` that are part of the box's purpose. Nobody is warned of those."""
    _watched: list[tuple[Callable[[], Any], Any]] = field(default_factory=list)

    def fetch(self, scalar: Scalar) -> Any:
        """Computes a value during planning, for a plan that depends on data, such as a schema."""
        self._require_waiting()
        value = self.engine.value(scalar, self.job)
        self.watch(lambda: self.engine.changes[scalar.operation.id])
        return value

    def drop(
        self, reason: str, table: Table, where: Attribute, *, all_may_go: bool = False
    ) -> Attribute:
        """Reports the rows where `where` is true or null as left out, and returns which stay.

        Build the box's result on what this returns. Then it is an error if every row is left out,
        unless `all_may_go` is set. The reason completes the sentence "It is left out because".
        """
        goes = pl.col("where").fill_null(True)
        self.dropped[reason] = ops.where(table, ops.derive(goes, table.rows, where=where))
        # Every fetch asks for the number of these rows, so it is worth keeping in the cache.
        self.dropped[reason].rows.operation.costly = True
        stays = ops.derive(goes.not_(), table.rows, where=where)
        message = f"Every row is left out, {{}} in all, because {reason}."
        return stays if all_may_go else ops.unless_none(stays, message=message)

    def drop_edges(
        self, reason: str, graph: Graph, where: Attribute, *, all_may_go: bool = False
    ) -> Attribute:
        """Like `drop`. The edges are listed as the graph's table `edges` has them."""
        edges = graph_table(with_segment_columns(graph), "edges")
        return self.drop(reason, edges, where, all_may_go=all_may_go)

    def files(self, pattern: str) -> tuple[SourceFile, ...]:
        """The files as they are now. The box is planned again whenever they have changed."""
        self.require_trust_if_remote(pattern)
        return self.watch(lambda: match_files(pattern))

    def watch(self, look: Callable[[], T]) -> T:
        """Returns `look()`, and plans the box again when a later look gives another answer."""
        self._require_waiting()
        seen = _answer(look)
        self._watched.append((look, seen))
        if isinstance(seen, _Failure):
            raise seen.error
        return seen

    def require_trust_if_remote(self, path: str) -> None:
        if is_url(path):
            self.require_trust(f"connects to {path.partition('://')[0]}://")

    def require_trust(self, action: str) -> None:
        """Call before running the user's code or opening a connection."""
        if not self.trusted:
            raise Untrusted(
                f"This box {action}, and it came from a file. Read it, and if you agree, press "
                "Trust in the editor, call `ws.trust()` (with a custom box's name, if you are "
                "adding one), or pass --trust."
            )

    @property
    def watches(self) -> bool:
        return bool(self._watched)

    @property
    def outdated(self) -> bool:
        """Whether anything watched has changed. This asks the sources again, so it can be slow."""
        return any(_answer(look) != seen for look, seen in self._watched)

    def _require_waiting(self) -> None:
        if not self.may_wait:
            raise NotReady


@dataclass(frozen=True)
class _Failure:
    message: str
    error: Exception = field(compare=False)


def _answer(look: Callable[[], T]) -> T | _Failure:
    try:
        return look()
    except Cancelled:
        raise
    except Exception as error:
        return _Failure(str(error), error)
