"""A real Jupyter server on loopback, and Chromium pages on its notebooks."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

from tests.waiting import PATIENCE, until

CHROMIUM = os.environ.get("KITEBOXES_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
PATIENCE_MS = 1000 * PATIENCE
_LOADING_MS = 90_000
_FIRST_CELL = "[...jupyterapp.shell.currentWidget.model.cells].find(cell => cell.type === 'code')"
_SETTINGS = {
    "@jupyterlab/apputils-extension/themes": {"adaptive-theme": True},
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"scrollPastEnd": False},
}
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=PATIENCE_MS)


class Jupyter:
    def __init__(self, folder, url, token, browser):
        self.folder, self.url, self.token, self.browser = folder, url, token, browser
        self.errors = []
        """Uncaught exceptions and console errors that came from widget code."""

    def open(
        self, cells, name=None, app="lab/tree", height=1100, scale=1, width=1360, theme="light"
    ):
        """Writes a notebook of these code cells, opens it, and runs it. `theme` may be "dark"."""
        name = name or f"{secrets.token_hex(4)}.ipynb"
        if cells:
            notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(notebook, self.folder / name)
        context = self.browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme=theme,
            device_scale_factor=scale,
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(max(PATIENCE_MS, _LOADING_MS))
        page = context.new_page()
        page.on("pageerror", lambda e: self._note(e.stack or "", e.message))
        page.on("console", lambda m: m.type == "error" and self._note(m.location["url"], m.text))
        app = app.replace("lab/", f"lab/workspaces/{secrets.token_hex(4)}/")
        look = f"&theme={theme}" if app.startswith("voila") else ""
        page.goto(f"{self.url}/{app}/{name}?token={self.token}{look}")
        if not app.startswith("voila"):
            if app.startswith("lab"):
                page.wait_for_selector(".jp-Notebook .jp-Cell")
                page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
            run_all(page)
            page.wait_for_function(f"{_FIRST_CELL}.executionCount")
        context.set_default_timeout(PATIENCE_MS)
        return page

    def _note(self, place, message):
        # anywidget also says this of a widget that was closed before its code had loaded. An open
        # widget that it is said of gets no updates, which its test notices.
        if message == "[anywidget] Failed to initialize model.":
            return
        if any(ours in place + message for ours in ("blob:", "anywidget", "cytoscape")):
            self.errors.append(message)

    def close_notebooks(self):
        for context in self.browser.contexts:
            context.close()
        for kernel in json.load(self._request("api/kernels")):
            self._request(f"api/kernels/{kernel['id']}", "DELETE")

    def _request(self, path, method="GET"):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(f"{self.url}/{path}", headers=headers, method=method)
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)

    def is_up(self):
        with contextlib.suppress(OSError):
            return self._request("api/status")


def run_all(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    command(page, "notebook:run-all-cells")


def restart_kernel(page):
    """Leaves the outputs on the screen, and runs nothing."""
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")


def set_theme(page, theme):
    """Switches an open page to "dark" or "light"."""
    page.emulate_media(color_scheme=theme)
    expect(page.locator("body")).to_have_attribute(
        "data-jp-theme-light", json.dumps(theme == "light")
    )


def command(page, name, **arguments):
    page.evaluate(
        "([name, args]) => void jupyterapp.commands.execute(name, args)", [name, arguments]
    )


@contextlib.contextmanager
def jupyter_in(folder: Path, *settings: str):
    """Serves `folder` with settings of its own, so that the user's are neither read nor changed."""
    home = folder / ".jupyter"
    for plugin, values in _SETTINGS.items():
        file = home / "settings" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(home),
        "JUPYTER_DATA_DIR": str(home),
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "IPYTHONDIR": str(home / "ipython"),
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--port-retries=0"),
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
    ]
    with open(home / "server.log", "w") as log, sync_playwright() as playwright:
        arguments = [sys.executable, "-m", "jupyterlab", *options, *settings]
        server = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=log, stderr=log)
        try:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
            jupyter = Jupyter(folder, f"http://127.0.0.1:{port}", token, browser)
            until(jupyter.is_up, 120)
            yield jupyter
        finally:
            server.terminate()
            server.wait()
