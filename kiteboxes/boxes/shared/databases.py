"""The parameters that name a database, and keep its password out of the workspace."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from kiteboxes.boxes.declare import Context, Inputs, Text
from kiteboxes.boxes.declare.kinds import Json
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.databases import SQLITE, Database
from kiteboxes.runtime.extras import require_extra

_SECRET = re.compile(
    r"://[^/@]*:.*@|^[^/]*/[^/@]*@|(password|passwd|pwd|secret|token)\w*\s*(=|%3d)", re.I | re.S
)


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
        return re.sub("^postgres://", "postgresql://", url)

    def map_paths(self, value: Json, change: Callable[[str], str]) -> Json:
        is_file = isinstance(value, str) and value.startswith(SQLITE)
        return SQLITE + change(value.removeprefix(SQLITE)) if is_file else value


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
    require_extra("database", "polars_database", "adbc_driver_postgresql", "sqlalchemy")
    return Database(url, password_variable)
