"""The box that puts a note on the canvas."""

from typing import Annotated

from kiteboxes.boxes.declare import Category, Code, box


@box("Comment", Category.WORKFLOW)
def comment(comment: Annotated[str, Code(language="markdown")] = "") -> None:
    """A note on the canvas.

    Args:
        comment: The text of the note. It is shown as it is written.
    """
