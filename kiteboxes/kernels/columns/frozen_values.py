"""Values from the notebook, frozen and known by their content."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import polars as pl

from kiteboxes.kernels.columns.digests import frame_digest
from kiteboxes.metagraph.identity import Found, canonical, digest


@dataclasses.dataclass(init=False)
class Snapshot:
    """As an operation's argument only the digest counts, so large values are hashed once."""

    digest: str

    def __init__(self, value: Any, content: object = None) -> None:
        """`value` is frames and plain values, in any nesting. If not, `content` stands for it."""
        self.value = value
        self.digest = digest(_content(value if content is None else content))


def _content(value: Any) -> object:
    match value:
        case pl.DataFrame():
            return frame_digest(value)
        case pl.Series():
            return frame_digest(value.to_frame())
        case list() | tuple():
            return [_content(item) for item in value]
        case Mapping():
            return [_content(pair) for pair in value.items()]
    if dataclasses.is_dataclass(value):
        return [_content(getattr(value, field.name)) for field in dataclasses.fields(value)]
    return canonical(value, Found())
