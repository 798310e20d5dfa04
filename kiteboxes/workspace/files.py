"""The workspace file: versioned JSON, written atomically, with paths relative to it."""

import contextlib
import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

import msgspec

from kiteboxes.boxes.declare.catalogue import find
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.atomic import atomic_write, lock_on
from kiteboxes.io.files import source_file
from kiteboxes.workspace import versions
from kiteboxes.workspace.boxes import CUSTOM, Box, Call, Cell, Claim, Contents
from kiteboxes.workspace.migrations import migrated

FORMAT = "kiteboxes workspace"
VERSION = 2
MOST_BYTES = 16 << 20
MOST_BOXES = 10_000
MOST_NESTING = 20


class ChangedElsewhere(KiteboxesError):
    """The file is no longer as it was last read or written here."""


class WorkspaceFile:
    """Remembers what it last read or wrote, so that it never replaces somebody else's changes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.abspath(Path(path).expanduser()))
        self.contents: Contents | None = None
        """The contents that were last read or written."""
        self._known: bytes | None = None
        self._encoder = _Encoder()

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self._known or b"").digest()

    @property
    def changed(self) -> bool:
        """Whether something else has written or deleted it."""
        return self._found() != self._known

    def read(self) -> Contents:
        _check_size(str(self.path), source_file(str(self.path)).size)
        found = self.path.read_bytes()
        self.contents = decode_contents(found, str(self.path), self.path.parent)
        self._known = found
        return self.contents

    def write(self, contents: Contents, overwrite: bool) -> None:
        content = self._encoder.encode(contents, self.path.parent)
        # A file that is too large could not be opened again.
        _check_size("This workspace", len(content), len(contents.boxes))
        try:
            if self._found() != content:
                self._replace(content, overwrite)
        except OSError as error:
            raise KiteboxesError(f"Cannot write {self.path}: {error.strerror}.") from None
        self._known, self.contents = content, contents

    def _replace(self, content: bytes, overwrite: bool) -> None:
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with lock_on(target.parent, target.name):
            found = self._found()
            if not overwrite and found not in (None, self._known, content):
                raise self.conflict()
            saved_at = self.path.stat().st_mtime_ns if found else 0
            with atomic_write(self.path) as draft:
                draft.write_bytes(content)
            if found:
                self._keep(found, saved_at)

    def conflict(self) -> ChangedElsewhere:
        return ChangedElsewhere(
            f"{self.path} was changed by something else, so it was not saved. Save under another "
            "name, take the file's boxes with `reload()`, or call `save(overwrite=True)`."
        )

    def keep_aside(self, contents: Contents) -> None:
        """Puts contents that could not be saved among the earlier versions."""
        self._keep(self._encoder.encode(contents, self.path.parent), time.time_ns())

    def _keep(self, content: bytes, saved_at: int) -> None:
        # Saving goes on if the old file was no workspace, or there is no room for it.
        with contextlib.suppress(OSError, ValueError, RecursionError, KiteboxesError):
            if boxes := len(msgspec.json.decode(content.decode("utf-8-sig"), type=_Envelope).boxes):
                versions.keep(self.path, content, boxes, saved_at)

    def _found(self) -> bytes | None:
        if not self.path.is_file():
            return None
        with self.path.open("rb") as file:
            return file.read(MOST_BYTES + 1)


class _Envelope(msgspec.Struct):
    format: str
    version: int
    boxes: list[msgspec.Raw] = []


class _Code(msgspec.Struct):
    claims: list[Claim] = []
    cells: dict[str, Cell] = {}
    inherited: frozenset[str] = frozenset()


def encode(boxes: Iterable[Box]) -> bytes:
    """Boxes for the clipboard, with absolute paths."""
    return _Encoder().encode(Contents({box.id: box for box in boxes}), None)


def decode(content: bytes, name: str) -> list[Box]:
    return list(decode_contents(content, name, Path()).boxes.values())


class _Encoder:
    """Writes contents as JSON, with file paths relative to a folder if there is one.

    Every edit is saved, and most change one box. So it keeps the text of the others.
    """

    def __init__(self) -> None:
        self._folder: Path | None = None
        # Each entry holds on to its box or claim, so that no other object can get the same id.
        self._texts: dict[int, tuple[Box | Claim, msgspec.Raw]] = {}

    def encode(self, contents: Contents, folder: Path | None) -> bytes:
        if folder != self._folder:
            self._folder, self._texts = folder, {}
        calls: list[Box | Claim] = [*contents.boxes.values(), *contents.claims]
        self._texts = {id(c): self._texts.get(id(c)) or (c, self._text(c)) for c in calls}
        texts, count = [self._texts[id(call)][1] for call in calls], len(contents.boxes)
        content = {"format": FORMAT, "version": VERSION, "boxes": texts[:count]}
        if contents.claims:
            content |= {"claims": texts[count:], "cells": dict(sorted(contents.cells.items()))}
        if contents.inherited:
            content["inherited"] = sorted(contents.inherited)
        return msgspec.json.format(msgspec.json.encode(content), indent=2) + b"\n"

    def _text(self, call: Box | Claim) -> msgspec.Raw:
        fields = msgspec.to_builtins(_map_paths(call, self._relative))  # type: ignore[type-var]
        try:
            text = msgspec.Raw(json.dumps(fields, ensure_ascii=False, allow_nan=False).encode())
            _check_depth(msgspec.json.decode(text))
        except ValueError as error:
            box_id = call.id if isinstance(call, Box) else call.box
            raise KiteboxesError(f"Box {box_id} cannot be saved: {error}.") from None
        return text

    def _relative(self, target: str) -> str:
        if self._folder and PurePath(target).drive == self._folder.drive:
            return PurePath(os.path.relpath(target, self._folder)).as_posix()
        return target


def decode_contents(content: bytes, name: str, folder: Path) -> Contents:
    """Parses a workspace. Error messages call it `name`."""
    _check_size(name, len(content))
    try:
        envelope = msgspec.json.decode(text := content.decode("utf-8-sig"), type=_Envelope)
        if envelope.format != FORMAT:
            raise ValueError(f"its format is {envelope.format!r}")
        if envelope.version > VERSION:
            raise KiteboxesError(
                f"{name} is in format version {envelope.version}, and this kiteboxes reads up to "
                f"version {VERSION}. Upgrade kiteboxes to open it."
            )
        _check_size(name, len(content), len(envelope.boxes))
        boxes = [_box(raw, number) for number, raw in enumerate(envelope.boxes, 1)]
        for box_id, times in Counter(box.id for box in boxes).items():
            if times > 1:
                raise ValueError(f"{times} boxes have the id {box_id}")
        code = msgspec.json.decode(text, type=_Code)
        if any(_depth(claim.parameters) >= MOST_NESTING for claim in code.claims):
            raise RecursionError
    except RecursionError:
        raise KiteboxesError(f"{name} is nested more than {MOST_NESTING} deep.") from None
    except (ValueError, msgspec.DecodeError) as error:
        raise KiteboxesError(f"{name} is damaged, or not a kiteboxes workspace: {error}.") from None

    def absolute(path: str) -> str:
        return os.path.abspath(folder / path)

    return Contents(
        {box.id: _map_paths(migrated(box, envelope.version), absolute) for box in boxes},
        tuple(_map_paths(claim, absolute) for claim in code.claims),
        code.cells,
        frozenset(box.id for box in boxes) if envelope.version == 1 else code.inherited,
    )


def _check_size(name: str, size: int, boxes: int = 0) -> None:
    if size > MOST_BYTES:
        raise KiteboxesError(f"{name} is larger than a workspace can be ({MOST_BYTES >> 20} MB).")
    if boxes > MOST_BOXES:
        raise KiteboxesError(f"{name} has more boxes than a workspace can ({MOST_BOXES:,}).")


def _box(raw: msgspec.Raw, number: int) -> Box:
    fields = msgspec.json.decode(raw)
    try:
        _check_depth(fields)
        return msgspec.convert(fields, Box)
    except ValueError as error:
        name = fields.get("id", number) if isinstance(fields, dict) else number
        raise ValueError(f"in box {name}: {error}") from None


def _check_depth(fields: object) -> None:
    if _depth(fields) > MOST_NESTING:
        raise ValueError(f"its parameters are nested more than {MOST_NESTING} deep")


def _depth(value: object) -> int:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, items), default=0)


def _map_paths(box: Call, change: Callable[[str], str]) -> Call:
    """Unknown boxes and parameters pass through, so that saving never damages them."""
    if box.kind.startswith(CUSTOM):
        box = msgspec.structs.replace(box, kind=CUSTOM + change(box.kind.removeprefix(CUSTOM)))
    known = declared.parameters if (declared := find(box.kind)) else {}
    parameters = {
        name: known[name].kind.map_paths(value, change) if name in known else value
        for name, value in sorted(box.parameters.items())
    }
    return msgspec.structs.replace(box, parameters=parameters)
