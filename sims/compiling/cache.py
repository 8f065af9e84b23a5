"""Compiled entry points on disk, one file for each key, in the user's cache folder."""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

import numba
import numba.cpython.hashing  # defines symbols that stored code may need
import numpy as np
import platformdirs
from numba.core import compiler, serialize
from numba.core.registry import cpu_target


def load(key: str) -> Any:
    """The stored compile result, or None."""
    if (stored := read(f"{key}.bin")) is None:
        return None
    try:
        payload = pickle.loads(stored)
    except (ImportError, AttributeError):
        return None
    return compiler.CompileResult._rebuild(cpu_target.target_context, *payload)


def store(key: str, result: Any) -> None:
    """Store a compile result if it can be: without a cache, everything still works."""
    if result.library.has_dynamic_globals:  # it holds addresses of this process
        return
    with contextlib.suppress(pickle.PicklingError):
        write(f"{key}.bin", serialize.dumps(result._reduce()))


def read(name: str) -> bytes | None:
    """What was written under this name, unless it is missing or damaged."""
    try:
        stored = (cache_folder() / _toolchain() / name).read_bytes()
    except OSError:
        return None
    return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


def write(name: str, payload: bytes) -> None:
    with contextlib.suppress(OSError):
        folder = cache_folder() / _toolchain()
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(hashlib.sha256(payload).digest() + payload)
        os.replace(file.name, folder / name)


def cache_folder() -> Path:
    folder = os.environ.get("REGRETLAB_CACHE") or platformdirs.user_cache_dir("regretlab")
    return Path(folder).absolute()


@functools.cache
def _toolchain() -> str:
    """A hash of all but the function that shapes its machine code."""
    here = Path(__file__).parent
    files = [*sorted(here.glob("*.py")), here.parent / "numerics" / "simd.py"]
    bridge = [path.read_bytes() for path in files]
    machine = cpu_target.target_context.codegen().magic_tuple()
    settings = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    versions = (sys.version, numba.__version__, np.__version__)
    return hashlib.sha256(repr((bridge, machine, settings, versions)).encode()).hexdigest()[:16]
