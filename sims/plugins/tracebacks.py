"""The lines of a traceback that are the user's own."""

import linecache
import sys
import traceback
from collections.abc import Iterator

from sims.plugins.origins import is_users


def place(file: str, line: int | None) -> str:
    """A line of code as its author knows it: a notebook's cell has a temporary file's name."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return f"{' '.join((shell and shell.compile.format_code_name(file)) or [file])}, line {line}"


def users_traceback(error: BaseException) -> list[str]:
    """The user's own lines that led to an error or to its causes, and then the message."""
    lines: list[str] = []
    cause: BaseException | None = error
    while cause is not None:
        lines += [f"{where}\n    {text}" for where, text in users_lines(cause)]
        cause = cause.__cause__
    return [*dict.fromkeys(lines), f"{type(error).__name__}: {error}"]


def users_lines(error: BaseException) -> Iterator[tuple[str, str]]:
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_users(frame.f_globals.get("__name__"), file := frame.f_code.co_filename):
            text = linecache.getline(file, line).strip()
            yield place(frame.f_globals.get("__file__", file), line), text
