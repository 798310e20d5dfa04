"""Running the code of a Python box on pandas frames, and taking typed columns from them."""

from __future__ import annotations

import ast
import base64
import io
import random
import traceback
from collections.abc import Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.threads import over_columns

if TYPE_CHECKING:
    import pandas

FRAMES = ("vs", "es", "df")
SCALARS = "graph_attributes"
_FILE = "<code of the box>"


def member(node: ast.AST) -> tuple[str, str] | None:
    """("vs", "x") for `vs.x` or `vs["x"]`, and likewise for the other variables."""
    match node:
        case ast.Attribute(ast.Name(variable), name) | ast.Subscript(
            ast.Name(variable), ast.Constant(str(name))
        ) if variable in (*FRAMES, SCALARS):
            return variable, name
    return None


class _Declarations(ast.NodeTransformer):
    """Makes `vs.x: float = ...` set a column, which pandas does only for `vs["x"]`."""

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if not (named := member(node.target)):
            return node
        target = ast.Subscript(ast.Name(named[0], ast.Load()), ast.Constant(named[1]), ast.Store())
        return ast.copy_location(
            ast.Assign([target], node.value) if node.value else ast.Pass(), node
        )


class _GraphAttributes(SimpleNamespace):
    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __setitem__(self, name: str, value: Any) -> None:
        vars(self)[name] = value


def run_python(
    code: str,
    frames: Mapping[str, tuple[pl.DataFrame, int]],
    scalars: Mapping[str, Any],
    outputs: Mapping[str, Mapping[str, pl.DataType]],
    *,
    page: str | None,
    seed: int,
) -> dict[str, Any]:
    """Returns each output as `<variable>.<name>`, and each frame's length."""
    import pandas

    variables: dict[str, Any] = {name: pandas.DataFrame() for name in FRAMES}
    for name, given_frame in frames.items():
        owner, _, own = name.rpartition(".")
        place = vars(variables.setdefault(owner, SimpleNamespace())) if owner else variables
        place[own] = _to_pandas(*given_frame)
    variables |= {SCALARS: _GraphAttributes(**scalars), "np": np, "pd": pandas, "pl": pl}
    if page == "matplotlib":
        import matplotlib.pyplot as plt

        plt.switch_backend("agg")
        plt.close("all")
        variables["plt"] = plt
    random.seed(seed)
    np.random.seed(seed % 2**32)
    execute(code, variables)
    results: dict[str, Any] = {"page": pl.Series([_page(page, variables)])} if page else {}
    for variable, schema in outputs.items():
        given = list(frames[variable][0].columns if variable in frames else scalars)
        frame = _left_in(variables, variable)
        if variable in ("vs", "es") and variable in frames:
            frame = _in_first_order(frame, variable, frames[variable][1])
        _check_names(frame, variable, schema, given)
        results[variable] = len(frame)
        results |= {f"{variable}.{n}": _column(frame[n], variable, t) for n, t in schema.items()}
    if "vs" in outputs and "vs" not in frames:
        ends = [results[name].alias(name) for name in ("es.src", "es.dst")]
        checked = over_columns(lambda end: as_positions(end, results["vs"]), ends, results["es"])
        results["es.src"], results["es.dst"] = checked
    return results


def _to_pandas(frame: pl.DataFrame, height: int) -> pandas.DataFrame:
    import pandas

    def converted(column: pl.Series) -> Any:
        if column.dtype.is_integer() and column.has_nulls():  # As floats, large ids would round.
            whole = column.fill_null(0).to_numpy(writable=True)
            return pandas.arrays.IntegerArray(whole, column.is_null().to_numpy(writable=True))
        return column.to_frame("x").to_pandas()["x"]

    columns = {column.name: converted(column) for column in frame}
    return pandas.DataFrame(columns, pandas.RangeIndex(height), copy=False)


def execute(code: str, variables: dict[str, Any]) -> None:
    variables["__name__"] = "__main__"
    tree = ast.fix_missing_locations(_Declarations().visit(ast.parse(code)))
    try:
        exec(compile(tree, _FILE, "exec", dont_inherit=True), variables)
    except BaseException as error:  # `exit()` too, which would end the process.
        calls = traceback.extract_tb(error.__traceback__)
        numbers = [call.lineno or 1 for call in calls if call.filename == _FILE]
        lines = code.split("\n")
        where = [f"Line {n}: {lines[n - 1].strip()}" for n in dict.fromkeys(numbers)]
        raise KiteboxesError("\n".join([f"{type(error).__name__}: {error}", *where])) from None


def _page(kind: str, variables: Mapping[str, Any]) -> str:
    if kind == "html":
        if not isinstance(html := variables.get("html"), str):
            raise KiteboxesError("The code must set the variable `html` to a string.")
        return html
    import matplotlib.pyplot as plt

    if not plt.get_fignums():
        raise KiteboxesError("The code drew no Matplotlib figure.")
    plt.savefig(image := io.BytesIO(), format="png", dpi=144, bbox_inches="tight")
    plt.close("all")
    return as_figure(image.getvalue())


def as_figure(png: bytes) -> str:
    encoded = base64.b64encode(png).decode()
    return f'<img alt="Figure" style="max-width: 100%" src="data:image/png;base64,{encoded}">'


def _left_in(variables: Mapping[str, Any], variable: str) -> pandas.DataFrame:
    import pandas

    value = variables.get(variable)
    if isinstance(value, _GraphAttributes):
        return pandas.DataFrame({name: [item] for name, item in vars(value).items()}, index=[0])
    if not isinstance(value, pandas.DataFrame):
        raise KiteboxesError(f"The code replaced `{variable}` with a {type(value).__name__}.")
    return value


def _in_first_order(frame: pandas.DataFrame, variable: str, height: int) -> pandas.DataFrame:
    """Undoes any sorting, so that each value goes to its own vertex or edge."""
    if len(frame) != height:
        raise KiteboxesError(
            f"`{variable}` had {height:,} rows and now has {len(frame):,}. The code can only add "
            "attributes. To change the graph, use Create graph in Python or a filter."
        )
    if not frame.index.is_monotonic_increasing and frame.index.isin(range(height)).all():
        return frame.sort_index(kind="stable")
    return frame


def _check_names(
    frame: pandas.DataFrame, variable: str, schema: Mapping[str, pl.DataType], given: list[str]
) -> None:
    for name in schema:
        if name not in frame and len(frame):
            raise KiteboxesError(
                f"The code did not set the output {variable}.{name}. "
                "Set it, or list the real outputs in the parameter 'outputs'."
            )
        if name not in frame:
            frame[name] = None
    for name in frame.columns if variable != "df" else []:
        if name not in schema and name not in given and not str(name).startswith("_"):
            raise KiteboxesError(
                f"{variable}.{name} has no type. Write it like {variable}[{name!r}]: float = ..., "
                "or begin its name with _ if it is not a result."
            )


def _column(values: pandas.Series, variable: str, dtype: pl.DataType) -> pl.Series:
    import pyarrow

    try:
        column = pl.Series(pyarrow.array(values, from_pandas=True))
        if column.null_count() == len(column):
            return pl.Series(dtype=dtype).extend_constant(None, len(column))
        if dtype.is_integer() and column.dtype.is_float() and (column != column.floor()).any():
            raise ValueError("It has fractions.")
        return column.cast(dtype)
    except (pyarrow.ArrowException, pl.exceptions.PolarsError, ValueError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise KiteboxesError(f"{variable}.{values.name} does not fit {dtype}: {cause}") from None


def as_positions(ends: pl.Series, vertices: int, first: int = 0) -> pl.Series:
    """Checks that the ends are vertices, and returns them in 32 bits, which are less to send."""
    if len(wrong := ends.filter(~ends.is_between(first, first + vertices - 1).fill_null(False))):
        raise KiteboxesError(
            f"{ends.name} must hold row positions in `vs`, which has {vertices:,} rows, "
            f"but it has {wrong[0]}. The first row is {first}."
        )
    return ends.cast(pl.UInt32) - first
