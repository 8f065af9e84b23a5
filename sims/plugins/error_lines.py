"""Turn whatever a plug-in raises into one of our errors, naming the user's file and line."""

import contextlib
from collections.abc import Iterator

from sims.errors import InputError, PluginError, RegretlabError
from sims.plugins.tracebacks import users_lines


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


def _explained(error: BaseException) -> str:
    if isinstance(error, RegretlabError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; use fewer jobs or a smaller problem"
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    places = [f"{where}: " for where, _ in users_lines(error)]
    return f"{''.join(places[-1:])}{type(error).__name__}: {error}".removesuffix(": ")
