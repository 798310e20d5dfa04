"""Writing a file so that readers, and a crash, see either all of the old one or all of the new."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from kiteboxes.errors import KiteboxesError


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a path to write to. It takes the place of `path` if the block ends well."""
    target = path.resolve()  # Through a link, the file that it points at is replaced.
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.{target.name[-100:]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            draft.touch()
            shutil.copymode(target, draft)
        yield draft
        with open(draft, "rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise KiteboxesError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
