import os
import shutil
from importlib.resources import files
from pathlib import Path

import pytest

from tests.browser.jupyter import CHROMIUM, jupyter_in


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium was not found. Install it, or set KITEBOXES_CHROMIUM to its path.")
    folder = tmp_path_factory.mktemp("notebooks")
    for name in ("airports.csv", "routes.csv.gz"):
        shutil.copy(files("bokeh_sampledata") / "_data" / name, folder)
    with jupyter_in(folder) as running:
        yield running


@pytest.fixture
def jupyter(server, request):
    """Set KITEBOXES_SCREENSHOTS to a folder to get a picture of each page as its test left it."""
    server.errors.clear()
    yield server
    if folder := os.environ.get("KITEBOXES_SCREENSHOTS"):
        for i, context in enumerate(server.browser.contexts):
            context.pages[0].screenshot(path=Path(folder, f"{request.node.originalname}-{i}.png"))
    server.close_notebooks()
    assert server.errors == []
