"""A folder with a numbered file for each partition of a table."""

import os
import re
import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path

from kiteboxes.errors import KiteboxesError
from kiteboxes.io import atomic
from kiteboxes.io.destinations import Destination
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.writers import Writer


def kept_parts(to: Destination, writer: Writer) -> dict[Path, int]:
    """The parts that stay, with their numbers. Raises if the folder is not an earlier export."""
    kept = {}
    for name in sorted(os.listdir(to.target)) if to.exists() else []:
        if not (number := re.match(r"part-(\d+)", name)):
            if not re.fullmatch(r"_SUCCESS|\..*\.crc|\.DS_Store", name):
                raise KiteboxesError(f"{to.path} holds {name}, so it is not an earlier export.")
        elif to.save_mode == "append":
            if writer.suffix not in name.split("."):
                raise KiteboxesError(f"{to.path} holds {name}, which is of another format.")
            kept[to.target / name] = int(number[1])
    return kept


def write_part(drafts: Path, writer: Writer, model: Path | None, frames: Batches) -> Path:
    """Each attempt has a file of its own, since Dask may retry one that is still running."""
    if not drafts.is_dir():
        raise KiteboxesError(f"A worker cannot see {drafts.parent}. Use a folder that all share.")
    path = drafts / f"{uuid.uuid4().hex}.{writer.suffix}"
    if model:
        writer.write_like(model, path, frames)
    else:
        writer.write(path, frames)
    atomic.flush(path)
    return path


def publish_parts(to: Destination, writer: Writer, written: Sequence[Path]) -> None:
    """Several new parts appear at once, in a new folder that has links to the old ones."""
    kept = kept_parts(to, writer)
    numbered = enumerate(written, max(kept.values(), default=-1) + 1)
    named = {f"part-{number:05}.{writer.suffix}": part for number, part in numbered}
    folder = to.target if kept and len(written) == 1 else written[0].with_name("parts")
    folder.mkdir(exist_ok=True)
    for name, part in named.items():
        part.rename(folder / name)
    if folder != to.target:
        for old in to.target.iterdir() if kept else []:
            try:
                os.link(old, folder / old.name)
            except OSError:
                shutil.copy2(old, folder)
        atomic.replace_folder(folder, to.target)
