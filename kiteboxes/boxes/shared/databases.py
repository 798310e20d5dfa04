"""The parameters that name a database, and keep its password out of the workspace."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from kiteboxes.boxes.declare import Context, Inputs, Text
from kiteboxes.boxes.declare.kinds import PARAMETRIC, Json, Parametric
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.databases import SQLITE, Database
from kiteboxes.runtime.extras import require_extra

_SECRET = re.compile(
    r"://[^/@]*:.*@|^[^/]*/[^/@]*@|(password|passwd|pwd|secret|token)\w*\s*(=|%3d)", re.I | re.S
)

_MODULES = {
    "database": ["polars_database", "adbc_driver_postgresql", "sqlalchemy"],
    "hive": ["impala"],
    # Looking for a module fails if the package above it is missing.
    "bigquery": [
        "google",
        "google.cloud",
        "google.cloud.bigquery",
        "google.cloud.bigquery_storage",
    ],
}


@dataclass(frozen=True)
class _Guarded(Text):
    """Checked before it is stored, and never repeated in a message: it may be a password."""

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        return self.check(super().to_json(value, objects), Inputs({}))


class _Url(_Guarded):
    def check(self, value: Json, inputs: Inputs) -> str:
        url = re.sub("^jdbc:sqlite:(?!//)", SQLITE, str(value).strip()).removeprefix("jdbc:")
        if _SECRET.search(url) and not (url.startswith(SQLITE) and "?" not in url):
            raise KiteboxesError(
                "It holds a password, which would be saved with the workspace. Take it out, put "
                "it in an environment variable, and give that name as `password_variable`."
            )
        if not re.match(r"[\w+]+://.", url):
            raise KiteboxesError(
                "It must be like postgresql://user@host/database or sqlite:///file.db."
            )
        return re.sub("^hive2://", "hive://", re.sub("^postgres://", "postgresql://", url))

    def map_paths(self, value: Json, change: Callable[[str], str]) -> Json:
        is_file = isinstance(value, str) and value.startswith(SQLITE)
        return SQLITE + change(value.removeprefix(SQLITE)) if is_file else value


class BoltUrl(_Guarded):
    """The address of a Neo4j server. It may refer to workspace parameters."""

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if isinstance(value, dict) and value.keys() == {PARAMETRIC}:
            value = Parametric(value[PARAMETRIC])
        if isinstance(value, Parametric):
            return {PARAMETRIC: self._without_login(str(value.template))}
        return super().to_json(value, objects)

    def check(self, value: Json, inputs: Inputs) -> str:
        url = self._without_login(str(value).strip())
        if not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://.", url):
            raise KiteboxesError("It must be like bolt://localhost:7687 or neo4j+s://host.")
        if re.search("://[^/?]*/[^?]", url):  # The driver would ignore it, and use another.
            raise KiteboxesError("It cannot have a path. Name the database in `database`.")
        return url

    def _without_login(self, url: str) -> str:
        if "@" in url or _SECRET.search(url):
            raise KiteboxesError(
                "It holds a user or a password, which would be saved with the workspace. Give "
                "`username`, and name the password's environment variable in `password_variable`."
            )
        return url


class _Variable(_Guarded):
    def check(self, value: Json, inputs: Inputs) -> str:
        if not isinstance(value, str) or not re.fullmatch("([A-Z_][A-Z0-9_]*)?", value):
            raise KiteboxesError(
                "It must be the name of an environment variable, in capitals, not the password."
            )
        return value


Url = Annotated[str, _Url()]
Variable = Annotated[str, _Variable()]


def database_at(context: Context, url: str, password_variable: str) -> Database:
    context.require_trust(f"connects to {url}")
    database = Database(url, password_variable)
    extra = database.warehouse or "database"
    require_extra(extra, *_MODULES[extra])
    return database
