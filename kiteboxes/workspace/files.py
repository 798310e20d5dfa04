"""The workspace file: versioned JSON, written atomically, with paths relative to it."""

import hashlib
import json
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

import locket
import msgspec

from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.atomic import atomic_write
from kiteboxes.kernels.files import source_file
from kiteboxes.metagraph.identity import digest
from kiteboxes.workspace.boxes import CUSTOM, Box
from kiteboxes.workspace.migrations import migrated

FORMAT = "kiteboxes workspace"
VERSION = 2
MOST_BYTES = 16 << 20
MOST_BOXES = 10_000
MOST_NESTING = 20


class WorkspaceFile:
    """Remembers what it last read or wrote, so that it never replaces somebody else's changes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.abspath(Path(path).expanduser()))
        self._known: bytes | None = None

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self._known or b"").digest()

    def load(self) -> list[Box]:
        if source_file(str(self.path)).size > MOST_BYTES:
            raise _too_large(str(self.path))
        self._known = self.path.read_bytes()
        return decode(self._known, str(self.path), self.path.parent)

    def save(self, boxes: Iterable[Box], overwrite: bool) -> None:
        content = encode(boxes, self.path.parent)
        decode(content, "This workspace")  # What could not be opened again is not saved.
        lock = Path(tempfile.gettempdir(), f"kiteboxes-{digest(str(Path.home()))}.lock")
        try:
            with locket.lock_file(lock):
                found = self.path.read_bytes() if self.path.exists() else None
                if not overwrite and found not in (None, self._known, content):
                    raise KiteboxesError(
                        f"{self.path} was changed by something else, so it was not saved. Save "
                        "under another name, load it again, or call `save(overwrite=True)`."
                    )
                if found != content:
                    with atomic_write(self.path) as draft:
                        draft.write_bytes(content)
        except OSError as error:
            raise KiteboxesError(f"Cannot write {self.path}: {error.strerror}.") from None
        self._known = content


class _Envelope(msgspec.Struct):
    format: str
    version: int
    boxes: list[msgspec.Raw] = []


def encode(boxes: Iterable[Box], folder: Path | None = None) -> bytes:
    """The boxes as JSON. File paths are relative to `folder`, if one is given."""

    def relative(target: str) -> str:
        if folder and PurePath(target).drive == folder.drive:
            return PurePath(os.path.relpath(target, folder)).as_posix()
        return target

    listed = [msgspec.to_builtins(_map_paths(box, relative)) for box in boxes]
    content = {"format": FORMAT, "version": VERSION, "boxes": listed}
    return json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n"


def decode(content: bytes, name: str, folder: Path = Path()) -> list[Box]:
    """The boxes in the JSON. `name` is what errors call it."""
    if len(content) > MOST_BYTES:
        raise _too_large(name)
    try:
        envelope = msgspec.json.decode(content.decode("utf-8-sig"), type=_Envelope)
        if envelope.format != FORMAT:
            raise ValueError(f"its format is {envelope.format!r}")
        if envelope.version > VERSION:
            raise KiteboxesError(
                f"{name} is in format version {envelope.version}, and this kiteboxes reads up to "
                f"version {VERSION}. Upgrade kiteboxes to open it."
            )
        if len(envelope.boxes) > MOST_BOXES:
            raise KiteboxesError(f"{name} has more boxes than a workspace can ({MOST_BOXES:,}).")
        boxes = [_box(raw, number) for number, raw in enumerate(envelope.boxes, 1)]
        for box_id, times in Counter(box.id for box in boxes).items():
            if times > 1:
                raise ValueError(f"{times} boxes have the id {box_id}")
    except RecursionError:
        raise KiteboxesError(f"{name} is nested more than {MOST_NESTING} deep.") from None
    except (ValueError, msgspec.DecodeError) as error:
        raise KiteboxesError(f"{name} is damaged, or not a kiteboxes workspace: {error}.") from None
    boxes = [migrated(box, envelope.version) for box in boxes]
    return [_map_paths(box, lambda path: os.path.abspath(folder / path)) for box in boxes]


def _too_large(name: str) -> KiteboxesError:
    return KiteboxesError(f"{name} is larger than a workspace can be ({MOST_BYTES >> 20} MB).")


def _box(raw: msgspec.Raw, number: int) -> Box:
    fields = msgspec.json.decode(raw)
    try:
        if _depth(fields) > MOST_NESTING:
            raise ValueError(f"its parameters are nested more than {MOST_NESTING} deep")
        return msgspec.convert(fields, Box)
    except ValueError as error:
        name = fields.get("id", number) if isinstance(fields, dict) else number
        raise ValueError(f"in box {name}: {error}") from None


def _depth(value: object) -> int:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, items), default=0)


def _map_paths(box: Box, change: Callable[[str], str]) -> Box:
    """Unknown boxes and parameters pass through, so that saving never damages them."""
    if box.kind.startswith(CUSTOM):
        box = msgspec.structs.replace(box, kind=CUSTOM + change(box.kind.removeprefix(CUSTOM)))
    known = catalogue()[box.kind].parameters if box.kind in catalogue() else {}
    parameters = {
        name: known[name].kind.map_paths(value, change) if name in known else value
        for name, value in sorted(box.parameters.items())
    }
    return msgspec.structs.replace(box, parameters=parameters)
