"""Tell a caller how far a study has come, even from the middle of one long run."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sims.engine.blocks import STARTED_NS, STEPS_DONE
from sims.engine.cells import RunningCell
from sims.engine.schedule import Schedule
from sims.engine.workers import Workers

_INTERVAL = 0.1


@dataclass(frozen=True)
class Progress:
    """What ``sims.run`` passes to its ``progress`` function."""

    fraction: float  # of the estimated time, so it can fall back when the estimate rises
    seconds_left: float | None  # of simulating; None until the first steps are timed
    cells_done: int
    cells: int
    compiling: str | None  # the label of a policy that is being compiled


@contextlib.contextmanager
def reporting(
    report: Callable[[Progress], object] | None, schedule: Schedule, workers: Workers
) -> Iterator[None]:
    """Call ``report`` at the start, at the end, and from a thread of its own between them."""
    if report is None:
        yield
        return
    is_over = threading.Event()

    def keep_reporting() -> None:
        interval = _INTERVAL + len(schedule.cells) * 1e-4  # measuring takes time for each cell
        while not is_over.wait(interval):
            report(_measure(schedule, workers))

    report(_measure(schedule, workers))
    reporter = threading.Thread(target=keep_reporting, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        is_over.set()
        reporter.join()
    report(_measure(schedule, workers))


def _measure(schedule: Schedule, workers: Workers) -> Progress:
    cells, now, compiling = schedule.cells, time.perf_counter_ns(), None
    runs: dict[RunningCell, float] = {cell: cell.timed_runs for cell in cells}
    seconds = {cell: cell.seconds for cell in cells}
    for task in list(workers.running):
        if steps := int(task.signals[STEPS_DONE]):
            runs[task.cell] += steps / task.cell.match.horizon
            seconds[task.cell] += (now - int(task.signals[STARTED_NS])) / 1e9
        elif workers.is_local and task.cell.compiled and not task.signals[STARTED_NS]:
            compiling = task.cell.policy.label
    unfinished = [cell for cell in cells if not cell.is_over]
    if not unfinished:
        return Progress(1.0, 0.0, len(cells), len(cells), None)
    spent, all_steps = sum(seconds.values()), sum(runs[c] * c.match.horizon for c in cells)
    if not spent or not all_steps:
        return Progress(0.0, None, len(cells) - len(unfinished), len(cells), compiling)
    left = 0.0
    for cell in unfinished:
        each = seconds[cell] / runs[cell] if runs[cell] else schedule.run_seconds(cell)
        left += max(cell.target - runs[cell], 0) * (each or spent / all_steps * cell.match.horizon)
    is_serial = not any(map(workers.spreads, unfinished))
    at_once = min(workers.jobs, sum(cell.target - cell.timed_runs for cell in unfinished))
    wait = left if is_serial else left / max(at_once, 1)
    return Progress(
        spent / (spent + left), wait, len(cells) - len(unfinished), len(cells), compiling
    )
