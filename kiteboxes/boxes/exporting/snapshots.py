"""The box that keeps a result with its data, apart from the cache."""

from kiteboxes.boxes.declare import Category, FilePath, box
from kiteboxes.boxes.shared.file_parameters import SaveMode, snapshot_folder
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Destination
from kiteboxes.operations.snapshots import Contents
from kiteboxes.state import Export, State
from kiteboxes.state.snapshot_manifest import to_record


@box("Save to snapshot", Category.EXPORT)
def save_to_snapshot(
    state: State, path: FilePath, *, save_mode: SaveMode = "error if exists"
) -> Export:
    """Saves a graph, table, plot, view or page with all its data, for Import snapshot.

    A snapshot is a folder that can be copied to another machine. If saving is interrupted, the old
    snapshot stays whole. On a cluster, the workers must all see the folder that it is put in.

    Args:
        path: The folder to make. `.snapshot` is added to its name, unless it ends so.
        save_mode: What to do if it exists.
    """
    if isinstance(state, Export):
        raise KiteboxesError("An export holds no data. Save the output that is wired to it.")
    contents, folder = Contents(), snapshot_folder(path)
    record = to_record(state, contents)
    return Export(folder, contents.save(Destination(folder, save_mode), record))
