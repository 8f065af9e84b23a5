"""Keep two processes from writing to one folder or file."""

import contextlib
import errno
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sims.errors import InputError

LOCK = ".regretlab.lock"

_CANNOT_LOCK = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS)
_held = threading.local()


class InUse(InputError):
    """Another command is writing there."""


@contextlib.contextmanager
def locked(place: Path, is_file: bool = False) -> Iterator[None]:
    """Lock a file, or a folder, which is made. A thread may take the same lock again.

    The lock of a process that has died is released.
    """
    import filelock

    real = place.resolve()
    path = real.with_name(f".{real.name}.lock") if is_file else real / LOCK
    if (key := str(path)) in vars(_held):
        yield
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = vars(_held)[key] = _acquired(path)
    except filelock.Timeout:
        what = "file" if is_file else "folder"
        raise InUse(
            f"{place} is in use by another run: wait for it, or choose another {what}"
        ) from None
    except OSError as error:
        where = f"beside {place}" if is_file else f"to the folder {place}"
        raise InputError(f"Cannot write {where}: {error.strerror}") from error
    try:
        yield
    finally:
        del vars(_held)[key]
        lock.release()


def _acquired(path: Path) -> Any:
    import filelock

    lock: Any = filelock.FileLock(path)
    try:
        lock.acquire(blocking=False)
        if not isinstance(lock, filelock.SoftFileLock):
            return lock
        lock.release()  # filelock's own stand-in, which older versions let a second process remove
    except OSError as error:
        if error.errno not in _CANNOT_LOCK:
            raise
    # Some network disks have no locks, so a file's existence stands in. Its first try only clears
    # one that a dead process left.
    lock = filelock.SoftFileLock(path.with_suffix(".held"))
    lock.acquire(timeout=0.2)
    return lock
