"""The one rule for output: a command replaces only a file that is exactly as a command wrote it.

A hidden file beside each output holds its digest.
"""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from sims.errors import InputError
from sims.tables.atomic import write_atomically

_OLD_RECORD = ".regretlab-blend.json"  # where 0.1.0 kept the digests of a blend's folder


def check_replaceable(out: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse now, before any long work, what `replacing` would refuse; and any of ``inputs``."""
    for each in filter(None, inputs):
        if out.resolve() == each.resolve() or (
            out.exists() and each.exists() and out.samefile(each)
        ):
            raise InputError(f"{out} is an input, and would be lost: give --out another name")
    if out.is_dir():
        raise InputError(f"{out} is a folder: give --out a file name")
    if not out.is_file() or out.stat().st_size == 0:
        return
    record = _record_of(out)
    digests = _contents(record if record.exists() else record.with_name(_OLD_RECORD))
    if not digests or _digest(out) not in digests:
        why = "has changed since it was written" if digests else "is not recorded as our output"
        raise InputError(
            f"{out} {why}, and what it holds would be lost: move it, or give --out another name"
        )


@contextlib.contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """The block writes ``out``."""
    check_replaceable(out)
    yield out
    if out.is_file():
        with write_atomically(_record_of(out)) as temporary:
            temporary.write_bytes(_digest(out))


def was_written(path: Path) -> bool:
    """Whether a command once wrote this file, whatever has been done to it since."""
    return _record_of(path).exists()


def _record_of(out: Path) -> Path:
    real = out.resolve()
    return real.with_name(f".{real.name}.sha256")


def _contents(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        return path.read_bytes()
    return b""


def _digest(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().encode()
    except OSError as error:
        raise InputError(
            f"Cannot read {path} to see whether it is ours: {error.strerror}"
        ) from None
