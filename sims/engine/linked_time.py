"""Decide when a plug-in that is called through pointers is worth compiling into its loop.

That takes seconds and gains a fraction of the running time, so it is done once the code has run, or
is about to run, for about that long. The numbers are the same either way.
"""

import collections
import contextlib
import math
import threading
from collections.abc import Iterator

from sims.components import Ints
from sims.errors import Stopped

WORTH_FUSING = 5.0  # seconds of linked running, over all threads and studies of this process
_INTERRUPTED = 2  # in place of the 1 with which the engine stops a block

_seconds: dict[str, float] = collections.defaultdict(float)


def is_worth_fusing(code: str) -> bool:
    """True only once, so that other threads go on with the linked code meanwhile."""
    if _seconds[code] < WORTH_FUSING:
        return False
    _seconds[code] = -math.inf
    return True


def record(code: str, spent: float, to_come: float) -> None:
    is_long = _seconds[code] + spent + to_come >= WORTH_FUSING
    _seconds[code] += spent + WORTH_FUSING * is_long


@contextlib.contextmanager
def cut_short(signals: Ints, after: float, unless_past: float = math.inf) -> Iterator[list[bool]]:
    """Stop a block after so many seconds, unless it is past a step. The list says if it was."""

    def interrupt() -> None:
        if not signals[0] and signals[1] < unless_past:
            signals[0] = _INTERRUPTED

    timer, was_cut = threading.Timer(after, interrupt), list[bool]()
    timer.daemon = True
    timer.start()
    try:
        yield was_cut
    except Stopped:
        if signals[0] != _INTERRUPTED:
            raise
        was_cut.append(True)
    finally:
        timer.cancel()
        if signals[0] == _INTERRUPTED:
            signals[0] = 0
