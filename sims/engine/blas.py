"""Hold BLAS to one thread during runs: its threads would fight ours and change the rounding."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from typing import Any

from threadpoolctl import ThreadpoolController


class _Limit:
    """Shared by all threads: the first in sets the limit and the last out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders, self._modules = 0, 0
        self._libraries: list[Any] = []
        self._before: dict[str, tuple[Any, int]] = {}

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._lower()
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                while self._before and not self._holders:
                    library, threads = self._before.popitem()[1]
                    library.set_num_threads(threads)

    def _lower(self) -> None:
        # Looking for libraries takes milliseconds, and only an import can bring a new one.
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        for library in self._libraries:
            if library.filepath not in self._before:
                self._before[library.filepath] = library, library.num_threads
                library.set_num_threads(1)


single_blas_thread = _Limit().held
