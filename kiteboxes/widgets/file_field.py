"""The file picker. It browses the kernel's disk, and uploads from the browser's."""

import itertools
import os
from pathlib import Path

import traitlets

from kiteboxes.kernels.files import is_url, natural_order
from kiteboxes.widgets.parts import Drawn

LISTED_FILES = 2000


class FileField(Drawn):
    module = "file"

    value = traitlets.Unicode().tag(sync=True)

    def __init__(self, path: str, folder: str) -> None:
        self._folder = Path(folder)
        super().__init__(value=self._short(path))

    def _short(self, path: str | Path) -> str:
        inside = path and Path(path).is_relative_to(Path.cwd())
        return os.path.relpath(path) if inside else str(path)

    def on_browse(self, folder: str | None = None) -> None:
        near = self._folder if is_url(self.value) or not self.value else Path(self.value).parent
        place = Path(folder or (near if near.is_dir() else self._folder)).resolve()
        shown = (path for path in place.iterdir() if not path.name.startswith("."))
        paths = sorted(
            shown, key=lambda path: (not path.is_dir(), natural_order(path.name.lower()))
        )
        entries = [[p.name, str(p) if p.is_dir() else self._short(p), p.is_dir()] for p in paths]
        self.send(
            {
                "type": "listing",
                "folder": str(place),
                "entries": [["..", str(place.parent), True], *entries[:LISTED_FILES]],
                "more": max(0, len(entries) - LISTED_FILES),
            }
        )

    def on_upload(
        self, chunk: memoryview | bytes = b"", *, name: str, start: int, last: bool
    ) -> None:
        """Takes one piece of a file. The file gets its name when whole, and replaces no other."""
        name = Path(name).name
        draft = self._folder / f".{self.model_id}.upload"
        with open(draft, "ab" if start else "wb") as file:
            file.write(chunk)
        if not last:
            self.send({"type": "uploaded", "size": draft.stat().st_size})
            return
        stem, dot, suffixes = name.partition(".")
        names = itertools.chain([name], (f"{stem}-{n}{dot}{suffixes}" for n in itertools.count(2)))
        free = next(self._folder / n for n in names if not (self._folder / n).exists())
        self.value = self._short(draft.rename(free))
