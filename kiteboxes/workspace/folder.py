"""A folder of workspaces, wizards, custom boxes and snapshots. Nothing in it is ever deleted."""

import contextlib
import itertools
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import natural_order
from kiteboxes.workspace import files, saving, versions

TRASH = ".trash"
SNAPSHOT = ".snapshot"
_WORKSPACE_SUFFIXES = (".json", ".yaml", ".yml")


@dataclass(frozen=True)
class Item:
    path: Path
    sort: str
    """folder, snapshot, workspace, wizard, custom box, LynxKite, newer or damaged."""
    problem: str = ""
    """Why it cannot be opened."""


def items(folder: Path) -> list[Item]:
    paths = sorted(folder.glob("[!._]*"), key=lambda path: natural_order(path.name.lower()))
    found = filter(None, map(item_at, paths))
    return sorted(found, key=lambda item: item.sort != "folder")


def item_at(path: Path) -> Item | None:
    """What is at the path, or None for other files, such as data."""
    try:
        if path.is_dir():
            return Item(path, "snapshot" if path.suffix == SNAPSHOT else "folder")
        if path.suffix not in _WORKSPACE_SUFFIXES:
            return None
        if path.suffix == ".json" and (is_ours(path) or not path.stat().st_size):
            return _workspace_at(path)
        return Item(path, "LynxKite") if b"operationId" in _head(path) else None
    except OSError:  # It is gone, or not ours to read.
        return None


def is_ours(path: Path) -> bool:
    """Whether the file says that it is a workspace. It may still be damaged."""
    return files.FORMAT.encode() in _head(path)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(files.MOST_BYTES)


def _workspace_at(path: Path) -> Item:
    try:
        kinds = {box.kind for box in files.WorkspaceFile(path).read().boxes.values()}
    except KiteboxesError as error:
        version = re.search(rb'"version":\s*(\d+)', _head(path))
        is_newer = version and int(version[1]) > files.VERSION
        problem = str(error).replace(str(path), path.name)
        return Item(path, "newer" if is_newer else "damaged", problem)
    if "wizard_step" in kinds:
        return Item(path, "wizard")
    return Item(path, "custom box" if "box_output" in kinds else "workspace")


def name_of(path: Path) -> str:
    """The name without its suffix. A folder has no suffix, whatever dots are in its name."""
    return path.name.removesuffix(_suffix(path))


def _suffix(path: Path) -> str:
    return "" if path.is_dir() and path.suffix != SNAPSHOT else path.suffix


def named(folder: Path, name: str, suffix: str) -> Path:
    """The path for a name that a user typed. It is an error if that exists already."""
    name = name.strip()
    if not name or name[0] in "._" or Path(name).name != name:
        raise KiteboxesError("A name cannot be empty, have a slash, or start with . or _.")
    path = folder / (name.removesuffix(suffix) + suffix)
    if path.exists():
        raise KiteboxesError(f"{path.name} exists already.")
    return path


def rename(path: Path, name: str) -> Path:
    """Renames it within its folder, so that the relative paths in it stay valid."""
    if name.strip() in (name_of(path), path.name):
        return path
    renamed = _move(path, named(path.parent, name, _suffix(path)))
    saving.moved(path, renamed)
    return renamed


def duplicate(path: Path) -> Path:
    copy = _free_in(path.parent, path)
    (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
    return copy


def discard(path: Path) -> Path:
    (path.parent / TRASH).mkdir(exist_ok=True)
    discarded = _move(path, _free_in(path.parent / TRASH, path))
    saving.moved(path, None)
    return discarded


def restore(path: Path) -> Path:
    return _move(path, _free_in(path.parent.parent, path))


def free_path(folder: Path, name: str, suffix: str) -> Path:
    names = itertools.chain([name], (f"{name} {n}" for n in itertools.count(2)))
    return next(path for each in names if not (path := folder / (each + suffix)).exists())


def _free_in(folder: Path, path: Path) -> Path:
    return free_path(folder, name_of(path), _suffix(path))


def _move(path: Path, target: Path) -> Path:
    """Moves an item together with its earlier versions."""
    path.rename(target)
    with contextlib.suppress(OSError):
        if versions.folder_of(path).exists():
            os.renames(versions.folder_of(path), versions.folder_of(target))
    return target
