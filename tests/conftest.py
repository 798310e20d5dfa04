"""Fixtures. A test that takes `ws` runs on one partition, on several, and on a real cluster."""

import gc
import os
from pathlib import Path
from unittest import mock

import dask.config
import hypothesis
import pytest
from hypothesis.internal.conjecture import providers

import kiteboxes as kb
from kiteboxes.runtime import threads

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=15,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")
# Hypothesis also draws the constants of whatever source is imported, and has no setting for that.
mock.patch.object(providers, "is_local_module_file", return_value=False).start()

# Tests run side by side, so no process should spend the processor on watching or waiting.
os.environ.update(
    DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED="False",
    DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL="1s",
    DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL="5s",
    DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED="False",
    OMP_WAIT_POLICY="passive",
)
dask.config.refresh()

REFERENCE_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--one-engine", action="store_true", help="Skips all but the local engine.")


def pytest_configure(config):
    """Many tests drop rows on purpose. `pytest.warns` and a test's own filters still see it."""
    config.addinivalue_line("filterwarnings", "ignore::kiteboxes.DroppedRowsWarning")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("one_engine"):
        items[:] = [item for item in items if _is_local(item)]
    items[:] = [i for i in items if _engine(i) != "cluster" or "off_cluster" not in i.keywords]
    for item in items:
        if _engine(item) == "cluster" or "client" in item.fixturenames:
            item.add_marker(pytest.mark.on_cluster)
        # The browser tests are heavy. They share one server, and start first as the longest.
        if "browser" in item.path.parts:
            item.add_marker(pytest.mark.heavy)
            item.add_marker(pytest.mark.xdist_group("browser"))


def pytest_collection_finish():
    """Thousands of tests and all their imports would be scanned in each full collection."""
    gc.freeze()
    gc.set_threshold(20_000)


def _engine(item):
    return item.callspec.params.get("engine") if hasattr(item, "callspec") else None


def _is_local(item):
    return _engine(item) in (None, "local") and "client" not in item.fixturenames


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs everything, so there a skip is a failure. Only the reference data may lack."""
    report = yield
    if report.skipped and os.environ.get("KITEBOXES_NO_SKIPS"):
        reason = report.longrepr[-1]
        if "reference data" not in reason:
            report.outcome, report.longrepr = "failed", reason
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["KITEBOXES_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def reference_data():
    """Other people's data sets, which are not in the repository."""
    folder = Path(os.environ.get("KITEBOXES_REFERENCE_DATA", REFERENCE_DATA))
    if not folder.is_dir():
        pytest.skip("The reference data is absent. Set KITEBOXES_REFERENCE_DATA to its folder.")
    return folder


@pytest.fixture(scope="session")
def client():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


# The engines store nothing on disk, so that none is served what another has computed.
@pytest.fixture(scope="session")
def local_engine():
    return kb.Engine(disk_limit=0)


@pytest.fixture(scope="session")
def partitioned_engine():
    """On small inputs some of the five partitions are empty."""
    return kb.Engine(partitions=5, disk_limit=0)


@pytest.fixture(scope="session")
def cluster_engine(client):
    return kb.Engine(client, partitions=2, disk_limit=0)


@pytest.fixture(params=["local", "partitioned", "cluster"])
def engine(request, monkeypatch):
    if request.param == "partitioned":  # So that both of Polars' engines see every test's data.
        monkeypatch.setattr(threads, "is_large", lambda rows: rows > 0)
    return request.getfixturevalue(f"{request.param}_engine")


@pytest.fixture
def ws(engine):
    return kb.Workspace(engine=engine)


@pytest.fixture
def local_ws(local_engine):
    """For property-based tests, and for errors found in planning: the domain plays no part."""
    return kb.Workspace(engine=local_engine)


@pytest.fixture
def partitioned_ws(partitioned_engine):
    return kb.Workspace(engine=partitioned_engine)
