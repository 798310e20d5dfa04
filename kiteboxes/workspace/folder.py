"""A folder of workspaces, wizards, custom boxes and snapshots. Nothing in it is ever deleted."""

import itertools
import shutil
from dataclasses import dataclass
from pathlib import Path

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.files import natural_order
from kiteboxes.workspace import files

TRASH = ".trash"
SNAPSHOT = ".snapshot"


@dataclass(frozen=True)
class Item:
    path: Path
    sort: str
    """folder, workspace, wizard, custom box or snapshot."""


def items(folder: Path) -> list[Item]:
    paths = sorted(folder.glob("[!._]*"), key=lambda path: natural_order(path.name.lower()))
    found = [Item(path, sort) for path in paths if (sort := _sort(path))]
    return sorted(found, key=lambda item: item.sort != "folder")


def _sort(path: Path) -> str | None:
    if path.suffix == SNAPSHOT:
        return "snapshot"
    if path.is_dir():
        return "folder"
    if path.suffix != ".json":
        return None
    try:
        kinds = {box.kind for box in files.WorkspaceFile(path).load()}
    except KiteboxesError:
        return None
    if "wizard_step" in kinds:
        return "wizard"
    return "custom box" if "box_output" in kinds else "workspace"


def named(folder: Path, name: str, suffix: str) -> Path:
    """A path in the folder for a name that a user typed. It is not taken yet."""
    name = name.strip()
    if not name or name[0] in "._" or Path(name).name != name:
        raise KiteboxesError("A name cannot be empty, have a slash, or start with . or _.")
    path = folder / (name.removesuffix(suffix) + suffix)
    if path.exists():
        raise KiteboxesError(f"{path.name} exists already.")
    return path


def rename(path: Path, name: str) -> Path:
    """It stays in its folder, so that the relative paths in it stay true."""
    return path.rename(named(path.parent, name, path.suffix))


def duplicate(path: Path) -> Path:
    copy = _free(path.parent, path)
    (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
    return copy


def discard(path: Path) -> Path:
    (path.parent / TRASH).mkdir(exist_ok=True)
    return path.rename(_free(path.parent / TRASH, path))


def restore(path: Path) -> Path:
    return path.rename(_free(path.parent.parent, path))


def _free(folder: Path, like: Path) -> Path:
    names = itertools.chain(
        [like.name], (f"{like.stem} {n}{like.suffix}" for n in itertools.count(2))
    )
    return next(folder / name for name in names if not (folder / name).exists())
