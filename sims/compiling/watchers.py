"""Let a command show that compiling is going on. This imports nothing heavy."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

# Each is entered around every piece of compiling.
WATCHERS: list[Callable[[], contextlib.AbstractContextManager[Any]]] = []


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for watcher in WATCHERS:
            stack.enter_context(watcher())
        yield
