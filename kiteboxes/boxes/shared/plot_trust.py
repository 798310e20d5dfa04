"""Whether a Vega-Lite specification is safe to show in a workspace that is not trusted."""

import re
from collections.abc import Iterator
from typing import Any

from kiteboxes.boxes.declare import Context

_REACHING_OUT = re.compile(r"^(url|href|image|cursor|usermeta|input|element)$|url\(", re.I)
"""Keys and values through which a specification can make the browser load something."""


def check_spec_trusted(context: Context, spec: Any) -> None:
    if any(_REACHING_OUT.search(word) for word in words_in(spec)):
        context.require_trust("can make the browser load a URL")


def words_in(part: Any) -> Iterator[str]:
    """All keys and strings, at any depth."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        for item in [*part, *part.values()] if isinstance(part, dict) else part:
            yield from words_in(item)
