"""The Python handle on one output of one box."""

from __future__ import annotations

import contextlib
import copy
import os
from collections.abc import Iterator, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.shared.graph_as_tables import GraphTables
from kiteboxes.engine import Job
from kiteboxes.errors import BoxError, KiteboxesError, errors_in_box, no_such
from kiteboxes.io.graphs import objects
from kiteboxes.io.graphs.data import GraphData, from_parts
from kiteboxes.io.remote.versions import without_rereading
from kiteboxes.metagraph import Entity
from kiteboxes.runtime.extras import require_extra
from kiteboxes.runtime.memory_limits import bytes_of, require_memory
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
from kiteboxes.workspace import dask_frames, dropped_rows, upper_layers
from kiteboxes.workspace.base import BaseWorkspace
from kiteboxes.workspace.box_methods import HandleBoxes
from kiteboxes.workspace.boxes import Wire
from kiteboxes.workspace.custom import box_type, find_type, kind_named
from kiteboxes.workspace.summary import summary

if TYPE_CHECKING:
    import dask.dataframe
    import ipywidgets
    import pandas
    import pyarrow


class Handle(HandleBoxes):
    """One output of a box. Each box that takes an input is a method here, and adds that box.

    Nothing is computed until a result is asked for, with `to_polars`, `compute` or by display.

    >>> degrees = graph.compute_degree().sql("select name, degree from vertices")
    >>> degrees.columns
    ['name', 'degree']
    >>> degrees.to_polars().row(0)
    ('Adam', 3)
    """

    def __init__(self, workspace: BaseWorkspace, box_id: str, plug: str | None = None) -> None:
        self.workspace = workspace
        self.box_id = box_id
        """The id of the box, as the canvas and error messages show it."""
        self._plug = plug
        workspace.diagram.handles.add(self)

    @property
    def plug(self) -> str:
        """The name of the output."""
        if self._plug:
            return self._plug
        with errors_in_box(self.box_id):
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
        """The names in `schema`."""
        return self.schema.names()

    @property
    def parameters(self) -> dict[str, Any]:
        """A copy of the box's parameters that have been set. `set` changes them."""
        return copy.deepcopy(self.workspace.diagram[self.box_id].parameters)

    @property
    def notes(self) -> list[str]:
        """What the box has to say, such as the separator that an import detected."""
        return list(self.workspace.planner.plan(self.box_id).context.notes)

    def set(self, **parameters: Any) -> Handle:
        """Changes the box's parameters; None restores a default. A bad value changes nothing.

        >>> graph.compute_pagerank(iterations=5).set(damping=0.9, iterations=None).parameters
        {'damping': 0.9}
        """
        self.workspace._set(self.box_id, parameters)
        return self

    def output(self, plug: str) -> Handle:
        """A handle on another output of the same box."""
        outputs = box_type(self.workspace.diagram.kind_of(self.box_id)).outputs
        if plug not in outputs:
            raise BoxError(self.box_id, str(no_such("output", plug, outputs)))
        return Handle(self.workspace, self.box_id, plug)

    def custom_box(self, name: str | os.PathLike[str], /, *inputs: Handle, **values: Any) -> Handle:
        """Adds a custom box after this one, by its name or the path of its file."""
        kind = kind_named(os.fspath(name), self.workspace.folder)
        return call_box(self.workspace, kind, [self, *inputs], values)

    def compute(self, job: Job | None = None) -> Handle:
        """Computes all of this output without fetching it. For an export, this writes it."""
        entities = self._state(job).entities()
        with self._fetching(entities, job):
            self.workspace.engine.compute(entities, job)
        return self

    def write(self, job: Job | None = None) -> str:
        """Writes an export as `compute` does, and returns its receipt, which says what was written.

        Args:
            job: To watch or cancel the work from another thread.
        """
        if not isinstance(state := self._state(job), Export):
            raise BoxError(
                self.box_id,
                f"Its output is a {type(state).__name__.lower()}, and `write` runs exports. Add an "
                "export box, such as `export_to_csv`.",
            )
        with self._fetching(state.entities(), job):
            return str(self.workspace.engine.value(state.receipt, job))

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
        """Like `to_polars`, as a pandas frame. It needs the extra `python`."""
        require_extra("python", "pandas")
        return self._to_convert(table, columns).to_pandas(use_pyarrow_extension_array=True)

    def to_arrow(self, table: str = "vertices") -> pyarrow.Table:
        """Like `to_polars`, as an Arrow table."""
        return self._to_convert(table).to_arrow()

    def to_dask(self, table: str = "vertices") -> dask.dataframe.DataFrame:
        """Like `to_polars`, as a Dask frame. On a cluster, its partitions stay on the workers."""
        whole = self._table(table)
        with self._fetching(whole.entities()):
            return dask_frames.to_dask(whole, self.workspace.engine)

    def to_networkx(self, *, key: str | None = None, directed: bool | None = None) -> Any:
        """Computes the graph and gives it to NetworkX, with all attributes.

        A segmentation without overlap is a node attribute, and any other is left out.

        It is a multigraph if it has parallel edges. An undefined value is an absent attribute.

        Args:
            key: The vertex attribute whose values are the nodes. By default the graph's key, or
                else the row number. They must be defined and unique. If each vertex type has keys
                of its own, a node is named by both, as in `Customer:2`.
            directed: By default, the graph's own direction.
        """
        out = self._outgoing(key, directed)
        if out.keys.dtype.is_nested():
            raise KiteboxesError(f"A value of type {out.keys.dtype} cannot be a node. Set `key`.")
        return objects.to_networkx(self._fetch_graph(out))

    def to_igraph(self, *, directed: bool | None = None) -> Any:
        """Computes the graph and gives it to igraph, with the attributes that `to_networkx` has.

        Vertices and edges keep their order. An undefined value is None.

        Args:
            directed: By default, the graph's own direction.
        """
        require_extra("igraph", "igraph")
        out = self._outgoing(None, directed)
        out.number_vertices()
        return objects.to_igraph(self._fetch_graph(out))

    def to_networkit(self, *, weight: str | None = None, directed: bool | None = None) -> Any:
        """Computes the edges and gives them to NetworKit. Node i is row i of `to_polars()`.

        Args:
            weight: The edge attribute to weigh by, which every edge must have. By default `weight`,
                if there is one. No other attribute is passed.
            directed: By default, the graph's own direction.
        """
        out = self._outgoing(None, directed)
        out.number_vertices()
        out.attributes = {"vertex": {}, "edge": out.weight_only(weight), "graph": {}}
        return objects.to_networkit(self._fetch_graph(out))

    def to_pyg(
        self,
        *,
        features: Sequence[str] = (),
        label: str | None = None,
        directed: bool | None = None,
    ) -> Any:
        """Computes the graph and gives it to PyTorch Geometric. It needs the extra `neural`.

        The result is a `Data`, in which node i is row i of `to_polars()`. If the graph has types,
        it is a `HeteroData`, in which each type's vertices keep their order. An undirected edge is
        there in both directions.

        Vertex attributes keep their names, and those of edges get `edge_` in front. Numbers and
        vectors are tensors, where NaN stands for undefined. Other values are in lists.

        Args:
            features: The vertex attributes to put side by side as `x`, with text one-hot encoded.
                Each type gets those that it has.
            label: The vertex attribute to make `y`. Text is numbered in sorted order, and an
                undefined class is -1.
            directed: By default, the graph's own direction.
        """
        from kiteboxes.workspace.pyg_graphs import to_pyg

        require_extra("neural", "torch", "torch_geometric")
        names = [features] if isinstance(features, str) else features
        with errors_in_box(self.box_id):
            return to_pyg(self._graph(), names, label, directed, self._fetch)

    def counts(self) -> dict[str, int]:
        """The number of `rows` of a table, or of `vertices` and `edges` of a graph.

        >>> graph.counts()
        {'vertices': 4, 'edges': 4}
        """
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
        planner, engine = self.workspace.planner, self.workspace.engine
        tables = {
            reason if box_id == self.box_id else f"{reason} ({box_id})": table
            for box_id, reason, table in dropped_rows.tables(planner, self.box_id, Job())
            if upstream or box_id == self.box_id
        }
        with planner.tracing(self.box_id):
            return {why: engine.frame(t) for why, t in tables.items() if engine.count(t.rows)}

    def explain(self) -> pl.DataFrame:
        """The operations that `compute` would run now, and where. Stored results show as disk."""
        return self.workspace.engine.explain(self.state.entities())

    def save(self, path: str | os.PathLike[str], *, job: Job | None = None) -> None:
        """Writes a view as `.png`, `.svg` or `.html`, all or nothing. It needs no browser.

        If the view is on the screen, the file has its viewport, selection and theme. A chart is
        written as `.png` or `.svg`, on white.

        Args:
            path: A file that is there is replaced.
            job: To watch or cancel the work from another thread.
        """
        state, engine = self._state(job), self.workspace.engine
        if not isinstance(state, View | Plot):
            raise BoxError(
                self.box_id,
                f"Its output is a {type(state).__name__.lower()}, and `save` writes pictures. "
                "Add a view or a chart, or use an export box.",
            )
        file = Path(path).expanduser()
        with self._fetching(state.entities(), job):
            widgets = upper_layers.widgets()
            write = widgets.save_chart if isinstance(state, Plot) else widgets.save_view
            write(state, engine, file, job or Job())

    def widget(self) -> ipywidgets.Widget:
        """The widget that shows this output, and follows later edits."""
        return upper_layers.widgets().OutputPanel(self.workspace, self.box_id, self.plug)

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
        with errors_in_box(self.box_id):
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

    def _to_convert(self, table: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        frame = self.to_polars(table, columns=columns)
        require_memory(2 * bytes_of(frame), f"Converting {frame.height:,} rows")
        return frame

    def _graph(self) -> Graph:
        if not isinstance(state := self.state, Graph):
            raise KiteboxesError(f"Its output is a {type(state).__name__.lower()}, not a graph.")
        return state

    def _outgoing(self, key: str | None, directed: bool | None) -> GraphTables:
        with errors_in_box(self.box_id):
            return GraphTables.of(self._graph(), key, directed, self.workspace.engine.value)

    def _fetch_graph(self, out: GraphTables) -> GraphData:
        parts = out.parts()
        tables = {name: part for name, part in parts.items() if isinstance(part, Table)}
        fetched: dict[str, Any] = dict(zip(tables, self._fetch([*tables.values()]), strict=True))
        with errors_in_box(self.box_id):
            return from_parts(**parts | fetched)

    def _fetch(self, tables: Sequence[Table], job: Job | None = None) -> list[pl.DataFrame]:
        with self._fetching([entity for table in tables for entity in table.entities()], job):
            return self.workspace.engine.frames(tables, job)

    @contextlib.contextmanager
    def _fetching(self, entities: Sequence[Entity], job: Job | None = None) -> Iterator[None]:
        """Warns of rows that were left out upstream, and traces a failure inside to its box."""
        with without_rereading():  # The sources were looked at when these entities were planned.
            losses = dropped_rows.losses(
                self.workspace.planner, self.box_id, entities, job or Job()
            )
        dropped_rows.warn_once(losses, self.workspace.reported_losses)
        with self.workspace.planner.tracing(self.box_id):
            yield

    def __repr__(self) -> str:
        """This never waits, so an import that has not been read yet shows only its name."""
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
            upper_layers.widgets().show(self.widget(), repr(self))
        else:
            print(repr(self))


def call_box(
    workspace: BaseWorkspace, kind: str, args: Sequence[Any], kwargs: dict[str, Any]
) -> Handle:
    """Does what a call of a box's method does."""
    with errors_in_box(kind):
        handles, values = _bind(box_type(kind), args, kwargs)
        inputs = {plug: wire_from(workspace, handle) for plug, handle in handles.items()}
    return Handle(workspace, workspace._add_box(kind, inputs, values))


def wire_from(workspace: BaseWorkspace, source: Handle) -> Wire:
    if not isinstance(source, Handle):
        raise KiteboxesError(f"An input must be a box's output, not a {type(source).__name__}.")
    if source.workspace is not workspace:
        raise KiteboxesError(f"{source.box_id} is in another workspace.")
    return Wire(source.box_id, source.plug)


def _bind(
    declared: BoxType, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[dict[str, Handle], dict[str, Any]]:
    """Positional handles fill the inputs in order, and other positional values the parameters."""
    plugs = iter(declared.inputs)
    names = (name for name, parameter in declared.parameters.items() if parameter.positional)
    given = dict(kwargs)
    for value in args:
        name = next(plugs if isinstance(value, Handle) else names, None)
        if name is None or name in given:
            raise KiteboxesError(
                f"Too many arguments. Its inputs are {list(declared.inputs)}, and parameters go "
                f"by keyword: {', '.join(declared.parameters)}. An input is another box's "
                "output: `ws.import_dataframe(frame)` makes one."
            )
        given[name] = value
    for name in given.keys() - declared.inputs.keys():
        declared.parameter(name)
    given = {name: value for name, value in given.items() if value is not None}
    return (
        {plug: given[plug] for plug in declared.inputs if plug in given},
        {name: value for name, value in given.items() if name not in declared.inputs},
    )
