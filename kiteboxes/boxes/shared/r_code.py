"""The code of the R boxes."""

import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.code_declarations import (
    Columns,
    Members,
    Schemas,
    schemas_of,
    split_outputs,
)
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code.r_box import run_r
from kiteboxes.metagraph import Operation
from kiteboxes.state import Table

_ITEMS: dict[str, pl.DataType] = {
    "double": pl.Float64(),
    "numeric": pl.Float64(),
    "integer": pl.Int64(),
    "integer64": pl.Int64(),
    "character": pl.String(),
    "factor": pl.String(),
    "logical": pl.Boolean(),
    "Date": pl.Date(),
    "POSIXct": pl.Datetime("us", "UTC"),
    "datetime": pl.Datetime("us"),
    "difftime": pl.Duration("us"),
}
TYPES: dict[str, pl.DataType] = {
    **_ITEMS,
    "vector": pl.List(pl.Float64),
    **{f"list[{name}]": pl.List(dtype) for name, dtype in _ITEMS.items()},
}
OWN_COLUMNS = "df.*"
_USE = re.compile(
    r"""(?P<counted>\bnrow\(\s*)?(?<![\w.])(?P<variable>vs|es|df|graph_attributes)(?![\w.])
        (?: \$(?P<plain>[\w.]+) | \$`(?P<ticked>[^`\\]+)` | \[\[["'](?P<quoted>[^"'\\]+)["']\]\]
          | (?P<closed>\s*\)) )?""",
    re.VERBOSE,
)


class RScript:
    language = "R"
    pages: Collection[str] = ("html", "plot")
    how_to_declare = "List them in the parameter 'outputs', like `vs.x: double`."

    def __init__(self, code: str, seed: int) -> None:
        self._code, self._seed = code, seed
        self._keeps_columns = False

    def outputs(self, declarations: Sequence[str], tables: Mapping[str, Table]) -> Schemas:
        typed = split_outputs([d for d in declarations if d != OWN_COLUMNS], "vs.x: double")
        zoned = {kind: _in_zone(kind) for *_, kind in typed if kind.startswith("POSIXct[")}
        schemas = schemas_of(typed, TYPES | zoned)
        if OWN_COLUMNS in declarations:
            if "df" not in tables:
                raise KiteboxesError(f"`{OWN_COLUMNS}` needs a table as the input.")
            self._keeps_columns = True
            schemas["df"] = {**tables["df"].schema, **schemas.get("df", {})}
        return schemas

    def used(self, columns: Columns) -> Members:
        """Any use of a frame as a whole needs all its columns. So may one in a comment."""
        used = {("df", name) for name in columns["df"]} if self._keeps_columns else set()
        for use in _USE.finditer(self._code):
            variable, name = use["variable"], use["plain"] or use["ticked"] or use["quoted"]
            names = columns.get(variable, [])
            if name:  # `$` also takes the beginning of a name.
                names = [name] if name in names else [n for n in names if n.startswith(name)]
            if not (use["counted"] and use["closed"]):
                used |= {(variable, each) for each in names}
        return used

    def operation(
        self, tables: Mapping[str, Table], outputs: Schemas, page: str | None
    ) -> Operation:
        frames = {name: [table, table.rows] for name, table in tables.items()}
        return ops.isolated(run_r, self._code, frames, outputs, page=page, seed=self._seed)


def _in_zone(kind: str) -> pl.DataType:
    zone = kind.removeprefix("POSIXct[").removesuffix("]")
    try:
        return pl.Series(dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(zone).dtype
    except pl.exceptions.PolarsError:
        raise KiteboxesError(
            f"There is no time zone {zone!r}. Write it like POSIXct[Europe/Oslo]."
        ) from None
