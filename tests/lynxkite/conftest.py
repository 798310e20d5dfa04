import functools

import pytest

from tests.lynxkite.writing import opened


@pytest.fixture
def lynxkite(tmp_path, local_engine):
    """Opens a list of LynxKite's boxes."""
    return functools.partial(opened, tmp_path, local_engine)
