"""Dask belongs to the user: its scheduler, configuration and callbacks stay as they were."""

import copy
import warnings

import dask.callbacks
import dask.config
import polars as pl
import pytest
from distributed import stealing

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.metagraph import Table
from kiteboxes.runtime import sizes


def settings(dask_scheduler):
    """The tests' scheduler shares this process, and all tests. So look for traces of us too."""
    plugins = [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
    assert not [name for name in plugins if "kiteboxes" in name.lower()]
    assert stealing.fast_tasks <= {*dask.config.get("distributed.scheduler.default-task-durations")}
    return plugins, copy.deepcopy(dask.config.config)


def test_a_cluster_keeps_its_settings_also_while_a_graph_is_sent(client, monkeypatch):
    before, during, get = client.run_on_scheduler(settings), [], client.get

    def look_and_get(*args, **kwargs):
        during.append(dask.config.config == before[1])
        return get(*args, **kwargs)

    monkeypatch.setattr(client, "get", look_and_get)
    ws = kb.Workspace(engine=kb.Engine(client, partitions=2, disk_limit=0))
    ws.create_example_graph().compute_pagerank(iterations=2).compute()
    assert set(during) == {True}
    assert client.run_on_scheduler(settings) == before


def test_workers_know_the_size_of_a_column(cluster_engine, client):
    numbers = ops.row_numbers(ops.new_rows(100_002))
    keys = [part.held.key for part in cluster_engine.compute([numbers])[numbers].value]
    assert sum(client.nbytes(keys, summary=False).values()) == 8 * 100_002


@pytest.mark.filterwarnings("error:Sending large graph")
def test_only_our_own_large_graphs_are_spared_dasks_advice(cluster_engine, client):
    filters = list(warnings.filters)
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": 1}):
        assert cluster_engine.value(ops.literal(987_654, pl.Int64)) == 987_654
        assert warnings.filters == filters
        with pytest.raises(UserWarning, match="large graph"):
            client.submit(abs, -1)


def test_the_users_callbacks_see_none_of_our_tasks(monkeypatch):
    monkeypatch.setenv(sizes.VARIABLE, "0")
    numbers, seen = ops.row_numbers(ops.new_rows(6)), []
    with dask.callbacks.Callback(start=seen.append):
        found = kb.Engine(partitions=3, disk_limit=0).frame(Table.of(x=numbers))
    assert (found["x"].to_list(), seen) == ([0, 1, 2, 3, 4, 5], [])
