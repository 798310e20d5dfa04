"""The box that computes whatever is wired to it."""

from kiteboxes.boxes.declare import Category, box
from kiteboxes.operations.columnwise import require
from kiteboxes.state import Export, State


@box("Compute inputs", Category.WORKFLOW)
def compute_inputs(input: State) -> Export:
    """Computes all of its input when it is run, so that later boxes find the results ready."""
    return Export("the result cache", require(input.entities()))
