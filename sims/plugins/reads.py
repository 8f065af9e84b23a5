"""Note what running code reads from outside: files, by Python's audit events, and the environment.

A read is a name, such as ``file:/data/table.csv``, with a hash of what was there.
"""

import contextlib
import functools
import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

from sims.compiling.cache import cache_folder
from sims.plugins import origins
from sims.plugins.dependencies import file_hash

Reads = dict[str, str]

_UNCHECKABLE = frozenset({"socket.connect", "sqlite3.connect", "subprocess.Popen", "os.system"})
_OPENING = {"open": "file", "os.listdir": "folder", "os.scandir": "folder"}
_watching = threading.local()


@contextlib.contextmanager
def watching_reads() -> Iterator[Reads]:
    """Give this thread's reads, which are filled in on the way out. One thread at a time."""
    _install()
    outer, kind = getattr(_watching, "names", None), type(os.environ)
    names = _watching.names = set[str]()
    reads: Reads = {}
    os.environ.__class__ = _WatchedEnvironment
    try:
        yield reads
    finally:
        os.environ.__class__, _watching.names = kind, outer
    reads |= {name: current_hash(name) for name in names if _is_data(name)}


def current_hash(name: str) -> str:
    """A hash of what would be read under this name now."""
    kind, _, place = name.partition(":")
    try:
        if kind == "file":
            return file_hash(place)
        if kind == "folder":
            return _hash(sorted(os.listdir(place)))
    except OSError as error:
        return type(error).__name__
    if kind == "variable":
        return _hash(os.environ.get(place) if place else sorted(os.environ.items()))
    return os.urandom(8).hex()


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


class _WatchedEnvironment(os._Environ):  # type: ignore[type-arg]
    """No ``super()``: the class may be changed back in the middle of another thread's read."""

    def __getitem__(self, key: Any) -> Any:
        _note_variable(key)
        return os._Environ.__getitem__(self, key)

    def __iter__(self) -> Any:
        _note_variable("")
        return os._Environ.__iter__(self)


def _note_variable(key: str) -> None:
    """Unless a library reads it, for settings of its own."""
    frame: Any = sys._getframe(2)
    while frame and frame.f_globals.get("__name__") in ("os", "collections.abc", "posixpath"):
        frame = frame.f_back
    scope = frame.f_globals if frame else {"__name__": "os"}
    is_own = not (origins.is_library(scope) or origins.is_ours(scope.get("__name__")))
    if is_own and getattr(_watching, "names", None) is not None:
        _watching.names.add(f"variable:{key}")


@functools.cache
def _install() -> None:
    sys.addaudithook(_audit_hook)


def _audit_hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _UNCHECKABLE:
        name = f"{event}:"
    elif (
        event not in _OPENING
        or not isinstance(arguments[0], str | bytes | os.PathLike)
        or (event == "open" and arguments[2] & os.O_WRONLY)
    ):
        return
    elif event != "open" and sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
        return  # the search for a module
    else:
        name = f"{_OPENING[event]}:{os.path.abspath(os.fsdecode(arguments[0]))}"
    if getattr(_watching, "names", None) is not None:
        _watching.names.add(name)


def _is_data(name: str) -> bool:
    """Not a part of Python, of an installed package, of the system or of our own code."""
    place = name.partition(":")[2]
    folders = (os.path.join(each, "") for each in (str(cache_folder()), "/proc", "/sys", "/dev"))
    return not (origins.is_shipped(place) or place.startswith(tuple(folders)))
