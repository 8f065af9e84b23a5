"""Whose code is this: ours, a library's that we build on, an installed package's, or a user's?"""

import functools
import importlib.metadata
import os
import site
import sys
import sysconfig
from typing import Any

# Known by name and version, and never read.
_LIBRARIES = frozenset({"llvmlite", "numba", "numpy", "pandas", "pycrfsuite", "scipy", "sklearn"})
_STANDARD_FOLDER = sysconfig.get_path("stdlib")


def package_of(module: object) -> str:
    return str(module).partition(".")[0]


@functools.cache
def our_packages() -> frozenset[str]:
    """This one, and the families that came with it. Another package's family is a plug-in."""
    points = importlib.metadata.distribution("regretlab").entry_points
    return frozenset(package_of(point.module) for point in points)


def is_ours(module: object) -> bool:
    return package_of(module) in our_packages()


def is_library(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of a module of Python's, or of a library that we build on."""
    package = package_of(namespace.get("__name__"))
    if package in sys.stdlib_module_names:  # a user's own select.py is no library
        file = str(namespace.get("__file__", _STANDARD_FOLDER))
        return file.startswith(_STANDARD_FOLDER) or is_installed(file)
    return package in _LIBRARIES


def library_version(module: object) -> object:
    package = package_of(module)
    return getattr(sys.modules.get(package), "__version__", "") if package in _LIBRARIES else ""


def is_plugin(code: Any) -> bool:
    """Whether a class or function is neither ours nor a library's. It may be installed."""
    name = getattr(code, "__module__", None) or "builtins"
    module = getattr(sys.modules.get(name), "__dict__", {"__name__": name})
    return not (is_ours(name) or is_library(module))


def is_users(module: object, file: str) -> bool:
    """Whether code is neither ours, nor Python's, nor an installed package's."""
    return not (is_ours(module) or package_of(module) in _LIBRARIES or is_shipped(file))


def is_shipped(file: str) -> bool:
    """Whether a file is part of Python, of an installed package, or of ours wherever that is."""
    ours = (sys.modules[name].__path__[0] for name in our_packages() & sys.modules.keys())
    return is_installed(file) or file.startswith(tuple(os.path.join(each, "") for each in ours))


def is_installed(file: str) -> bool:
    return file.startswith(("<frozen", "<string>")) or os.path.normcase(file).startswith(
        _installed_folders(tuple(sys.path))
    )


@functools.lru_cache(maxsize=1)
def _installed_folders(path: tuple[str, ...]) -> tuple[str, ...]:
    folders = {sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")}
    folders |= {*site.getsitepackages(), site.getusersitepackages()} - {sys.prefix}
    # A cluster's module system adds other installations to the path.
    folders |= {each for each in path if str(each).endswith(("site-packages", "dist-packages"))}
    spellings = {spell(each) for each in folders for spell in (os.path.abspath, os.path.realpath)}
    return tuple(os.path.normcase(os.path.join(each, "")) for each in spellings)
