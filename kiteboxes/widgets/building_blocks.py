"""What all our widgets are made of."""

import functools
import html
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import anywidget
import ipywidgets
import traitlets

from kiteboxes.errors import KiteboxesError, describe

W = TypeVar("W", bound=ipywidgets.DOMWidget)


@functools.cache
def asset(name: str) -> str:
    path = Path(__file__).parent / "static" / name
    if not path.exists():
        raise KiteboxesError(f"{path} was not built. Install kiteboxes again with pip.")
    return path.read_text("utf-8")


class Drawn(anywidget.AnyWidget):
    """Drawn by the front-end module `module`. Its message `x` calls the method `on_x`."""

    module: str

    own_id = traitlets.Unicode().tag(sync=True)
    """The `model_id`, which anywidget does not tell a module."""

    def __init__(self, **traits: Any) -> None:
        self._esm = asset(f"{self.module}.js")
        own_id = uuid.uuid4().hex
        super().__init__(model_id=own_id, own_id=own_id, **traits)
        self.on_msg(self._receive)

    def _receive(self, _: object, message: dict[str, Any], buffers: list[Any]) -> None:
        handler = getattr(self, f"on_{message.pop('type')}")
        try:
            handler(*buffers, **message)
        except Exception as error:  # Nobody would see a traceback from a message handler.
            self.say(describe(error))

    def say(self, text: str) -> None:
        """Shows a passing notice."""
        self.send({"type": "notice", "text": text})


class Theme(Drawn):
    """Carries the style sheet, and keeps keys pressed around it from reaching Jupyter."""

    module = "theme"
    _css = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(_css=asset("theme.css"))
        self.add_class("kb-theme")


def styled(widget: W, *classes: str) -> W:
    with widget.hold_sync():
        for name in _prefixed(classes):
            widget.add_class(name)
    return widget


def _prefixed(classes: Iterable[str]) -> list[str]:
    return [f"kb-{name}" for name in classes]


def set_class(widget: ipywidgets.DOMWidget, name: str, on: bool) -> None:
    """The class `hidden` hides a widget. Taking it out of its box would redraw those after it."""
    (widget.add_class if on else widget.remove_class)(f"kb-{name}")


def markup(text: str) -> str:
    """HTML that shows the text as it is, but for `code` in backticks."""
    pieces = html.escape(text).split("`")
    return "".join(f"<code>{p}</code>" if i % 2 else p for i, p in enumerate(pieces))


def text(content: str, *classes: str) -> ipywidgets.HTML:
    return ipywidgets.HTML(html.escape(content), _dom_classes=_prefixed(classes))


def button(
    label: str, action: Callable[[], object], *classes: str, tooltip: str = ""
) -> ipywidgets.Button:
    made = styled(
        ipywidgets.Button(description=label, tooltip=tooltip or label), "button", *classes
    )
    made.on_click(lambda _: action())
    return made


def column(children: Iterable[ipywidgets.Widget], *classes: str) -> ipywidgets.VBox:
    return ipywidgets.VBox(list(children), _dom_classes=_prefixed(classes))


def row(children: Iterable[ipywidgets.Widget], *classes: str) -> ipywidgets.HBox:
    return ipywidgets.HBox(list(children), _dom_classes=_prefixed(classes))


def set_children(box: ipywidgets.Box, children: Iterable[ipywidgets.Widget]) -> None:
    """Replaces the children, and closes those that are no longer there."""
    old, box.children = box.children, tuple(children)
    for child in old:
        if child not in box.children:
            close_tree(child)


def close_tree(widget: ipywidgets.Widget) -> None:
    """Closes a widget and those that it holds. ipywidgets would keep them all alive."""
    held = [getattr(widget, name, None) for name in ("layout", "style", "graph")]
    children = getattr(widget, "children", ())
    widget.close()
    for part in [*children, *held]:
        if isinstance(part, ipywidgets.Widget):
            close_tree(part)
