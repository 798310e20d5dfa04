"""Values from the notebook, frozen and known by their content."""

import dataclasses
import hashlib
from collections.abc import Mapping
from typing import Any

import polars as pl

from kiteboxes.metagraph.identity import canonical, digest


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
    return canonical(value, [])


def frame_digest(frame: pl.DataFrame) -> str:
    """The same for equal frames, however they are chunked."""
    # Polars' row hashes differ between releases, so the release is part of the digest.
    hashed = hashlib.sha256(repr([pl.__version__, frame.schema, frame.height]).encode())
    if frame.width:
        plain = frame.with_columns(pl.selectors.categorical().cast(pl.String))
        hashed.update(plain.hash_rows().to_numpy().data)
    return hashed.hexdigest()
