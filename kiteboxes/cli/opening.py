"""Opening the workspace that a command names."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from kiteboxes.errors import BoxError
from kiteboxes.io.files import source_file
from kiteboxes.workspace import Workspace, folder
from kiteboxes.workspace.custom import box_type
from kiteboxes.workspace.diagram import blaming

if TYPE_CHECKING:
    from distributed import Client


def open_workspace(options: argparse.Namespace, client: Client | None = None) -> Workspace:
    path = os.path.abspath(options.workspace)
    trust = getattr(options, "trust", False)
    source_file(path)  # Raises the error that suggests another name.
    if not folder.is_ours(Path(path)):
        return Workspace.from_lynxkite(path, files=dict(options.file), client=client, trust=trust)
    workspace = Workspace.load(path, client, trust=trust)
    for box_id, target in options.file:
        _give_file(workspace, box_id, target)
    return workspace


def _give_file(workspace: Workspace, box_id: str, target: str) -> None:
    # The translator is slow to import, and most runs do without it.
    from kiteboxes.lynxkite import opening
    from kiteboxes.lynxkite.paths import path_parameter

    kind = workspace.diagram[box_id].kind
    if kind == opening.UNTRANSLATED:
        with blaming(box_id):
            opening.give_file(workspace, box_id, target)
    elif name := path_parameter(box_type(kind)):
        workspace.diagram.set(box_id, {name: target})
    else:
        raise BoxError(box_id, "It has no file.")
