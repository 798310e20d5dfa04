"""A notebook without a browser: cells that run in IPython, and a kernel that can restart."""

import contextlib
import io

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from kiteboxes.workspace import workspace


class Notebook:
    def __init__(self, shell):
        self.shell = shell
        self._builtin = set(shell.user_ns)

    def __getitem__(self, variable):
        return self.shell.user_ns[variable]

    def run(self, cell_id, code, fails=False):
        """Returns what the cell printed."""
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            result = self.shell.run_cell(code, cell_id=cell_id)
        assert result.success != fails, printed.getvalue()
        assert "Error in callback" not in printed.getvalue(), printed.getvalue()
        return printed.getvalue()

    def restart(self):
        for name in self.shell.user_ns.keys() - self._builtin:
            del self.shell.user_ns[name]
        while workspace._live:
            workspace._live.pop().saving.let_go()


@contextlib.contextmanager
def notebook():
    shell = InteractiveShell.instance(
        config=Config(
            {"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Minimal"}}
        )
    )
    opened = Notebook(shell)
    try:
        yield opened
    finally:
        opened.restart()
        shell.cleanup()
        shell.restore_sys_module_state()
        InteractiveShell.clear_instance()
