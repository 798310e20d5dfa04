"""Boxes that make a workspace reusable: its parameters, its plugs as a custom box, its wizard."""

from typing import Annotated, Literal

from kiteboxes.boxes.declare import Category, Choice, Context, File, Inputs, Name, SharedHelp, box
from kiteboxes.boxes.declare.kinds import Many, Options, Text
from kiteboxes.errors import KiteboxesError
from kiteboxes.state import State

AttributeSort = Literal["vertex attribute", "edge attribute", "column", "segmentation"]
ParameterName = Annotated[str, SharedHelp("The parameter's name."), Text(empty=False)]
Help = Annotated[str, SharedHelp("A sentence that explains the parameter to whoever sets it.")]
VALUE = SharedHelp("The value, unless a custom box, a wizard or the command line gives another.")


def _listed_options(inputs: Inputs) -> Options:
    return dict.fromkeys(Many(Text()).check(inputs.values.get("options") or [], inputs))


@box("Text parameter", Category.INTERFACE, lynxkite=["Anchor"])
def text_parameter(
    *, name: ParameterName, value: Annotated[str, VALUE] = "", help: Help = ""
) -> None:
    """A workspace parameter. Any box's parameter can refer to it as `$name`.

    It is also a parameter of the workspace as a custom box, in a wizard and on the command line.
    """


@box("Number parameter", Category.INTERFACE, lynxkite=[])
def number_parameter(
    *, name: ParameterName, value: Annotated[float, VALUE] = 0, help: Help = ""
) -> None:
    """A workspace parameter that is a number. See Text parameter."""


@box("Checkbox parameter", Category.INTERFACE, lynxkite=[])
def checkbox_parameter(
    *, name: ParameterName, value: Annotated[bool, VALUE] = False, help: Help = ""
) -> None:
    """A workspace parameter that is true or false. See Text parameter."""


@box("File parameter", Category.INTERFACE, lynxkite=[])
def file_parameter(
    *, name: ParameterName, value: Annotated[str, VALUE, File()], help: Help = ""
) -> None:
    """A workspace parameter that is a path or URL. See Text parameter."""


@box("Choice parameter", Category.INTERFACE, lynxkite=[])
def choice_parameter(
    *,
    name: ParameterName,
    options: list[str],
    value: Annotated[str, VALUE, Choice("option", _listed_options)],
    help: Help = "",
) -> None:
    """A workspace parameter that is one of some options. See Text parameter.

    Args:
        options: The values to choose from.
    """


@box("Attribute parameter", Category.INTERFACE, lynxkite=[])
def attribute_parameter(
    *,
    name: ParameterName,
    picks: AttributeSort = "vertex attribute",
    value: Annotated[str, VALUE, Text(empty=False)],
    help: Help = "",
) -> None:
    """A workspace parameter that names something in the first input of a custom box.

    Args:
        picks: The kind of name that the custom box's form offers.
    """


@box("Box input", Category.INTERFACE, lynxkite=["Input"])
def box_input(
    context: Context, *, name: Name = "input", takes: Literal["graph", "table", "any"] = "any"
) -> State:
    """An input plug of this workspace when it is used as a custom box.

    Args:
        name: The plug's name.
        takes: The kind of output that can be wired to the plug.
    """
    if name not in context.scope.inputs:
        raise KiteboxesError(
            "This has a value only inside a custom box. Use the workspace as one, and dive into it."
        )
    return context.scope.inputs[name]


@box("Box output", Category.INTERFACE, lynxkite=["Output"])
def box_output(result: State, *, name: Name = "output") -> None:
    """An output plug of this workspace when it is used as a custom box.

    Args:
        name: The plug's name.
    """


@box("Wizard step", Category.INTERFACE, lynxkite=[])
def wizard_step(
    show: State | None = None,
    *,
    number: int = 1,
    title: Name,
    description: str = "",
    ask: list[str] = [],
) -> None:
    """One page of the workspace's wizard. It shows the output that is wired to it, if any.

    Visitors upload the files that it asks for, and download a table or an export that it shows.

    Args:
        number: Steps are ordered by this. Those with equal numbers come in the order in which they
            were added.
        title: The page's heading.
        description: Text below the heading.
        ask: The fields on the page: names of workspace parameters, or `box_id.parameter`.
    """
