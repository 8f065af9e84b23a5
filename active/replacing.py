"""The one rule for ``--out``: a command writes over nothing that a person has put there."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from sims.errors import InputError


def check_replaceable(
    out: Path, inputs: Iterable[Path], is_untouched: Callable[[Path], bool]
) -> None:
    """Refuse an existing file, unless it is empty or an earlier output that nobody has added to."""
    if not out.exists():
        return
    if any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"--out {out} is an input: give another name")
    if out.is_dir():
        raise InputError(f"--out {out} is a folder: give a file name")
    with suppress(InputError):
        if out.is_file() and (out.stat().st_size == 0 or is_untouched(out)):
            return
    raise InputError(f"{out} exists, and what it holds would be lost: give --out another name")
