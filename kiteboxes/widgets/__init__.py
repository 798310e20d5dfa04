"""The editor, forms, inspectors and views. All rules are here; the front end only draws."""

from kiteboxes.widgets.browser import Browser
from kiteboxes.widgets.editor import Editor
from kiteboxes.widgets.panel import OutputPanel
from kiteboxes.widgets.showing import show
from kiteboxes.widgets.wizard import Wizard

__all__ = ["Browser", "Editor", "OutputPanel", "Wizard", "show"]
