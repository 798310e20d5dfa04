"""Translating one box: which of ours it is, and the steps that set its parameters."""

import re
from pathlib import Path

from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.errors import KiteboxesError
from kiteboxes.lynxkite import differences, values
from kiteboxes.lynxkite.csv_types import pin_types
from kiteboxes.lynxkite.draft import Draft
from kiteboxes.lynxkite.paths import place_files
from kiteboxes.lynxkite.rules import RULES
from kiteboxes.lynxkite.views import translate_view
from kiteboxes.workspace import custom


def kind_for(operation_id: str, folder: Path) -> str:
    """The kind of box that stands for the operation. Custom boxes are looked for from `folder`."""
    kinds = {_title(title): box.id for box in catalogue().values() for title in box.lynxkite}
    kinds |= dict.fromkeys(differences.COSMETIC, differences.PASS_THROUGH)
    if kind := kinds.get(_title(operation_id)):
        return kind
    above, _, name = operation_id.rpartition("/")
    if above in ("", "built-ins"):
        raise KiteboxesError(f"LynxKite's box {operation_id!r} has no counterpart here.")
    if name not in (available := custom.available(folder)):
        raise KiteboxesError(
            f"The custom box {operation_id!r} is not in this file. Open its workspace too, save "
            f"that as {folder / custom.FOLDER / name}.json, and open this one again."
        )
    return available[name]


def translate(draft: Draft) -> None:
    """Raises `KiteboxesError` with the reason if it cannot."""
    needed = differences.PASSES_THROUGH_WITHOUT.get(draft.kind, [])
    is_unset = any(draft.texts.get(name, "") in ("", "!unset") for name in needed)
    if is_unset or _title(draft.original.operation_id) in differences.COSMETIC:
        draft.become(differences.PASS_THROUGH)
    elif draft.kind == "graph_visualization":
        translate_view(draft)
    elif draft.kind in RULES:
        RULES[draft.kind](draft)
    if draft.kind in catalogue():
        place_files(draft)
    values.convert_texts(draft)
    values.fill_defaults(draft)
    if draft.kind == "import_csv":
        pin_types(draft)
    if extra := differences.EXTRA_ATTRIBUTES.get(draft.kind):
        draft.after.append(("discard_vertex_attributes", {"name": extra}))


def _title(operation_id: str) -> str:
    """The same for a box's old and new titles."""
    old = differences.OLD_WORDS
    return re.sub("|".join(old), lambda word: old[word[0]], operation_id.lower())
