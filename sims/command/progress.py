"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import contextlib
import datetime
import sys
import time
from collections.abc import Callable, Iterator

from sims.command.terminal import warn
from sims.engine.progress import Progress

Show = Callable[[Progress], None]


@contextlib.contextmanager
def showing_progress(may_redraw: bool) -> Iterator[Show]:
    if not (may_redraw and sys.stderr.isatty()):
        yield _Log()
        return
    from rich import console, progress

    text = progress.TextColumn("{task.description}", markup=False)
    screen = console.Console(stderr=True)
    with progress.Progress(progress.BarColumn(20), text, console=screen, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda now: bar.update(task, completed=now.fraction, description=_status(now))


class _Log:
    """Prints the first news and the first estimate at once, then ever more seldom."""

    def __init__(self) -> None:
        self._due, self._gap, self._has_estimate = 0.0, 2.0, False
        self._last = ""

    def __call__(self, now: Progress) -> None:
        is_first_estimate = now.seconds_left is not None and not self._has_estimate
        is_due = is_first_estimate or now.cells_done == now.cells or time.monotonic() >= self._due
        if is_due and (status := _status(now)) != self._last:
            warn(status)
            self._last = status
            self._has_estimate |= is_first_estimate
            self._due, self._gap = time.monotonic() + self._gap, min(self._gap * 1.5, 300)


def _status(now: Progress) -> str:
    parts = [f"{int(now.fraction * 100)}%", f"{now.cells_done:,} of {now.cells:,} cells"]
    if now.seconds_left:
        days, seconds = divmod(round(now.seconds_left + 0.5), 86_400)
        parts.append(f"about {f'{days:,} d ' * bool(days)}{datetime.timedelta(0, seconds)} left")
    if now.compiling:
        parts.append("compiling")
    return ", ".join(parts)
