"""The usual workers: threads for compiled cells, and processes for long ones in plain Python."""

import signal
from concurrent.futures import Future
from typing import Any

from sims.engine.blocks import Block
from sims.engine.cells import RunningCell
from sims.engine.payloads import users_code_by_value
from sims.engine.remote import RemoteWorkers
from sims.engine.schedule import Task
from sims.engine.workers import Outcome, Workers
from sims.errors import RegretlabError

LONG = 5.0  # seconds of plain runs, done or to come in a cell. Starting processes takes about 2


def process_pool(size: int) -> Any:
    """Processes that leave Ctrl-C to this one, and that end by themselves if it is killed."""
    import loky

    ignore_ctrl_c = signal.SIGINT, signal.SIG_IGN
    # With its usual limit, loky takes compiled code for a leak, and warns.
    settings = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}
    return loky.ProcessPoolExecutor(
        size, timeout=30, initializer=signal.signal, initargs=ignore_ctrl_c, env=settings
    )


class LocalWorkers(RemoteWorkers):
    """Whatever goes wrong in a process, the runs are played here, as if there were none."""

    block_seconds, is_local = Workers.block_seconds, True

    def __init__(self, jobs: int) -> None:
        super().__init__(None, jobs, [])
        self._is_sent: dict[RunningCell, bool] = {}
        self._plain_seconds: dict[RunningCell, float] = {}
        self._sent: set[Task] = set()

    def close(self) -> None:
        super().close()
        if self._remote is not None:
            self._remote.shutdown(wait=True, kill_workers=True)

    def capacity(self) -> int:
        return self.jobs

    def spreads(self, cell: RunningCell) -> bool:
        return cell.compiled or self._is_sent.get(cell, False)

    def start(self, task: Task) -> None:
        if self._should_send(task.cell):
            self._sent.add(task)
            super().start(task)
        else:
            Workers.start(self, task)

    def outcome(self, task: Task, future: "Future[Any]") -> Outcome | None:
        if task not in self._sent:
            return Workers.outcome(self, task, future)
        self._sent.remove(task)
        outcome = super().outcome(task, future)
        if isinstance(outcome, Block | None) or not task.is_wanted:
            return outcome
        self._is_sent[task.cell] = False
        self.start(task)
        return None

    def _should_send(self, cell: RunningCell) -> bool:
        may_be = self.jobs > 1 and cell.may_run_plainly and not cell.compiled and cell.timed_runs
        if may_be and cell not in self._is_sent:
            to_come = cell.seconds / cell.timed_runs * (cell.target - cell.timed_runs)
            self._plain_seconds[cell] = cell.seconds
            if (
                to_come + sum(self._plain_seconds.values()) > LONG
                and cell.target > cell.timed_runs + 1
            ):
                self._is_sent[cell] = cell.simulator.can_be_sent and self._is_packed(cell)
        return self._is_sent.get(cell, False)

    def _is_packed(self, cell: RunningCell) -> bool:
        try:
            with users_code_by_value():
                self._pack(cell)
            self._remote = self._remote or process_pool(self.jobs)
        except (RegretlabError, OSError, NotImplementedError):
            return False
        return True
