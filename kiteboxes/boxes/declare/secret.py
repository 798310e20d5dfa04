"""The kind of parameter whose value must not reach a workspace file, a widget or an error."""

import hmac
import os
import re
import secrets
from typing import Annotated, Any

from kiteboxes.boxes.declare.context import Context
from kiteboxes.boxes.declare.kinds import Inputs, Json, Text
from kiteboxes.errors import KiteboxesError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_STAND_IN = re.compile(r"<hidden [0-9a-f]{16}>")
_KEY = secrets.token_bytes()
"""Each process has its own key, so that a saved stand-in cannot be used to guess the secret."""


class SecretText(Text):
    """The box saves `${NAME}` as it is. A typed secret stays in memory, and a stand-in is saved."""

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if not isinstance(value, str):
            raise KiteboxesError(f"It must be text, not a {type(value).__name__}.")
        if not value or _VARIABLE.fullmatch(value) or _STAND_IN.fullmatch(value):
            return value
        stand_in = f"<hidden {hmac.digest(_KEY, value.encode(), 'sha256').hex()[:16]}>"
        objects[stand_in] = value
        return stand_in

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "text", "secret": True}


Secret = Annotated[str, SecretText(empty=False)]


def reveal(context: Context, kept: str) -> str:
    """The secret behind a parameter's value."""
    if variable := _VARIABLE.fullmatch(kept):
        context.require_trust(f"reads the environment variable {variable[1]}")
        secret = context.watch(lambda: os.environ.get(variable[1]))
        if not secret:
            raise KiteboxesError(f"The environment variable {variable[1]} is empty or not set.")
        return secret
    if _STAND_IN.fullmatch(kept) and not context.watch(lambda: kept in context.objects):
        raise KiteboxesError(
            "A workspace file holds no secrets. Type this box's secret again, or write "
            "${NAME} to read it from that environment variable."
        )
    return str(context.objects.get(kept, kept))
