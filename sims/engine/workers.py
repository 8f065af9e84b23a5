"""Keep workers busy with a schedule's tasks. These workers are this process's threads."""

import functools
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from sims.components import Ints
from sims.engine.blocks import STOP, Block, Simulator
from sims.engine.cells import RunningCell
from sims.engine.schedule import Schedule, Task
from sims.errors import RegretlabError
from sims.plugins.error_lines import blamed_on

Outcome = Block | RegretlabError


class Workers:
    """Threads, which compiled code leaves free to run together."""

    block_seconds = 0.25
    is_local = True

    def __init__(self, jobs: int, executor: Executor | None = None) -> None:
        self.jobs, self._executor = jobs, executor
        self.running: dict[Task, Future[Outcome]] = {}

    def capacity(self) -> int:
        """How many tasks to keep under way."""
        return self.jobs

    def spreads(self, cell: RunningCell) -> bool:
        """Whether several of the cell's runs go on at once."""
        return cell.compiled or not self.is_local

    def complete(self, schedule: Schedule) -> None:
        """Run every task. On any way out, Ctrl-C included, those still running are stopped."""
        self._done: queue.SimpleQueue[Task] = queue.SimpleQueue()
        try:
            # In a call of its own: Python 3.11 can raise Ctrl-C past a try that holds a loop.
            self._keep_busy(schedule)
        finally:
            self._stop(list(self.running))

    def _keep_busy(self, schedule: Schedule) -> None:
        while True:
            while len(self.running) < self.capacity() and (task := schedule.take(self.capacity())):
                self.running[task] = Future()  # so that it can be stopped from its first moment
                self.start(task)
            if not self.running:
                return
            try:
                task = self._done.get(timeout=0.1)  # an endless wait can miss Ctrl-C
            except queue.Empty:
                continue
            if (outcome := self.outcome(task, self.running.pop(task))) is not None:
                schedule.finish(task, outcome)
            self._stop([each for each in self.running if not each.is_wanted])

    def start(self, task: Task) -> None:
        cell = task.cell
        work = functools.partial(
            attempt, cell.name, cell.simulator, task.first, task.last, task.signals
        )
        if cell.compiled or self._executor:
            self.watch(task, (self._executor or _threads()).submit(work))
        else:  # in the caller's thread, where a debugger is
            future: Future[Outcome] = Future()
            self.watch(task, future)
            future.set_result(work())

    def watch(self, task: Task, future: "Future[Outcome]") -> None:
        self.running[task], done = future, self._done
        future.add_done_callback(lambda _: done.put(task))

    def outcome(self, task: Task, future: "Future[Outcome]") -> Outcome | None:
        """What a finished task gave, or None if there is nothing to record."""
        return future.result() if task.is_wanted else RegretlabError("stopped")

    def _stop(self, tasks: list[Task]) -> None:
        for task in tasks:
            task.signals[STOP] = 1
            self.running[task].cancel()


def attempt(name: str, simulator: Simulator, first: int, last: int, signals: Ints) -> Outcome:
    try:
        with blamed_on(name):
            return simulator.simulate(first, last, signals)
    except RegretlabError as error:
        return error


class _Threads(Executor):
    """Kept between studies, since a new thread costs more than a short one. It grows on demand.

    Python waits at exit for a ThreadPoolExecutor, even if a plug-in keeps it busy for ever.
    """

    def __init__(self) -> None:
        self._work: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Future[Any]":
        future: Future[Any] = Future()
        self._work.put((future, functools.partial(work, *args, **kwargs)))
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="regretlab", daemon=True).start()
        return future

    def _serve(self) -> None:
        while True:
            self._do(*self._work.get())

    def _do(self, future: "Future[Any]", work: Callable[[], Any]) -> None:
        settle: Callable[[], None] = lambda: None  # noqa: E731
        if future.set_running_or_notify_cancel():
            try:
                settle = functools.partial(future.set_result, work())
            except BaseException as error:
                settle = functools.partial(future.set_exception, error)
        self._idle.release()  # first, so that the next task finds this thread free
        settle()


_threads = functools.cache(_Threads)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.cache_clear)
