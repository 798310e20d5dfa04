"""The classes that box methods are attached to. `box_methods.pyi` lists them for editors."""

from collections.abc import Iterable
from typing import Any

from kiteboxes.boxes.declare.catalogue import catalogue, find
from kiteboxes.errors import no_such

_INSTEAD = {
    **dict.fromkeys(["collect", "df", "to_frame"], "to_polars"),
    **dict.fromkeys(["count", "shape", "height"], "counts"),
    **dict.fromkeys(["select", "group_by", "groupby", "join", "sort", "sort_values"], "sql"),
    **dict.fromkeys(["filter", "where", "query"], "filter_with_sql"),
    **dict.fromkeys(["with_columns", "assign"], "derive_column"),
    **dict.fromkeys(["to_csv", "write_csv"], "export_to_csv"),
    **dict.fromkeys(["to_parquet", "write_parquet"], "export_to_parquet"),
    "dtypes": "schema",
    "read_csv": "import_csv",
    "read_parquet": "import_parquet",
    "show": "head",
}
"""What those who know a data frame library try first."""


class _Loading(type):
    """Asking for a method imports its box, which adds the method to its class."""

    def __getattr__(cls, name: str) -> Any:
        if not name.startswith("_"):
            find(name)
        return super().__getattribute__(name)

    def __dir__(cls) -> Iterable[str]:
        catalogue()
        return super().__dir__()


class _Suggesting(metaclass=_Loading):
    def __dir__(self) -> Iterable[str]:
        return {*dir(type(self)), *vars(self)}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if declared := find(name):
            if hasattr(type(self), name):
                return super().__getattribute__(name)
            other = "a handle, as its first input" if declared.inputs else "the workspace"
            raise AttributeError(f"Call {name} on {other}.")
        if name in _INSTEAD and hasattr(type(self), _INSTEAD[name]):
            raise AttributeError(f"There is no {name!r} here. Use `{_INSTEAD[name]}`.")
        raise AttributeError(no_such("method", name, (n for n in dir(self) if n[0] != "_")))


class WorkspaceBoxes(_Suggesting):
    """Has a method for each box without inputs."""


class HandleBoxes(_Suggesting):
    """Has a method for each box with inputs."""
