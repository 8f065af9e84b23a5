"""A real Dask cluster of worker processes, on loopback."""

import contextlib

import pytest


@contextlib.contextmanager
def local_client(workers):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    cluster = distributed.LocalCluster(n_workers=workers, **options)
    with cluster, cluster.get_client() as client:
        yield client
