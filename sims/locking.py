"""Keep two processes from writing to one folder."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from sims.errors import InputError

LOCK = ".regretlab.lock"
_held = threading.local()


class FolderInUse(InputError):
    """Another command is writing to the folder."""


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make ``folder`` and hold it. A thread may nest holds; the system frees a dead process's."""
    import filelock

    lock = vars(_held).get(key := str(folder.resolve())) or filelock.FileLock(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise FolderInUse(
            f"{folder} is in use by another run: wait for it, or choose another folder"
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}") from error
    vars(_held)[key] = lock
    try:
        yield
    finally:
        lock.release()
        if not lock.is_locked:
            del vars(_held)[key]
