"""Turn whatever a plug-in raises into one of our errors, naming the user's file and line."""

import contextlib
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
    places = [
        place(frame.f_globals.get("__file__", frame.f_code.co_filename), line) + ": "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users(frame.f_globals.get("__name__"), frame.f_code.co_filename)
    ]
    return f"{''.join(places[-1:])}{type(error).__name__}: {error}".removesuffix(": ")
