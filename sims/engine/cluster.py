"""Workers of a Dask cluster, which may come and go. Each gets the payloads once, as it joins."""

import contextlib
import math
import time
from typing import Any

from distributed import Client, WorkerPlugin

from sims.engine.cells import RunningCell
from sims.engine.payloads import STUDY_CACHES, Payloads, StudyCache
from sims.engine.remote import RemoteWorkers
from sims.errors import RegretlabError

_POLL_SECONDS = 2.0
_LONGEST_WAIT = 600.0


class _PayloadPlugin(WorkerPlugin):
    def __init__(self, study: str, payloads: Payloads) -> None:
        self.study, self.payloads = study, payloads

    def setup(self, worker: Any) -> None:
        STUDY_CACHES.setdefault(self.study, StudyCache()).payloads.update(self.payloads)

    def teardown(self, worker: Any) -> None:
        STUDY_CACHES.pop(self.study, None)


class ClusterWorkers(RemoteWorkers):
    """Takes a Client, or the executor that ``Client.get_executor`` gives."""

    def __init__(self, given: Any, jobs: int | None, cells: list[RunningCell]) -> None:
        is_client = isinstance(given, Client)
        self._client = given if is_client else given._client
        super().__init__(given.get_executor(pure=False) if is_client else given, jobs, cells)
        self._given_jobs, self._next_poll = jobs, 0.0
        self._last_seen: float | None = None  # when it last had a worker
        self._plugin = f"regretlab-{self.study}"
        self._client.register_plugin(_PayloadPlugin(self.study, self.cache.payloads), self._plugin)

    def close(self) -> None:
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # the cluster may be gone
            self._client.unregister_worker_plugin(self._plugin)
        super().close()

    def capacity(self) -> int:
        if (now := time.monotonic()) >= self._next_poll:
            self._next_poll = now + _POLL_SECONDS
            with contextlib.suppress(OSError, RuntimeError):  # the tasks will report it
                threads = sum(self._client.nthreads().values())
                self.jobs = self._given_jobs or max(threads, 1)
                self._last_seen = now if threads else self._last_seen
            if self._last_seen is not None and now - self._last_seen > self._patience():
                raise RegretlabError(
                    f"The cluster has had no workers for {now - self._last_seen:.0f} s; their jobs "
                    "may have reached a time limit. Start more and run the study again: with a "
                    "store, it carries on from the runs that are kept."
                )
        return super().capacity()

    def _patience(self) -> float:
        """How long to wait for workers once all have left."""
        cluster = self._client.cluster
        if getattr(cluster, "_adaptive", None):  # it asks for new ones, which may queue for hours
            return math.inf
        is_spent = cluster is not None and not getattr(cluster, "workers", True)
        return _POLL_SECONDS if is_spent else _LONGEST_WAIT
