"""Writing a file so that a reader finds the old contents or the new, never a part."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sims.errors import InputError


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that replaces ``path`` on success.

    Missing folders are made. If the block raises, ``path`` is left as it was.
    """
    try:
        # Renaming onto a link would replace the link and leave its file stale.
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            what = "a folder" if target.is_dir() else "not an ordinary file"
            raise InputError(f"Cannot write {path}: it is {what}; give a file name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".partial-{os.urandom(6).hex()}{Path(path).suffix}")
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            with suppress(FileNotFoundError):
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}; "
            "choose a folder that you can write to and that has free space."
        ) from error
