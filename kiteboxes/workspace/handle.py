"""The Python handle on one output of one box."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, NoReturn

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.engine import Job
from kiteboxes.errors import BoxError, KiteboxesError, no_such
from kiteboxes.io.remote.versions import drafting
from kiteboxes.metagraph import Entity
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import (
    Export,
    Graph,
    Plot,
    State,
    Table,
    View,
    graph_table,
    with_overlaps_if_needed,
    with_segment_columns,
)
from kiteboxes.workspace import display, frames, graph_objects
from kiteboxes.workspace.box_methods import HandleBoxes
from kiteboxes.workspace.custom import box_type, find_type
from kiteboxes.workspace.diagram import blaming
from kiteboxes.workspace.summary import summary

if TYPE_CHECKING:
    import ipywidgets
    import pandas

    from kiteboxes.workspace.workspace import Workspace


class Handle(HandleBoxes):
    """One output of a box. Each box that takes an input is a method here, and adds that box.

    Nothing is computed until a result is asked for, with `to_polars`, `compute` or by display.
    """

    def __init__(self, workspace: Workspace, box_id: str, plug: str | None = None) -> None:
        self.workspace = workspace
        self.box_id = box_id
        self._plug = plug

    @property
    def plug(self) -> str:
        """The name of the output."""
        if self._plug:
            return self._plug
        with blaming(self.box_id):
            for name in box_type(self.workspace.diagram.kind_of(self.box_id)).outputs:
                return name
            raise KiteboxesError("It has no output.")

    @property
    def state(self) -> State:
        """The planned output: the names and types of what it holds, but no data."""
        return self._state(None)

    @property
    def schema(self) -> pl.Schema:
        """The names and types of the columns of `to_polars()`. It computes nothing."""
        return self._table("vertices").schema

    @property
    def columns(self) -> list[str]:
        return self.schema.names()

    @property
    def parameters(self) -> dict[str, Any]:
        """The box's parameters that have been set."""
        return dict(self.workspace.diagram[self.box_id].parameters)

    @property
    def notes(self) -> list[str]:
        """What the box has to say, such as the separator that an import detected."""
        return list(self.workspace.planner.plan(self.box_id).context.notes)

    def set(self, **parameters: Any) -> Handle:
        """Changes the box's parameters; None restores a default. A bad value changes nothing."""
        self.workspace._set(self.box_id, parameters)
        return self

    def output(self, plug: str) -> Handle:
        """A handle on another output of the same box."""
        outputs = box_type(self.workspace.diagram.kind_of(self.box_id)).outputs
        if plug not in outputs:
            raise BoxError(self.box_id, str(no_such("output", plug, outputs)))
        return self.workspace.handle(self.box_id, plug)

    def custom_box(self, name: str | os.PathLike[str], /, *inputs: Handle, **values: Any) -> Handle:
        """Adds a custom box after this one, by its name or the path of its file."""
        return self.workspace.custom_box(name, self, *inputs, **values)

    def compute(self, job: Job | None = None) -> Handle:
        """Computes all of this output without fetching it. For an export, this writes it."""
        entities = self._state(job).entities()
        with self._fetching(entities, job):
            self.workspace.engine.compute(entities, job)
        return self

    def to_polars(
        self,
        table: str = "vertices",
        *,
        columns: Sequence[str] | None = None,
        job: Job | None = None,
    ) -> pl.DataFrame:
        """Computes and fetches a table, or one table of a graph.

        Args:
            table: For a graph: `vertices`, `edges`, `edge_attributes`, `graph_attributes`, or a
                segmentation's, such as `clusters.vertices` and `clusters.belongs_to`.
            columns: Only these are computed. By default, all.
            job: To watch or cancel the work from another thread.
        """
        return self._fetch([self._table(table, columns, job)], job)[0]

    def head(
        self, n: int = 5, table: str = "vertices", *, columns: Sequence[str] | None = None
    ) -> pl.DataFrame:
        """The first `n` rows of `to_polars(table)`. Only those are fetched."""
        if isinstance(n, bool) or not isinstance(n, Integral) or n < 0:
            raise KiteboxesError(f"`n` is a number of rows, as in head(5, 'edges'), not {n!r}.")
        whole = self._table(table, columns)
        return self._fetch([ops.take_table(whole, ops.slice_rows(whole.rows, 0, int(n)))])[0]

    def to_pandas(
        self, table: str = "vertices", *, columns: Sequence[str] | None = None
    ) -> pandas.DataFrame:
        """Like `to_polars`. Needs pandas."""
        require_extra("python", "pandas")
        frame = frames.with_room_to_convert(self.to_polars(table, columns=columns))
        return frame.to_pandas(use_pyarrow_extension_array=True)

    to_arrow = frames.to_arrow
    to_dask = frames.to_dask
    to_networkx = graph_objects.to_networkx
    to_igraph = graph_objects.to_igraph
    to_networkit = graph_objects.to_networkit

    def counts(self) -> dict[str, int]:
        """The number of `rows` of a table, or of `vertices` and `edges` of a graph."""
        state = self.state
        if not isinstance(state, Graph):
            sets = {"rows": self._rows("vertices", state).rows}
        else:
            sets = {"vertices": state.vertices}
            sets |= {"edges": state.edges.rows} if state.edge_bundle else {}
        with self._fetching(list(sets.values())):
            return {name: self.workspace.engine.count(rows) for name, rows in sets.items()}

    def dropped(self, *, upstream: bool = True) -> dict[str, pl.DataFrame]:
        """The rows that were left out, by the reason.

        Args:
            upstream: Also list what earlier boxes left out, with the box's id after the reason.
        """
        tables = {
            reason if box_id == self.box_id else f"{reason} ({box_id})": table
            for box_id, reason, table in self.workspace.dropped_rows.tables(self.box_id, Job())
            if upstream or box_id == self.box_id
        }
        engine = self.workspace.engine
        with self.workspace.planner.tracing(self.box_id):
            return {why: engine.frame(t) for why, t in tables.items() if engine.count(t.rows)}

    def explain(self) -> pl.DataFrame:
        """The operations that `compute` would run now, and where. Stored results show as disk."""
        return self.workspace.engine.explain(self.state.entities())

    def widget(self) -> ipywidgets.Widget:
        """The widget that shows this output, and follows later edits."""
        return display.output_widget(self)

    def _state(self, job: Job | None) -> State:
        return self.workspace.planner.plan(self.box_id, job).outputs[self.plug]

    def _table(
        self, name: str, columns: Sequence[str] | None = None, job: Job | None = None
    ) -> Table:
        state, wanted = self._state(job), [columns] if isinstance(columns, str) else columns

        def selected(unproven: bool) -> Table:
            read = with_segment_columns(state, unproven) if isinstance(state, Graph) else state
            whole = self._rows(name, read)
            for column in set(wanted or ()) - whole.columns.keys():
                raise BoxError(self.box_id, str(no_such("column", column, whole.columns)))
            return whole if wanted is None else whole.select(wanted)

        return with_overlaps_if_needed([state], selected)

    def _rows(self, name: str, state: State) -> Table:
        with blaming(self.box_id):
            match state:
                case Graph():
                    return graph_table(state, name)
                case Table():
                    return state
                case Plot():
                    return state.data
                case View():
                    return state.edges if name == "edges" else state.vertices
                case Export():
                    raise KiteboxesError("An export has no rows. Call `compute()` to write it.")
            raise KiteboxesError("This output has no rows.")

    def _fetch(self, tables: Sequence[Table], job: Job | None = None) -> list[pl.DataFrame]:
        with self._fetching([entity for table in tables for entity in table.entities()], job):
            return self.workspace.engine.frames(tables, job)

    @contextlib.contextmanager
    def _fetching(self, entities: Sequence[Entity], job: Job | None = None) -> Iterator[None]:
        """Says what was left out on the way to these, and traces a failure to its box."""
        with drafting():  # The sources were looked at when these entities were planned.
            self.workspace.dropped_rows.warn(self.box_id, entities, job or Job())
        with self.workspace.planner.tracing(self.box_id):
            yield

    def __repr__(self) -> str:
        """It waits for nothing, so an import that has not been read yet shows only its name."""
        boxes, name = self.workspace.diagram.boxes, self.box_id
        if name not in boxes:
            return f"Box {name}, which has been removed"
        plan = self.workspace.planner.plans(boxes, [name], None).get(name)
        if plan and plan.error:
            return f"Box {name}, which has an error. {plan.error}"
        if not plan or not plan.outputs:
            return f"Box {name}"
        return summary(
            f"{name}.{self.plug}" if len(plan.outputs) > 1 else name, plan.outputs[self.plug]
        )

    def __getitem__(self, columns: object) -> NoReturn:
        raise TypeError(
            "A handle holds no data. Fetch columns with `to_polars(columns=[...])` or `head()`, "
            "or go on with `sql(...)`."
        )

    def _ipython_display_(self) -> None:
        box = self.workspace.diagram.boxes.get(self.box_id)
        declared = box and find_type(box.kind)
        if declared and declared.outputs:
            display.show(self.widget(), repr(self))
        else:
            print(repr(self))
