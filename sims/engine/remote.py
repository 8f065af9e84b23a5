"""Workers behind any ``concurrent.futures.Executor``.

An executor cannot address one worker, so a task goes out bare, and a worker that lacks payloads
says which. The task is then sent again with them.
"""

import contextlib
import uuid
from concurrent.futures import Future
from typing import Any

from sims.engine import limits
from sims.engine.cells import RunningCell
from sims.engine.payloads import (
    STUDY_CACHES,
    BlockRequest,
    Packer,
    answer_request,
    users_code_by_value,
    versions,
)
from sims.engine.schedule import Task
from sims.engine.workers import Outcome, Workers
from sims.errors import RegretlabError
from sims.plugins.error_lines import blamed_on


class RemoteWorkers(Workers):
    block_seconds = 2.0
    is_local = False

    def __init__(self, executor: Any, jobs: int | None, cells: list[RunningCell]) -> None:
        super().__init__(jobs or getattr(executor, "_max_workers", limits.usable_cores()))
        self._remote, self.study = executor, uuid.uuid4().hex
        self._needs: dict[int, tuple[str, ...]] = {}
        self._asked: dict[Task, list[str]] = {}
        self._packer = Packer()
        self.cache = STUDY_CACHES[self.study] = self._packer.cache
        with users_code_by_value() if cells else contextlib.nullcontext():
            for cell in cells:
                try:
                    self._pack(cell)
                except RegretlabError as error:
                    cell.fail(error)

    def _pack(self, cell: RunningCell) -> None:
        with blamed_on(f"{cell.name} cannot be sent to the workers"):
            self._needs[id(cell.match)] = self._packer.pack(cell.match)

    def close(self) -> None:
        STUDY_CACHES.pop(self.study, None)

    def capacity(self) -> int:
        return 2 * self.jobs  # each worker has its next task at hand

    def start(self, task: Task) -> None:
        cell = task.cell
        needs = self._needs[id(cell.match)]
        request = BlockRequest(
            self.study, needs, cell.name, versions(), cell.job[1:], task.first, task.last
        )
        sent = {name: self.cache.payloads[name] for name in self._asked.get(task, ())}
        try:
            future = self._remote.submit(answer_request, request, sent)
        except RuntimeError as error:  # it is broken or shut down
            future = Future()
            future.set_exception(error)
        self.watch(task, future)

    def outcome(self, task: Task, future: "Future[Any]") -> Outcome | None:
        asked = self._asked.pop(task, [])
        if future.cancelled() and not task.is_wanted:
            return RegretlabError("stopped")
        try:
            answer: Outcome | list[str] = future.result()
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            return RegretlabError(f"{task.cell.name}: the executor lost its runs: {reason}")
        if not isinstance(answer, list):
            return answer
        if not task.is_wanted:
            return RegretlabError("stopped")
        self._asked[task] = asked + answer
        self.start(task)
        return None
