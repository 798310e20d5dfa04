"""Earlier versions of a workspace file, in a hidden folder beside it."""

import itertools
import re
import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from kiteboxes.io.atomic import atomic_write

FOLDER = ".kiteboxes-versions"
MOST_BYTES = 64 << 20
LATEST = 10
PERIODS = {"%Y-%m-%d": 14, "%Y-%m-%d %H": 8, "%Y-%m-%d %H:%M": 8}
"""For this many of the latest days, hours and minutes, the last and largest version are kept."""


@dataclass(frozen=True)
class Version:
    """An earlier state of a file, with the time when it was saved and its number of boxes."""

    time: datetime
    boxes: int
    path: Path = field(repr=False)

    @property
    def name(self) -> str:
        return self.path.stem


def folder_of(file: Path) -> Path:
    file = file.resolve()
    return file.parent / FOLDER / file.name


def listed(file: Path) -> list[Version]:
    """The versions of a file, newest first."""
    return [
        Version(datetime.fromtimestamp(int(match[1]) / 1e9), int(match[2]), path)
        for path in sorted(folder_of(file).glob("*.json"), reverse=True)
        if (match := re.fullmatch(r"(\d{19})-(\d+)", path.stem))
    ]


def keep(file: Path, content: bytes, boxes: int, nanoseconds: int) -> None:
    """Adds a version, and thins out the others."""
    folder = folder_of(file)
    # File times can be as coarse as seconds, so this one may be taken already.
    moment = next(n for n in itertools.count(nanoseconds) if not any(folder.glob(f"{n:019}-*")))
    with atomic_write(folder / f"{moment:019}-{boxes}.json") as draft:
        draft.write_bytes(content)
        if file.exists():
            shutil.copymode(file, draft)
    found, room = listed(file), MOST_BYTES
    unwanted = set(found)
    for version in _worth_keeping(found):
        if (size := version.path.stat().st_size) <= room:
            room -= size
            unwanted.remove(version)
    for version in unwanted:
        version.path.unlink(missing_ok=True)


def _worth_keeping(newest_first: list[Version]) -> list[Version]:
    """The most valuable come first, so that a burst of edits never pushes out an earlier day."""
    wanted = newest_first[:1]
    for period, count in PERIODS.items():
        groups: dict[str, list[Version]] = {}
        for version in newest_first:
            groups.setdefault(version.time.strftime(period), []).append(version)
        for group in list(groups.values())[:count]:
            wanted += [group[0], max(group, key=lambda version: version.boxes)]
    return list(dict.fromkeys(wanted + newest_first[:LATEST]))
