"""Boxes that make no data: Comment, Compute inputs and Untranslated box."""

from typing import Annotated

from kiteboxes.boxes.declare import Category, Code, box
from kiteboxes.errors import KiteboxesError
from kiteboxes.operations.rows import require
from kiteboxes.state import Export, State


@box("Comment", Category.WORKFLOW)
def comment(comment: Annotated[str, Code(language="markdown")] = "") -> None:
    """A note on the canvas.

    Args:
        comment: The text of the note. It is shown as it is written.
    """


@box("Compute inputs", Category.WORKFLOW)
def compute_inputs(input: State) -> Export:
    """Computes all of its input when it is run, so that later boxes find the results ready."""
    return Export("the result cache", require(input.entities()))


@box("Untranslated box", Category.WORKFLOW, lynxkite=[])
def untranslated_box(
    input: State | None = None,
    two: State | None = None,
    three: State | None = None,
    four: State | None = None,
    five: State | None = None,
    six: State | None = None,
    seven: State | None = None,
    eight: State | None = None,
    nine: State | None = None,
    ten: State | None = None,
    *,
    reason: str = "It stands for a box that could not be translated. Replace it.",
    original: Annotated[str, Code(language="yaml")] = "",
) -> State:
    """Holds the place of a LynxKite box that could not be translated. It always fails.

    Wire other boxes in its place, or remove the cause and open the LynxKite file again.

    Args:
        reason: Why it could not be translated.
        original: The box as LynxKite wrote it, without passwords and salts.
    """
    raise KiteboxesError(reason)
