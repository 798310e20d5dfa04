"""The small commands: `lab`, `convert`, `boxes` and `cache`, and opening a workspace for one."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from kiteboxes.boxes.declare.catalogue import box_type, catalogue
from kiteboxes.engine.disk import DiskCache, default_folder, default_limit
from kiteboxes.errors import BoxError, KiteboxesError, errors_in_box, no_such
from kiteboxes.io.atomic import atomic_write
from kiteboxes.io.files import source_file
from kiteboxes.runtime.extras import require_extra
from kiteboxes.workspace import Workspace, custom, folder, methods


def lab(options: argparse.Namespace) -> None:
    require_extra("lab", "jupyterlab")
    opened = [str(notebook_for(Path(options.file)))] if options.file else []
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *opened, *options.jupyter])


def notebook_for(path: Path) -> Path:
    """For a workspace, the notebook of the same name. One that shows it is made if need be."""
    import nbformat

    notebook = path.with_suffix(".ipynb") if path.suffix == ".json" else path
    if path.suffix == ".json" and not notebook.exists():
        code = f"import kiteboxes as kb\n\nws = kb.Workspace.open({path.name!r})\nws"
        made = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
        made.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        with atomic_write(notebook) as draft:
            nbformat.write(made, draft)
    if not notebook.exists():
        raise KiteboxesError(f"There is no {path}. To start a workspace, end its name in .json.")
    return notebook


def convert(options: argparse.Namespace) -> None:
    target, forms = Path(options.target), [".json", ".py"]
    if target.suffix not in forms:
        raise no_such("form", target.suffix, forms)
    if target.exists() and not options.overwrite:
        raise KiteboxesError(f"{target} exists. --overwrite replaces it.")
    workspace = open_workspace(options)
    if target.suffix == ".json":
        workspace.save(target, overwrite=options.overwrite)
    else:
        with atomic_write(target) as draft:
            draft.write_text(workspace.to_python(), "utf-8")


def boxes(options: argparse.Namespace) -> None:
    everything = sorted(catalogue().values(), key=lambda box: (box.category, box.title))
    listed = [box_type(options.box)] if options.box else everything
    if options.json:
        fields = "id", "title", "category", "lynxkite", "libraries", "sharded"
        print(json.dumps([{f: getattr(box, f) for f in fields} for box in listed], indent=2))
    elif options.box:
        print(f"{listed[0].id}{methods.signature(listed[0])}\n\n{listed[0].docstring}")
    else:
        for box in listed:
            print(f"{box.category:<30} {box.id}")


def cache(options: argparse.Namespace) -> None:
    disk = DiskCache(default_folder(), default_limit())
    if options.action == "clear":
        disk.clear()
    sizes = [size for _, size, _ in disk.entries()]
    used = f"{sum(sizes) / 1e6:,.1f} MB of at most {disk.limit / 1e6:,.0f}"
    print(f"{disk.folder}: {len(sizes):,} results, {used}")


def open_workspace(options: argparse.Namespace, client: Any = None) -> Workspace:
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
        with errors_in_box(box_id):
            opening.give_file(workspace, box_id, target)
    elif name := path_parameter(custom.box_type(kind)):
        workspace.diagram.set(box_id, {name: target})
    else:
        raise BoxError(box_id, "It has no file.")
