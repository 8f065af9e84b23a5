"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import contextlib
import datetime
import math
import sys
import time
from collections.abc import Callable, Iterator

from sims.command.terminal import printable, warn
from sims.compiling.watchers import WATCHERS
from sims.engine.progress import Progress

Show = Callable[[Progress], None]

_LONG_WAIT = 60.0  # seconds


@contextlib.contextmanager
def showing_progress(may_redraw: bool) -> Iterator[Show]:
    WATCHERS.clear()  # this says what is being compiled
    if not (may_redraw and sys.stderr.isatty()):
        yield _Log()
        return
    from rich import console, progress

    text = progress.TextColumn("{task.description}", markup=False)
    screen = console.Console(stderr=True)
    with progress.Progress(progress.BarColumn(20), text, console=screen, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda now: bar.update(
            task, completed=now.fraction, description=printable(_status(now))
        )


class _Log:
    """Prints at the start, then ever more seldom; and at once for compiling or a long wait."""

    def __init__(self) -> None:
        self._due, self._gap = 0.0, 10.0
        self._announced = 0.0  # the longest wait that a line has given
        self._compiling_since: float | None = None
        self._has_told_of_compiling = False
        self._alarmed_at: float | None = None

    def __call__(self, now: Progress) -> None:
        clock, left = time.monotonic(), now.seconds_left or 0.0
        if left < max(_LONG_WAIT, 3 * self._announced):
            self._alarmed_at = None
        elif self._alarmed_at is None:
            self._alarmed_at = clock
        # A first short run is timed badly, so an estimate must last a moment to be news.
        is_news = self._alarmed_at is not None and clock >= self._alarmed_at + 0.5
        self._compiling_since = (self._compiling_since or clock) if now.compiling else None
        if clock > (self._compiling_since or clock) + 1 and not self._has_told_of_compiling:
            is_news = self._has_told_of_compiling = True
        if is_news or (clock >= self._due and now.cells_done < now.cells):
            warn(_status(now))
            self._announced = max(self._announced, left)
            self._due, self._gap = clock + self._gap, min(self._gap * 1.5, 300)


def _status(now: Progress) -> str:
    parts = [f"{now.cells_done:,} of {now.cells:,} cells"]
    # Estimates leave out compiling, so while that goes on only a long one means anything.
    if now.seconds_left and (not now.compiling or now.seconds_left >= _LONG_WAIT):
        days, seconds = divmod(math.ceil(now.seconds_left), 86_400)
        wait = f"{days:,} d " * bool(days) + str(datetime.timedelta(0, seconds))
        parts += [f"{int(now.fraction * 100)}%", f"about {wait} left"]
    if now.compiling:
        parts.append(f"compiling {now.compiling}")
    return ", ".join(parts)
