"""The version of our own code, by its text."""

import functools
import hashlib
import importlib.util
from pathlib import Path

import numba
import numpy as np

from sims.plugins.origins import OUR_PACKAGES


@functools.cache
def our_source() -> str:
    """A hash of our packages, and of the versions of the libraries that they compute with."""
    whole = hashlib.sha256(f"{np.__version__} {numba.__version__}".encode())
    for package in sorted(OUR_PACKAGES):
        spec = importlib.util.find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            for path in sorted(Path(folder).rglob("*.py")):
                whole.update(path.read_text("utf-8").encode())
    return whole.hexdigest()[:24]
