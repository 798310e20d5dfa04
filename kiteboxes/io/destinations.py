"""Where an export goes, what happens if something is there already, and publishing a draft."""

import contextlib
import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kiteboxes.errors import KiteboxesError
from kiteboxes.io import atomic
from kiteboxes.io.files import is_url, without_file_scheme
from kiteboxes.io.remote.stores import file_system
from kiteboxes.runtime.stopping import raise_if_stopped

UPLOADED_BYTES = 8 << 20
"""How much is uploaded between two checks for Stop."""

Claim = Callable[[], None]
"""To be called right before the step that publishes. It raises if the export was stopped, and once
it has returned, the export can no longer be stopped."""
FileWriter = Callable[..., object]


@dataclass(frozen=True)
class Destination:
    path: str
    save_mode: str

    @property
    def is_remote(self) -> bool:
        return is_url(without_file_scheme(self.path))

    @property
    def target(self) -> Path:
        """A local path. Through a link, what it points at is replaced."""
        return Path(without_file_scheme(self.path)).resolve()

    def exists(self) -> bool:
        if not self.is_remote:
            return self.target.exists()
        system, inner = file_system(self.path)
        return bool(system.exists(inner))

    def is_left_alone(self, exists: bool | None = None) -> bool:
        """Whether there is nothing to do. Raises if writing is not allowed."""
        if self.save_mode in ("overwrite", "append"):
            return False
        exists = self.exists() if exists is None else exists
        if exists and self.save_mode == "error if exists":
            raise KiteboxesError(
                f"{self.path} already exists. Choose another path, or set `save_mode` to "
                "'overwrite'."
            )
        return exists

    @contextlib.contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yields a folder for the draft. An append holds the destination's lock from here on."""
        lock = self._lock() if self.save_mode == "append" else contextlib.nullcontext()
        with atomic.draft_folder(self._draft_parent, self.path) as folder, lock:
            yield folder

    def publish(self, claim: Claim, step: Callable[[], object]) -> bool:
        """Within `drafting`, takes the step that puts the draft in place. Says whether it did."""
        with self.publishing_lock():
            if self.is_left_alone():  # Another writer may have been quicker.
                return False
            claim()
            step()
            return True

    def publishing_lock(self) -> contextlib.AbstractContextManager[None]:
        """Keeps other writers waiting. Use it in `drafting`, where an append has it already."""
        return contextlib.nullcontext() if self.save_mode == "append" else self._lock()

    def _lock(self) -> contextlib.AbstractContextManager[None]:
        """For a URL, the lock excludes only this user's exports on this machine."""
        return atomic.lock_on(self._draft_parent, self.path if self.is_remote else self.target.name)

    def write_file(
        self, claim: Claim, create: FileWriter, extend: FileWriter | None, *args: Any
    ) -> bool:
        """Calls `create(draft, *args)`, or `extend` on a copy of the file. Says if it wrote."""
        with self.drafting() as folder:
            version = self._version() if self.save_mode == "append" else None
            if self.is_remote:
                draft = folder / os.path.basename(self.path)
            else:
                draft = atomic.draft_file(folder, self.target)
            if version is None or extend is None:
                create(draft, *args)
            else:
                self._copy_to(draft)
                extend(draft, *args)

            def claim_if_unchanged() -> None:
                if self.save_mode == "append" and self._version() != version:
                    raise self._changed()
                claim()

            if self.is_remote:
                return self._upload(claim_if_unchanged, draft, version)
            atomic.flush(draft)
            return self.publish(claim_if_unchanged, lambda: draft.replace(self.target))

    @property
    def _draft_parent(self) -> Path:
        """The folder of drafts and locks."""
        if not self.is_remote:
            return self.target.parent
        user = hashlib.sha256(bytes(Path.home())).hexdigest()[:12]
        return Path(tempfile.gettempdir(), f"kiteboxes-uploads-{user}")

    def _version(self) -> object:
        """Something that changes with the file, or None if there is none."""
        try:
            if not self.is_remote:
                stat = self.target.stat()
                return stat.st_size, stat.st_mtime_ns
            system, inner = file_system(self.path)
            return system.info(inner).get("ETag") or system.ukey(inner)
        except FileNotFoundError:
            return None

    def _changed(self) -> KiteboxesError:
        return KiteboxesError(
            f"Something else changed {self.path} meanwhile, so nothing was appended. Run again."
        )

    def _copy_to(self, draft: Path) -> None:
        if self.is_remote:
            system, inner = file_system(self.path)
            system.get_file(inner, str(draft))
        else:
            shutil.copyfile(self.target, draft)

    def _upload(self, claim: Claim, draft: Path, version: object, conditional: bool = True) -> bool:
        """S3 itself refuses to replace what another machine has written meanwhile."""
        system, inner = file_system(self.path)
        is_s3 = "s3" in system.protocol
        condition: dict[str, object] = {}
        if is_s3 and conditional and self.save_mode != "overwrite":
            condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        try:
            if is_s3 and draft.stat().st_size <= UPLOADED_BYTES:
                # One request, so that a kill leaves no unfinished upload in the bucket.
                content = draft.read_bytes()
                return self.publish(claim, lambda: system.pipe_file(inner, content, **condition))
            with _uploaded(draft, self.path, condition) as commit:
                return self.publish(claim, commit)
        except OSError as error:
            if condition and error.errno == errno.ENOSYS:  # Some imitations of S3 lack conditions.
                return self._upload(claim, draft, version, conditional=False)
            if self.is_left_alone():
                return False
            if self.save_mode == "append" and self._version() != version:
                raise self._changed() from None
            raise


@contextlib.contextmanager
def _uploaded(draft: Path, url: str, options: Mapping[str, object]) -> Iterator[Callable[[], None]]:
    """Sends the file to a store, and yields the call that makes it appear there."""
    import fsspec

    # A transaction belongs to its file system, which threads would share through the cache.
    system, inner = fsspec.url_to_fs(url, skip_instance_cache=True)
    transaction = system.start_transaction()
    try:
        with open(draft, "rb") as source, system.open(inner, "wb", **options) as remote:
            while block := source.read(UPLOADED_BYTES):
                raise_if_stopped()
                remote.write(block)
        yield transaction.complete
    finally:
        if transaction.fs:
            transaction.complete(commit=False)
