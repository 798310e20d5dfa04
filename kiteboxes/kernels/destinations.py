"""Where an export goes, and what happens if something is there already."""

import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.atomic import atomic_write
from kiteboxes.kernels.files import is_url


@dataclass(frozen=True)
class Destination:
    path: str
    save_mode: str

    def exists(self) -> bool:
        if not is_url(self.path):
            return os.path.exists(self.path)
        system, inner = self._remote()
        system.invalidate_cache(inner)
        return bool(system.exists(inner))

    def is_left_alone(self) -> bool:
        """Whether there is nothing to do. Raises if writing is not allowed."""
        if self.save_mode == "error if exists" and self.exists():
            raise KiteboxesError(
                f"{self.path} already exists. Choose another path, or set `save_mode` to "
                "'overwrite'."
            )
        return self.save_mode == "ignore" and self.exists()

    @property
    def untouched(self) -> str:
        return f"{self.path} already exists, so nothing was written."

    def write(self, writer: Callable[..., object], args: list[Any]) -> str:
        """Has `writer(draft, *args)` make the file, and returns a receipt."""
        if self.is_left_alone():
            return self.untouched
        if is_url(self.path):
            system, inner = self._remote()
            with tempfile.TemporaryDirectory() as folder:
                draft = Path(folder, os.path.basename(inner))
                writer(draft, *args)
                with open(draft, "rb") as made, system.transaction, system.open(inner, "wb") as out:
                    shutil.copyfileobj(made, out)
        else:
            with atomic_write(Path(self.path)) as draft:
                writer(draft, *args)
                self.is_left_alone()  # Another writer may have been quicker.
        return f"Wrote {self.path}."

    def copy_to(self, draft: Path) -> None:
        if is_url(self.path):
            system, inner = self._remote()
            system.get_file(inner, str(draft))
        else:
            shutil.copyfile(self.path, draft)

    def _remote(self) -> tuple[Any, str]:
        import fsspec

        system, inner = fsspec.url_to_fs(self.path)
        return system, inner
