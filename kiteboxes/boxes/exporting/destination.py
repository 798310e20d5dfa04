"""What all boxes that export to a file share."""

from collections.abc import Callable
from typing import Any

from kiteboxes.boxes.declare import Context
from kiteboxes.io.destinations import Destination
from kiteboxes.io.files import is_url
from kiteboxes.operations.exports.tables import export_whole
from kiteboxes.state import Export


def destination(context: Context, path: str, save_mode: str) -> Destination:
    if is_url(path):
        context.require_trust(f"writes to {path.partition('://')[0]}://")
    return Destination(path, save_mode)


def exported(
    context: Context, path: str, save_mode: str, writer: Callable[..., object], *args: Any
) -> Export:
    """An export that calls `writer(draft_path, *args)` on one worker, as `ops.gathered` would."""
    return Export(path, export_whole(destination(context, path, save_mode), writer, list(args)))
