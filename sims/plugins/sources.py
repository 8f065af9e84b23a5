"""The version of our own code, by its text."""

import functools
import hashlib
import importlib.util
from importlib.metadata import version
from pathlib import Path

import numpy as np

from sims.plugins.origins import our_packages


@functools.cache
def our_source() -> str:
    """A hash of our packages, and of the versions of the libraries that they compute with."""
    whole = hashlib.sha256(f"{np.__version__} {version('numba')}".encode())
    for package in sorted(our_packages()):
        spec = importlib.util.find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            for path in sorted(Path(folder).rglob("*.py")):
                whole.update(path.read_text("utf-8").encode())
    return whole.hexdigest()[:24]
