"""Sending exports to a folder of their own, from which a wizard's visitor downloads them."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kiteboxes.boxes.declare import File
from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.errors import KiteboxesError
from kiteboxes.workspace.wizard_steps import is_export

LONGEST_NAME = 60


def redirected(declared: BoxType, values: Mapping[str, Any], outbox: Path) -> Mapping[str, Any]:
    """The box's parameters. If it is an export, only the name of its file is kept."""
    if not is_export(declared):
        return values
    paths = [p for p in declared.own_parameters if isinstance(p.kind, File)]
    if not paths:
        raise KiteboxesError(
            "All visitors would write to the same place. Export to a file, which each downloads, "
            "or serve with `wizard(trust_visitors=True)`."
        )
    unnamed = f"result.{declared.id.rpartition('_')[2]}"
    names = {p.name: plain_name(str(values.get(p.name) or unnamed)) for p in paths}
    return {**values, **{parameter: str(outbox / name) for parameter, name in names.items()}}


def plain_name(path: str) -> str:
    """The last part of a path, with nothing in it that makes a glob, a URL or a hidden file."""
    name = re.sub(r"[^\w.() -]", "_", os.path.basename(path.rstrip("/")))
    return name[-LONGEST_NAME:].strip("._ ") or "file"
