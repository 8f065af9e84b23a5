"""Turn whatever a plug-in raises into one of our errors, naming the user's file and line."""

import contextlib
import linecache
import sys
import traceback
from collections.abc import Iterator

from sims.errors import InputError, PluginError, RegretlabError
from sims.plugins.origins import is_users


@contextlib.contextmanager
def blamed_on(subject: str) -> Iterator[None]:
    """Raise any error from the block as a RegretlabError that starts with ``subject``."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if type(error).__name__ == "BdbQuit":  # the user left the debugger
            raise
        kind: type[RegretlabError] = type(error) if isinstance(error, PluginError) else PluginError
        kind = InputError if isinstance(error, InputError | MemoryError) else kind
        raise kind(f"{subject}: {_explained(error)}") from error


def place(file: str, line: int | None) -> str:
    """A line of code as its author knows it: a notebook's cell has a temporary file's name."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return f"{' '.join((shell and shell.compile.format_code_name(file)) or [file])}, line {line}"


def _explained(error: BaseException) -> str:
    if isinstance(error, RegretlabError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; use fewer jobs or a smaller problem"
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    places = [f"{where}: " for where, _ in _users_lines(error)]
    return f"{''.join(places[-1:])}{type(error).__name__}: {error}".removesuffix(": ")


def users_traceback(error: BaseException) -> list[str]:
    """The user's own lines that led to an error or to its causes, and then the message."""
    lines: list[str] = []
    cause: BaseException | None = error
    while cause is not None:
        lines += [f"{where}\n    {text}" for where, text in _users_lines(cause)]
        cause = cause.__cause__
    return [*dict.fromkeys(lines), f"{type(error).__name__}: {error}"]


def _users_lines(error: BaseException) -> Iterator[tuple[str, str]]:
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_users(frame.f_globals.get("__name__"), file := frame.f_code.co_filename):
            text = linecache.getline(file, line).strip()
            yield place(frame.f_globals.get("__file__", file), line), text
