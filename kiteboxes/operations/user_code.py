"""The operation behind Python boxes. Unlike all others, it may give new results on each run.

So each run has a token of its own in the ids of its outputs. If a result was dropped from the
caches and the code then fails to repeat itself, the token is replaced: whatever was computed from
the earlier results is never asked for again.
"""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code import FINGERPRINT, run_python
from kiteboxes.metagraph import Attribute, Operation, Table
from kiteboxes.operations.tasks import Results, Tasks
from kiteboxes.operations.whole import isolated


@dataclass
class Run:
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    fingerprint: str | None = None

    def confirm(self, token: str, fingerprint: str) -> None:
        if token == self.token and self.fingerprint in (None, fingerprint):
            self.fingerprint = fingerprint
            return
        if token == self.token:
            self.token, self.fingerprint = uuid.uuid4().hex, None
        raise KiteboxesError(
            "The code's earlier results are no longer stored, and it gave different ones this "
            "time. Ask again: everything that depends on them will be computed afresh."
        )


@dataclass(frozen=True)
class Script:
    code: str
    frames: Mapping[str, Table]
    scalars: Mapping[str, Attribute]
    outputs: Mapping[str, Mapping[str, pl.DataType]]
    """For each variable that is read back, its columns."""
    page: str | None
    seed: int

    @property
    def id(self) -> str:
        return Operation("script", self).id

    def operation(self, run: Run) -> Operation:
        """Declare the outputs on it, named as `run_python` returns them."""
        frames = {name: [table, table.rows] for name, table in self.frames.items()}
        token, arguments = run.token, (self.code, frames, dict(self.scalars), self.outputs)
        op = isolated(run_python, *arguments, page=self.page, seed=self.seed, run=token)
        fingerprint, lowering = op.scalar(FINGERPRINT, pl.String), op.lowering

        @op.lowers
        def _(tasks: Tasks) -> Results:
            results = lowering(tasks)
            parts = [part for each in results.values() if isinstance(each, list) for part in each]
            [found] = tasks.fetch(results[fingerprint], hold=parts)
            run.confirm(token, found.item())
            return results

        return op
