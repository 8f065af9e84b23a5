"""The ``regretlab`` command. Each subcommand imports what is heavy only when it runs."""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

INTERRUPTED = 130

_GRACE = 2.0  # seconds to tidy up in, after Ctrl-C


def main(arguments: Sequence[str] | None = None) -> None:
    """Ctrl-C ends it quietly at any moment, even inside an import or the compiler."""
    timer = threading.Timer(_GRACE, leave_at_once)  # in case something swallows the interrupt
    timer.daemon = True

    def interrupt(*_: object) -> None:
        if timer.is_alive():
            leave_at_once()
        sys.unraisablehook = lambda _: leave_at_once()
        timer.start()
        raise KeyboardInterrupt

    try:
        if arguments is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        from sims.command import app

        app.main(arguments)
    except KeyboardInterrupt:
        leave_at_once()
    finally:
        if timer.is_alive():  # a library may have turned the interrupt into another error
            leave_at_once()


def leave_at_once() -> NoReturn:
    """A thread that is compiling cannot be stopped, and a plain exit would wait for it."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(INTERRUPTED)
