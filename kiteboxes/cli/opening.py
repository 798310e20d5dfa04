"""Opening the workspace that a command names."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from kiteboxes.boxes.declare import File
from kiteboxes.errors import BoxError
from kiteboxes.kernels.files import source_file
from kiteboxes.workspace import Workspace, files
from kiteboxes.workspace.custom import box_type

if TYPE_CHECKING:
    from distributed import Client


def open_workspace(options: argparse.Namespace, client: Client | None = None) -> Workspace:
    path = os.path.abspath(options.workspace)
    trust = getattr(options, "trust", False)
    with source_file(path).open() as file:
        ours = files.FORMAT.encode() in file.read(files.MOST_BYTES)
    if not ours:
        return Workspace.from_lynxkite(path, files=dict(options.file), client=client, trust=trust)
    workspace = Workspace.load(path, client, trust=trust)
    for box_id, target in options.file:
        declared = box_type(workspace.diagram[box_id].kind).parameters.values()
        name = next((p.name for p in declared if isinstance(p.kind, File)), None)
        if name is None:
            raise BoxError(box_id, "It has no file.")
        workspace.diagram.set(box_id, {name: target})
    return workspace
