"""Optional dependencies."""

import importlib.util

from kiteboxes.errors import KiteboxesError


def require_extra(extra: str, *modules: str) -> None:
    """Says how to install the extra, unless its modules are there. It imports none of them."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise KiteboxesError(
                f"This needs {module}, which is not installed. It comes with the extra "
                f"{extra!r}: in the kiteboxes folder, run `pip install '.[{extra}]'`."
            )
