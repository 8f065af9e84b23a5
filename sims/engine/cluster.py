"""Workers of a Dask cluster, which may come and go. Each gets the parcels once, as it joins."""

import contextlib
import time
from typing import Any

from distributed import Client, WorkerPlugin

from sims.engine.cells import Cell
from sims.engine.parcels import SHELVES, Parcels, Shelf
from sims.engine.remote import RemoteWorkers

_CENSUS_SECONDS = 2.0


class _Delivery(WorkerPlugin):
    def __init__(self, study: str, parcels: Parcels) -> None:
        self.study, self.parcels = study, parcels

    def setup(self, worker: Any) -> None:
        SHELVES.setdefault(self.study, Shelf()).parcels.update(self.parcels)

    def teardown(self, worker: Any) -> None:
        SHELVES.pop(self.study, None)


class ClusterWorkers(RemoteWorkers):
    """Takes a Client, or the executor that ``Client.get_executor`` gives."""

    def __init__(self, given: Any, jobs: int | None, cells: list[Cell]) -> None:
        is_client = isinstance(given, Client)
        self._client = given if is_client else given._client
        super().__init__(given.get_executor(pure=False) if is_client else given, jobs, cells)
        self._given_jobs, self._census_due = jobs, 0.0
        self._plugin = f"regretlab-{self.study}"
        self._client.register_plugin(_Delivery(self.study, self.shelf.parcels), self._plugin)

    def close(self) -> None:
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # the cluster may be gone
            self._client.unregister_worker_plugin(self._plugin)
        super().close()

    def lanes(self) -> int:
        if self._given_jobs is None and time.monotonic() >= self._census_due:
            self._census_due = time.monotonic() + _CENSUS_SECONDS
            with contextlib.suppress(OSError, RuntimeError):  # the tasks will report it
                self.jobs = max(sum(self._client.nthreads().values()), 1)
        return super().lanes()
