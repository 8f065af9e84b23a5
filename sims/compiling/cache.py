"""Compiled entry points on disk, one file for each key, in the user's cache folder."""

import collections
import contextlib
import functools
import hashlib
import itertools
import os
import pickle
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numba
import numba.cpython.hashing  # defines symbols that stored code may need
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

LARGEST = 500_000_000  # bytes, over all versions

_OURS = re.compile(r"[0-9a-f]{16}/([0-9a-f]{24}\.\w+|tmp\w{8})")  # the folder may hold other things
_written: collections.Counter[str] = collections.Counter()


def load(name: str) -> Any:
    """What ``store`` was given under this name, or None."""
    try:
        stored = read(name)
        return stored and pickle.loads(stored)
    except (ImportError, AttributeError):
        return None


def store(name: str, value: Any) -> None:
    """Store it if it can be: without a cache, everything still works."""
    with contextlib.suppress(pickle.PicklingError):
        write(name, serialize.dumps(value))


def read(name: str) -> bytes | None:
    """What was written under this name, unless it is missing or damaged."""
    try:
        stored = (path := cache_folder() / _toolchain() / name).read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))  # for ``_prune``
    return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


def write(name: str, payload: bytes) -> None:
    with contextlib.suppress(OSError):
        folder = cache_folder() / _toolchain()
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(hashlib.sha256(payload).digest() + payload)
        os.replace(file.name, folder / name)
        if _written.total() % (LARGEST // 20) + len(payload) > LARGEST // 20 or not _written:
            _prune(folder.parent)
        _written[name] += len(payload)


def _prune(root: Path) -> None:
    """Delete the files used longest ago, leaving room for a twentieth of the limit."""
    ours = (path for path in root.glob("*/*") if _OURS.fullmatch(f"{path.parent.name}/{path.name}"))
    files = sorted(((path.stat(), path) for path in ours), key=lambda each: -each[0].st_atime)
    sizes = itertools.accumulate(status.st_size for status, _ in files)
    for size, (_, path) in zip(sizes, files, strict=True):
        if size > 0.95 * LARGEST:
            path.unlink(missing_ok=True)


def cache_folder() -> Path:
    folder = os.environ.get("REGRETLAB_CACHE") or platformdirs.user_cache_dir("regretlab")
    return Path(folder).absolute()


@functools.cache
def _toolchain() -> str:
    """A hash of all but the function that shapes its machine code."""
    here = Path(__file__).parent
    writers = "simd.py", "fused.py", "traced.py"  # their classes write instructions
    files = [*sorted(here.rglob("*.py")), *(here.parent / "numerics" / name for name in writers)]
    bridge = [path.read_bytes() for path in files]
    with global_compiler_lock:  # first: making the context takes a lock of its own, and then this
        machine = cpu_target.target_context.codegen().magic_tuple()
    settings = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    versions = (sys.version, numba.__version__, np.__version__)
    # Compiled errors name our files, and would be blamed on a plug-in in another install.
    described = repr((bridge, here, machine, settings, versions))
    return hashlib.sha256(described.encode()).hexdigest()[:16]
