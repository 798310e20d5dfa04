"""The workspace file: versioned JSON, written atomically, with paths relative to it."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

import msgspec

from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.atomic import atomic_write
from kiteboxes.kernels.files import source_file
from kiteboxes.workspace.diagram import Box

FORMAT = "kiteboxes workspace"
VERSION = 1
MOST_BYTES = 16 << 20
MOST_BOXES = 10_000


class _Envelope(msgspec.Struct):
    format: str
    version: int
    boxes: list[msgspec.Raw] = []


def save(boxes: Iterable[Box], path: Path) -> None:
    def relative(target: str) -> str:
        same_drive = PurePath(target).drive == path.drive
        return PurePath(os.path.relpath(target, path.parent) if same_drive else target).as_posix()

    listed = [msgspec.to_builtins(_map_paths(box, relative)) for box in boxes]
    content = {"format": FORMAT, "version": VERSION, "boxes": listed}
    with atomic_write(path) as draft:
        draft.write_bytes(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")


def load(path: Path) -> list[Box]:
    if source_file(str(path)).size > MOST_BYTES:
        raise KiteboxesError(f"{path} is larger than a workspace can be ({MOST_BYTES >> 20} MB).")
    try:
        envelope = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Envelope)
        if envelope.format != FORMAT:
            raise ValueError(f"its format is {envelope.format!r}")
        if envelope.version > VERSION:
            raise KiteboxesError(
                f"{path} is in format version {envelope.version}, and this kiteboxes reads up to "
                f"version {VERSION}. Upgrade kiteboxes to open it."
            )
        if len(envelope.boxes) > MOST_BOXES:
            raise KiteboxesError(f"{path} has more boxes than a workspace can ({MOST_BOXES:,}).")
        boxes = [_box(raw, number) for number, raw in enumerate(envelope.boxes, 1)]
        for box_id, times in Counter(box.id for box in boxes).items():
            if times > 1:
                raise ValueError(f"{times} boxes have the id {box_id}")
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise KiteboxesError(f"{path} is damaged, or not a kiteboxes workspace: {error}.") from None
    return [_map_paths(box, lambda p: os.path.abspath(path.parent / p)) for box in boxes]


def _box(raw: msgspec.Raw, number: int) -> Box:
    fields = msgspec.json.decode(raw)
    try:
        return msgspec.convert(fields, Box)
    except msgspec.ValidationError as error:
        name = fields.get("id", number) if isinstance(fields, dict) else number
        raise ValueError(f"in box {name}: {error}") from None


def _map_paths(box: Box, change: Callable[[str], str]) -> Box:
    """Unknown boxes and parameters pass through, so that saving never damages them."""
    known = catalogue()[box.kind].parameters if box.kind in catalogue() else {}
    parameters = {
        name: known[name].kind.map_paths(value, change) if name in known else value
        for name, value in sorted(box.parameters.items())
    }
    return msgspec.structs.replace(box, parameters=parameters)
