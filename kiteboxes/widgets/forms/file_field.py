"""File pickers: one that browses the kernel's disk and uploads, and one that only uploads."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import traitlets

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import is_url, natural_order
from kiteboxes.widgets.building_blocks import Drawn
from kiteboxes.workspace.folder import SNAPSHOT
from kiteboxes.workspace.wizard_steps import plain_name

LISTED_FILES = 2000
MOST_VISITOR_BYTES = 100_000_000


class _Uploading(Drawn):
    module = "file"

    value = traitlets.Unicode()
    """The absolute path or URL. It stays in the kernel."""
    text = traitlets.Unicode(read_only=True).tag(sync=True)
    """What the browser shows of it."""
    limit = traitlets.Int(read_only=True).tag(sync=True)
    """The most bytes of an upload, in a picker that only uploads."""

    def __init__(self, path: str, folder: str | Path) -> None:
        self._folder = Path(folder)
        super().__init__()
        self._draft = self._folder / f".{self.model_id}.upload"
        self.observe(lambda _: self.set_trait("text", self._shown(self.value)), "value")
        self.value = path

    @property
    def is_receiving(self) -> bool:
        return self._draft.exists()

    def on_upload(
        self, chunk: memoryview | bytes = b"", *, name: str, start: int, size: int
    ) -> None:
        """Takes one piece of a file of this size. The file gets its name only when whole."""
        draft = self._draft
        try:
            with open(draft, "ab" if start else "wb") as file:
                if self.limit and max(size, file.tell() + len(chunk)) > self.limit:
                    raise KiteboxesError(f"A file can have at most {self.limit / 1e6:,.0f} MB.")
                if file.tell() != start:
                    raise KiteboxesError("The upload was interrupted. Choose the file again.")
                file.write(chunk)
            if (received := start + len(chunk)) >= size:
                self._keep(draft, name)
        except (OSError, KiteboxesError) as error:
            draft.unlink(missing_ok=True)
            problem = error.strerror if isinstance(error, OSError) else str(error)
            self.send({"type": "not uploaded", "problem": problem})
        else:
            self.send({"type": "uploaded", "size": received})

    def _shown(self, path: str) -> str:
        raise NotImplementedError

    def _keep(self, draft: Path, name: str) -> None:
        raise NotImplementedError


class FileField(_Uploading):
    """Typed paths start at `folder`, and uploads go there."""

    def on_choose(self, path: str) -> None:
        is_local = path and not is_url(path)
        self.value = os.path.abspath(self._folder / os.path.expanduser(path)) if is_local else path

    def on_browse(self, folder: str | None = None) -> None:
        near = self._folder if is_url(self.value) or not self.value else Path(self.value).parent
        place = Path(folder or (near if near.is_dir() else self._folder))
        shown = (path for path in place.iterdir() if not path.name.startswith("."))
        entries = [[p.name, str(p), p.is_dir() and p.suffix != SNAPSHOT] for p in shown]
        entries.sort(key=lambda entry: (not entry[2], natural_order(str(entry[0]).lower())))
        self.send(
            {
                "type": "listing",
                "folder": str(place),
                "entries": [["..", str(place.parent), True], *entries[:LISTED_FILES]],
                "more": max(0, len(entries) - LISTED_FILES),
            }
        )

    def _shown(self, path: str) -> str:
        is_inside = path and Path(path).is_relative_to(self._folder)
        return os.path.relpath(path, self._folder) if is_inside else path

    def _keep(self, draft: Path, name: str) -> None:
        """It replaces no other file."""
        name = Path(name).name
        stem, dot, suffixes = name.partition(".")
        names = itertools.chain([name], (f"{stem}-{n}{dot}{suffixes}" for n in itertools.count(2)))
        free = next(self._folder / n for n in names if not (self._folder / n).exists())
        self.value = str(draft.rename(free))


class UploadField(_Uploading):
    """For a visitor, whose private `folder` holds only the latest upload of each field."""

    def __init__(self, path: str, folder: Path) -> None:
        super().__init__(path, folder)
        self.set_trait("limit", MOST_VISITOR_BYTES)

    def _shown(self, path: str) -> str:
        return plain_name(path) if path and not is_url(path) else ""

    def _keep(self, draft: Path, name: str) -> None:
        earlier = Path(self.value).parent
        self.value = str(draft.rename(Path(tempfile.mkdtemp(dir=self._folder), plain_name(name))))
        if earlier.parent == self._folder:
            shutil.rmtree(earlier, ignore_errors=True)
